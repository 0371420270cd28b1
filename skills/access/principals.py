"""Teams, people and agents."""

from collections.abc import Iterable
from typing import Any

from django.db.models import F, ProtectedError
from django.utils import timezone
from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.generation import Snapshot, governed_change, snapshot
from skills.access.models import Principal, Role, Team
from skills.audit import log as audit
from skills.core.errors import Conflict, Invalid
from skills.core.names import check_name


def create_team(actor: Principal, name: str) -> Team:
    policy.require(actor, policy.Action.ADMINISTER)
    check_name(name)
    with governed_change():
        if find_team(name):
            raise Conflict(_("A team named %(name)s already exists.") % {"name": name})
        team = Team.objects.create(name=name)
        audit.record(actor, "team.create", team)
    return team


def delete_team(actor: Principal, team: Team) -> None:
    policy.require(actor, policy.Action.ADMINISTER)
    with governed_change():
        audit.record(actor, "team.delete", team, before={"grants": [str(g) for g in team.grants.all()]})
        try:
            team.delete()
        except ProtectedError:
            raise Conflict(_("Move the team's members and skills to another team first.")) from None


def create_principal(
    actor: Principal, name: str, roles: Iterable[str], team: Team | None = None
) -> Principal:
    policy.require(actor, policy.Action.ADMINISTER)
    # Sign-in normalises what is typed, so the stored name must be normalised too.
    name = Principal.normalize_username(name)
    check_name(name)
    if name.startswith("("):
        raise Invalid.at("name", _("Names in brackets are kept for the system's own audit entries."))
    principal = Principal(name=name, roles=_checked(roles), team=team)
    principal.set_unusable_password()
    with governed_change():
        if find(name):
            raise Conflict(_("A person or agent named %(name)s already exists.") % {"name": name})
        principal.save()
        audit.record(actor, "principal.create", principal, after=_facts(principal))
    return principal


def update_principal(actor: Principal, principal: Principal, **changes: Any) -> Principal:
    """Change `roles`, `team` or `is_active`. Deactivating also ends the principal's sign-ins and keys."""
    policy.require(actor, policy.Action.ADMINISTER)
    if "roles" in changes:
        changes["roles"] = _checked(changes["roles"])
    with governed_change():
        principal.refresh_from_db()
        before, was_admin = _facts(principal), policy.may(principal, policy.Action.ADMINISTER)
        Principal.objects.filter(pk=principal.pk).update(**changes)
        if was_admin and not admins():
            raise Conflict(_("This is the last admin. Make someone else an admin first."))
        principal.refresh_from_db()
        if not principal.is_active:
            principal.keys.filter(revoked_at=None).update(revoked_at=timezone.now())
            Principal.objects.filter(pk=principal.pk).update(sign_in_epoch=F("sign_in_epoch") + 1)
        if _facts(principal) != before:
            audit.record(actor, "principal.change", principal, before=before, after=_facts(principal))
    return principal


def find(name: str) -> Principal | None:
    return Principal.objects.filter(name__iexact=Principal.normalize_username(name)).first()


def find_team(name: str) -> Team | None:
    return Team.objects.filter(name__iexact=name).first()


def admins() -> list[Principal]:
    return [
        principal for principal in Principal.objects.filter(is_active=True) if Role.ADMIN in principal.roles
    ]


def _checked(roles: Iterable[str]) -> list[str]:
    wanted = set(roles)
    if not wanted or wanted - set(Role.values):
        raise Invalid.at("roles", _("Choose one or more of: %(roles)s.") % {"roles": ", ".join(Role.values)})
    return [role for role in Role.values if role in wanted]


def _facts(principal: Principal) -> dict[str, Any]:
    return {"roles": principal.roles, "team": str(principal.team or ""), "active": principal.is_active}


def current(pk: int, cached: Snapshot | None = None) -> Principal:
    """As it is after the last governed change."""
    return (cached or snapshot()).get(("principal", pk), lambda: Principal.objects.get(pk=pk))
