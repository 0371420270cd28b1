"""Adding a stored secret to a request, for the hosts that the secret is bound to."""

import base64
import threading
import time
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from urllib.parse import quote_plus

import httpx2

from skills.core import jsontext
from skills.core.turns import release_connection
from skills.executors.base import Failure, Job
from skills.executors.http import replies, styles
from skills.registry.kinds.http import credentials
from skills.vault import secrets

_TOKEN_SECONDS = 300
_TOKEN_MARGIN_SECONDS = 30


@dataclass
class Token:
    """An OAuth access token, shared by the threads of a process."""

    value: str = ""
    good_until: float = 0
    # Why the request goes without an optional secret.
    withheld: str = ""
    lock: threading.Lock = field(default_factory=threading.Lock)

    def forget(self) -> bool:
        """After a 401. True if a new token may help."""
        self.good_until = 0
        return bool(self.value)


@lru_cache(maxsize=1024)
def _token_for(client: str) -> Token:
    return Token()


def authorise(request: httpx2.Request, job: Job) -> Token:
    token, withheld = Token(), []
    for auth in credentials(job.version.executor):
        try:
            secret = _secret(auth, request.url, job)
        except Failure as failure:
            if not auth.get("optional"):
                raise
            withheld.append(failure.message)
            continue
        if auth["type"] == "oauth_client_credentials":
            # The secret is part of the key, so rotating it drops the token.
            token = _token_for(jsontext.digest([auth, secret]))
            secret = _access_token(token, auth, job)
        _attach(request, auth, secret, job)
    return Token(withheld=" ".join(withheld)) if withheld else token


def _attach(request: httpx2.Request, auth: dict[str, Any], secret: str, job: Job) -> None:
    if auth["type"] == "query":
        request.url = styles.with_query(request.url, styles.pairs(auth["query"], secret, {}, styles.escape))
        return
    name, value = "Authorization", f"Bearer {secret}"
    if auth["type"] == "basic":
        value = _basic(*_pair(auth, "username", secret, job), job)
    elif auth["type"] == "header":
        name, value = auth["header"], secret
    elif auth["type"] == "cookie":
        own = f"{auth['cookie']}="
        others = [c for c in request.headers.get("Cookie", "").split("; ") if c and not c.startswith(own)]
        name, value = "Cookie", "; ".join([*others, own + secret])
    if not (value.isascii() and value.isprintable()):
        raise _unusable(f"The secret {auth['secret']} holds characters that a header cannot.")
    request.headers[name] = value


def _pair(auth: dict[str, Any], key: str, secret: str, job: Job) -> tuple[str, str]:
    """Who signs in, and with what. With `pair`, the secret holds both."""
    if key in auth:
        return auth[key], secret
    name, _colon, password = secret.partition(":")
    # Some services take a key as the name, with no password.
    job.redactor.add(password or name)
    return name, password


def _secret(auth: dict[str, Any], url: httpx2.URL, job: Job) -> str:
    try:
        secret = secrets.for_url(auth["secret"], url)
    except secrets.Withheld as withheld:
        raise _unusable(str(withheld)) from None
    finally:
        release_connection()
    job.redactor.add(secret)
    # A header's secret may be stored with its scheme, as in `Token abc`, and be echoed without.
    job.redactor.add(secret.rpartition(" ")[2])
    return secret


def _basic(name: str, password: str, job: Job) -> str:
    encoded = base64.b64encode(f"{name}:{password}".encode()).decode()
    job.redactor.add(encoded)
    return f"Basic {encoded}"


def _access_token(token: Token, auth: dict[str, Any], job: Job) -> str:
    if not token.lock.acquire(timeout=max(job.seconds_left, 0)):
        raise Failure("TIMEOUT", "No access token came in time.", sent=False)
    try:
        if time.monotonic() >= token.good_until:
            token.value, seconds = _fetch(auth, job)
            token.good_until = time.monotonic() + max(seconds - _TOKEN_MARGIN_SECONDS, seconds / 2)
        job.redactor.add(token.value)
        return token.value
    finally:
        token.lock.release()


def _fetch(auth: dict[str, Any], job: Job) -> tuple[str, float]:
    url = httpx2.URL(auth["token_url"])
    client_id, secret = _pair(auth, "client_id", _secret(auth, url, job), job)
    form = {name: value for name, value in auth.items() if name in ("scope", "audience")}
    form["grant_type"] = "client_credentials"
    headers = {"Accept": "application/json"}
    if auth.get("send_in") == "body":
        form |= {"client_id": client_id, "client_secret": secret}
    else:
        headers["Authorization"] = _basic(quote_plus(client_id), quote_plus(secret), job)
    try:
        reply = replies.exchange(httpx2.Request("POST", url, data=form, headers=headers), job)
        if reply.status >= 300:
            raise replies.refusal(reply, job)
    except Failure as failure:
        # Whatever became of this request, the skill's own was not sent.
        raise Failure(
            "AUTH_FAILED",
            f"Could not get an access token. {failure.message}",
            recoverable=failure.kind == "environment" and failure.recoverable,
            sent=False,
            retry_after=failure.retry_after,
            detail=failure.detail,
        ) from failure
    try:
        granted = jsontext.loads(reply.text)
        return granted["access_token"].strip(), float(granted.get("expires_in") or _TOKEN_SECONDS)
    except (ValueError, TypeError, LookupError, AttributeError):
        raise Failure(
            "AUTH_FAILED", "The token endpoint sent no access token.", recoverable=False, sent=False
        ) from None


def _unusable(message: str) -> Failure:
    return Failure("SECRET_UNAVAILABLE", message, recoverable=False, sent=False)
