"""API keys. Only a hash is stored; with 256 random bits, a fast one is enough."""

import hashlib
import secrets
from datetime import datetime, timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.generation import Snapshot, governed_change, snapshot
from skills.access.models import ApiKey, Principal
from skills.audit import log as audit
from skills.core.errors import Conflict, Invalid

MAX_RATE_LIMIT = 1_000_000
# Writing the last use on every call would double the writes of a busy key.
_LAST_USE_PRECISION = timedelta(minutes=1)


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def create_key(
    actor: Principal,
    principal: Principal,
    *,
    label: str = "",
    expires_at: datetime | None = None,
    rate_limit: int | None = None,
) -> tuple[ApiKey, str]:
    """The key's record, and the key itself, which cannot be read again."""
    policy.require(actor, policy.Action.ADMINISTER)
    if len(label) > 128 or not label.isprintable():
        raise Invalid.at("label", _("Use up to 128 printable characters."))
    if expires_at and expires_at <= timezone.now():
        raise Invalid.at("expires_at", _("Choose a time in the future."))
    if not principal.is_active:
        raise Conflict(_("%(name)s is deactivated.") % {"name": principal.name})
    token = f"sky_{secrets.token_hex(32)}"
    with governed_change():
        key = ApiKey.objects.create(
            principal=principal,
            label=label,
            prefix=token[:10],
            digest=_digest(token),
            expires_at=expires_at,
            rate_limit=_checked(rate_limit),
        )
        audit.record(
            actor,
            "key.create",
            key,
            after={"label": label, "expires_at": expires_at and str(expires_at), "rate_limit": rate_limit},
        )
    return key, token


def set_rate_limit(actor: Principal, key: ApiKey, rate_limit: int | None) -> None:
    """Calls per minute, or None for no limit."""
    policy.require(actor, policy.Action.ADMINISTER)
    with governed_change():
        key.refresh_from_db()
        before, key.rate_limit, key.paid_until = key.rate_limit, _checked(rate_limit), 0
        if before != rate_limit:
            key.save(update_fields=["rate_limit", "paid_until"])
            audit.record(
                actor, "key.limit", key, before={"rate_limit": before}, after={"rate_limit": rate_limit}
            )


def _checked(rate_limit: int | None) -> int | None:
    if rate_limit is not None and not 1 <= rate_limit <= MAX_RATE_LIMIT:
        raise Invalid.at("rate_limit", _("Use 1 to %(limit)d calls a minute.") % {"limit": MAX_RATE_LIMIT})
    return rate_limit


def revoke_key(actor: Principal, key: ApiKey) -> None:
    policy.require(actor, policy.Action.ADMINISTER)
    with governed_change():
        if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
            audit.record(actor, "key.revoke", key, before={"state": key.state}, after={"state": "revoked"})


def authenticate(authorization: str, cached: Snapshot | None = None) -> ApiKey | None:
    """The usable key in an Authorization header, with its principal."""
    scheme, _space, token = authorization.strip().partition(" ")
    if scheme.lower() != "bearer":
        return None
    digest = _digest(token.strip())
    key = (cached or snapshot()).get(
        ("key", digest),
        lambda: ApiKey.objects.select_related("principal__team").filter(digest=digest).first(),
    )
    if key is None or key.state != "active" or not key.principal.is_active:
        return None
    now = timezone.now()
    if key.last_used_at is None or now - key.last_used_at > _LAST_USE_PRECISION:
        key.last_used_at = now
        ApiKey.objects.filter(pk=key.pk).update(last_used_at=now)
    return key
