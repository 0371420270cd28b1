"""Storing secrets, and handing them only to what they are bound to."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import httpx2
from cryptography.fernet import InvalidToken
from django.utils import timezone
from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.generation import governed_change, snapshot
from skills.access.models import Principal
from skills.audit import log as audit
from skills.core import sealing
from skills.core.egress import host_matches
from skills.core.errors import Conflict, Invalid, NotFound
from skills.core.redaction import MIN_VALUE_LENGTH
from skills.vault.models import Secret

if TYPE_CHECKING:
    from skills.registry.models import Version

MAX_VALUE_LENGTH = 16_000
_HOST = re.compile(r"((\*\.)?[\w-]+(\.[\w-]+)*|\[[0-9a-f:]+\])(:[0-9]{1,5})?")


class Withheld(Exception):
    """The message says what an admin must do."""


def create(
    actor: Principal, name: str, value: str, hosts: Iterable[str] = (), versions: Sequence["Version"] = ()
) -> Secret:
    policy.require(actor, policy.Action.ADMINISTER)
    if not re.fullmatch(r"\w[\w.-]{0,127}", name):
        raise Invalid.at("name", _("Use up to 128 letters, digits, dots, hyphens and underscores."))
    secret = Secret(name=name, sealed=_sealed(value), hosts=_checked_hosts(hosts))
    with governed_change():
        if Secret.objects.filter(name=name).exists():
            raise Conflict(_("A secret named %(name)s already exists.") % {"name": name})
        secret.save()
        secret.versions.set(_approved(versions))
        audit.record(actor, "secret.create", secret, after=_facts(secret))
    return secret


def change(
    actor: Principal,
    secret: Secret,
    *,
    value: str | None = None,
    hosts: Iterable[str] | None = None,
    versions: Sequence["Version"] | None = None,
) -> Secret:
    """Rotate the value, or bind the secret anew. What is left out stays."""
    with governed_change():
        secret = get(actor, secret.name)
        before = _facts(secret)
        if value is not None:
            secret.sealed, secret.rotated_at = _sealed(value), timezone.now()
            audit.record(actor, "secret.rotate", secret)
        if hosts is not None:
            secret.hosts = _checked_hosts(hosts)
        if versions is not None:
            secret.versions.set(_approved(versions))
        secret.save()
        if (after := _facts(secret)) != before:
            audit.record(actor, "secret.bind", secret, before=before, after=after)
    return secret


def delete(actor: Principal, secret: Secret) -> None:
    with governed_change():
        secret = get(actor, secret.name)
        audit.record(actor, "secret.delete", secret, before=_facts(secret))
        secret.delete()


def get(actor: Principal, name: str) -> Secret:
    policy.require(actor, policy.Action.ADMINISTER)
    if secret := Secret.objects.filter(name=name).first():
        return secret
    raise NotFound(_("There is no secret named %(name)s.") % {"name": name[:128]})


def reseal(actor: Principal) -> int:
    """Encrypt every secret with the first key, so that the others can be dropped."""
    policy.require(actor, policy.Action.ADMINISTER)
    with governed_change():
        stored = list(Secret.objects.all())
        for secret in stored:
            try:
                secret.sealed = sealing.seal(_opened(secret))
            except Withheld as withheld:
                raise Conflict(str(withheld)) from None
        Secret.objects.bulk_update(stored, ["sealed"], batch_size=100)
        audit.record(actor, "secret.reseal", "secrets", after={"count": len(stored)})
    return len(stored)


def for_url(name: str, url: httpx2.URL) -> str:
    secret, _version_ids = _load(name)
    host = f"[{url.host}]" if ":" in url.host else url.host
    port = url.port or (443 if url.scheme == "https" else 80)
    if not (host_matches(host, secret.hosts) or host_matches(f"{host}:{port}", secret.hosts)):
        raise Withheld(f"The secret {name} is not bound to {host}. An admin can bind it.")
    return _opened(secret)


def for_version(name: str, version_id: int) -> str:
    secret, version_ids = _load(name)
    if version_id not in version_ids:
        raise Withheld(f"The secret {name} is not bound to this version. An admin can bind it.")
    return _opened(secret)


def _load(name: str) -> tuple[Secret, set[int]]:
    def load() -> tuple[Secret, set[int]] | None:
        secret = Secret.objects.filter(name=name).first()
        return (secret, set(secret.versions.values_list("pk", flat=True))) if secret else None

    if found := snapshot().get(("secret", name), load):
        return found
    raise Withheld(f"The secret {name} does not exist. An admin can add it.")


def _opened(secret: Secret) -> str:
    try:
        return sealing.unseal(secret.sealed)
    except InvalidToken:
        raise Withheld(
            f"No current encryption key opens the secret {secret}. An admin must set it again."
        ) from None


def _sealed(value: str) -> str:
    # A pasted value often brings a line break along.
    if not MIN_VALUE_LENGTH <= len(value := value.strip()) <= MAX_VALUE_LENGTH:
        limits = {"least": MIN_VALUE_LENGTH, "most": MAX_VALUE_LENGTH}
        raise Invalid.at("value", _("Use %(least)d to %(most)d characters.") % limits)
    return sealing.seal(value)


def _checked_hosts(hosts: Iterable[str]) -> list[str]:
    kept = list(dict.fromkeys(host.strip().lower() for host in hosts if host.strip()))
    if len(kept) > 100 or not all(len(host) < 256 and _HOST.fullmatch(host) for host in kept):
        hint = _(
            "Give up to 100 hosts without scheme or path, such as api.example.com, *.corp or 10.0.0.5:8443."
        )
        raise Invalid.at("hosts", hint)
    return kept


def _approved(versions: Sequence["Version"]) -> Sequence["Version"]:
    for version in versions:
        if version.state != "approved" or version.executor["type"] != "python":
            reason = _("%(version)s is not an approved version of a Python skill.")
            raise Invalid.at("versions", reason % {"version": version})
    return versions


def _facts(secret: Secret) -> dict[str, Any]:
    return {"hosts": secret.hosts, "versions": [str(v) for v in secret.versions.select_related("skill")]}
