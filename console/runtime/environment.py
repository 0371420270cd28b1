"""Reading the SKILLYARD_* variables. A wrong one gets one line that names it."""

import os
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import SplitResult, urlsplit

import environ
from cryptography.fernet import Fernet

from console.runtime.home import SetupError, generated_key
from skills.core.egress import AllowList

_STAFF = ("admin", "author", "reviewer", "operator", "viewer")


def text(name: str) -> str:
    return os.environ.get(f"SKILLYARD_{name}", "").strip()


def number(name: str, default: int) -> int:
    value = text(name) or str(default)
    if not value.isdecimal() or int(value) < 1:
        raise SetupError(f"SKILLYARD_{name} must be a whole number above zero.")
    return int(value)


def public_url() -> SplitResult:
    with suppress(ValueError):
        url = urlsplit(given := text("PUBLIC_URL").rstrip("/"))
        is_origin = url.scheme in ("http", "https") and url.hostname and url.port != 0 and not any(url[2:])
        if is_origin or not given:
            return url
    raise SetupError("SKILLYARD_PUBLIC_URL must look like https://skillyard.example.com, without a path.")


def redis_url() -> str:
    if (url := text("REDIS_URL")) and not url.startswith(("redis://", "rediss://")):
        raise SetupError("SKILLYARD_REDIS_URL must start with redis:// or rediss://.")
    return url


def chat_url() -> str:
    with suppress(ValueError):
        url = urlsplit(given := text("CHAT_URL"))
        if not given or (url.scheme in ("http", "https") and url.hostname and url.port != 0):
            return given
    raise SetupError("SKILLYARD_CHAT_URL must look like https://models.example.com/v1.")


class Oidc(NamedTuple):
    issuer: str
    client_id: str
    client_secret: str
    scopes: str
    groups_claim: str
    roles: dict[str, list[str]]
    teams: dict[str, list[str]]


def oidc() -> Oidc | None:
    if not (issuer := text("OIDC_ISSUER").removesuffix("/.well-known/openid-configuration").rstrip("/")):
        return None
    if not issuer.startswith(("https://", "http://")) or not text("OIDC_CLIENT_ID"):
        raise SetupError("single sign-on needs a URL in SKILLYARD_OIDC_ISSUER, and SKILLYARD_OIDC_CLIENT_ID.")
    roles = _by_group("OIDC_ROLES")
    if not roles or {role for some in roles.values() for role in some}.difference(_STAFF):
        raise SetupError(
            f"SKILLYARD_OIDC_ROLES must hold GROUP=ROLE pairs, with a role among {', '.join(_STAFF)}."
        )
    scopes = dict.fromkeys(["openid", *(text("OIDC_SCOPES") or "profile email").replace(",", " ").split()])
    client = text("OIDC_CLIENT_ID"), text("OIDC_CLIENT_SECRET")
    return Oidc(
        issuer,
        *client,
        " ".join(scopes),
        text("OIDC_GROUPS_CLAIM") or "groups",
        roles,
        _by_group("OIDC_TEAMS"),
    )


def _by_group(name: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for pair in filter(str.strip, text(name).split(",")):
        group, _mark, value = map(str.strip, pair.rpartition("="))
        if not group or not value:
            raise SetupError(f"SKILLYARD_{name} must hold GROUP=VALUE pairs, separated by commas.")
        found.setdefault(group, []).append(value)
    return found


def egress_allow() -> AllowList:
    demo_service = ["127.0.0.1"] if text("DEMO") else []
    try:
        return AllowList.parse([*text("EGRESS_ALLOW").split(","), *demo_service])
    except ValueError as error:
        raise SetupError(f"SKILLYARD_EGRESS_ALLOW: {error}") from None


def log_format() -> str:
    if (name := text("LOG_FORMAT").lower() or ("plain" if os.isatty(2) else "json")) not in ("plain", "json"):
        raise SetupError("SKILLYARD_LOG_FORMAT must be json or plain.")
    return name


def sandbox() -> str:
    if (level := text("SANDBOX").lower()) not in ("", "bubblewrap", "landlock", "none"):
        raise SetupError("SKILLYARD_SANDBOX must be bubblewrap, landlock or none.")
    return level


def skill_packages(data_dir: Path) -> str:
    """The site-packages folder of the environment that an admin keeps for skills."""
    if not (given := text("SKILL_ENV")):
        return ""
    python = f"python{sys.version_info.major}.{sys.version_info.minor}"
    root = Path(given).resolve()
    if not (folder := root / "lib" / python / "site-packages").is_dir():
        raise SetupError(f"SKILLYARD_SKILL_ENV must be a virtual environment: {python} -m venv {given}")
    if root == Path(sys.prefix).resolve() or root.is_relative_to(data_dir.resolve()):
        raise SetupError(
            "SKILLYARD_SKILL_ENV must be apart from Skillyard's own environment and data folder."
        )
    return str(folder)


def encryption_keys(folder: Path) -> tuple[str, ...]:
    # Fernet takes only the URL-safe alphabet, and openssl prints the standard one.
    given = text("ENCRYPTION_KEYS").translate(str.maketrans("+/,", "-_ "))
    keys = tuple(given.split()) or (generated_key(folder, "encryption_key"),)
    try:
        for key in keys:
            Fernet(key)
    except ValueError:
        raise SetupError(
            "each of SKILLYARD_ENCRYPTION_KEYS must be 32 bytes in base64: openssl rand -base64 32"
        ) from None
    return keys


def database(folder: Path) -> dict[str, Any]:
    if not (url := text("DATABASE_URL")):
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": folder / "skillyard.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 60,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
            },
        }
    if not url.startswith(("postgres://", "postgresql://")):
        raise SetupError("SKILLYARD_DATABASE_URL must start with postgresql://.")
    if not find_spec("psycopg_pool"):
        raise SetupError("PostgreSQL needs its driver: pip install 'psycopg[binary,pool]'")
    config = environ.Env.db_url_config(url)
    pool = {"min_size": 1, "max_size": number("DATABASE_POOL", 12), "timeout": 15}
    options = {"connect_timeout": 10, "prepare_threshold": 2, **config.get("OPTIONS", {}), "pool": pool}
    return {**config, "ENGINE": "console.runtime.postgresql", "OPTIONS": options}
