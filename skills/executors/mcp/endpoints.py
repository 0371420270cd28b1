"""A server's settings with their secrets filled in. This reads the database, which the event loop may not."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import httpx2

from skills.core.turns import release_connection
from skills.executors.base import Failure, Job
from skills.executors.http import auth
from skills.registry.kinds.mcp import COMMAND_URL
from skills.vault import secrets

_INHERITED = ("HOME", "LANG", "LC_ALL", "LOGNAME", "TMPDIR", "TZ", "USER")
Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True, repr=False)
class Remote:
    url: str
    # These hold the credential. It is part of the identity, so a rotated secret gets a new session.
    signed_url: httpx2.URL
    headers: Pairs
    forget_token: Callable[[], bool] = field(compare=False)


@dataclass(frozen=True, repr=False)
class Command:
    words: tuple[str, ...]
    env: Pairs
    cwd: str


Endpoint = Remote | Command


def of(job: Job) -> Endpoint:
    spec = job.version.executor
    if "command" in spec:
        return Command((spec["command"], *spec.get("args", ())), _environment(job), spec.get("cwd", "/"))
    request = httpx2.Request("GET", spec["url"], headers=spec.get("headers"))
    token = auth.authorise(request, job)
    return Remote(spec["url"], request.url, tuple(request.headers.items()), token.forget)


def _environment(job: Job) -> Pairs:
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    # So that a server installed beside Skillyard is found without an activated environment.
    env["PATH"] = os.pathsep.join((os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)))
    for name, value in job.version.executor.get("env", {}).items():
        env[name] = value if isinstance(value, str) else _secret(value["secret"], job)
    return tuple(env.items())


def _secret(name: str, job: Job) -> str:
    try:
        secret = secrets.for_url(name, httpx2.URL(COMMAND_URL))
    except secrets.Withheld as withheld:
        raise Failure("SECRET_UNAVAILABLE", str(withheld), recoverable=False, sent=False) from None
    finally:
        release_connection()
    job.redactor.add(secret)
    return secret
