from typing import TYPE_CHECKING

from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.generation import governed_change
from skills.access.models import Effect, Grant, Principal, Role, Team
from skills.audit import log as audit
from skills.core.errors import Invalid

if TYPE_CHECKING:
    from skills.registry.models import Skill


def grant(
    actor: Principal,
    *,
    principal: Principal | None = None,
    team: Team | None = None,
    role: str = "",
    skill: "Skill | None" = None,
    domain: str = "",
    all: bool = False,
    max_effect: str = Effect.WRITE,
) -> Grant:
    """Granting the same thing again returns the first grant, so that one removal always ends the access."""
    policy.require(actor, policy.Action.ADMINISTER)
    domain = domain.strip()
    if sum(map(bool, (principal, team, role))) != 1:
        raise Invalid.at("principal", _("Give exactly one of principal, team and role."))
    if sum(map(bool, (skill, domain, all))) != 1:
        raise Invalid.at("skill", _("Give exactly one of skill, domain and all."))
    if role and role not in Role.values:
        raise Invalid.at("role", _("Must be one of: %(values)s.") % {"values": ", ".join(Role.values)})
    if len(domain) > 128 or not domain.isprintable():
        raise Invalid.at("domain", _("Use up to 128 printable characters."))
    if max_effect not in (Effect.READ, Effect.WRITE):
        raise Invalid.at(
            "max_effect", _("Use read or write. To allow a destructive skill, name it in the grant.")
        )
    with governed_change():
        made, is_new = Grant.objects.get_or_create(
            principal=principal,
            team=team,
            role=role,
            skill=skill,
            domain=domain,
            all=all,
            max_effect=max_effect,
        )
        if is_new:
            audit.record(actor, "grant.create", made, after=_facts(made), skill_id=made.skill_id)
    return made


def remove_grant(actor: Principal, grant: Grant) -> None:
    policy.require(actor, policy.Action.ADMINISTER)
    with governed_change():
        removed, _by_model = Grant.objects.filter(pk=grant.pk).delete()
        if removed:
            audit.record(actor, "grant.remove", grant, before=_facts(grant), skill_id=grant.skill_id)


def _facts(grant: Grant) -> dict[str, str]:
    names = ("principal", "team", "role", "skill", "domain", "all", "max_effect")
    return {name: str(value) for name in names if (value := getattr(grant, name))}
