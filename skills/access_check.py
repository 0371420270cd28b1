"""Why a principal may or may not call a skill, in sentences. The policy decides, and this only words it."""

from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from skills.access import policy
from skills.access.models import Effect, Grant, Principal
from skills.access.policy import Action
from skills.registry.models import Skill, Version
from skills.rollout import releases, serving

_OUT_OF_SERVICE = {
    "archived": gettext_lazy("The skill is archived, so nobody can call it."),
    "disabled": gettext_lazy("The skill is disabled, so nobody can call it."),
    "not_live": gettext_lazy("No version of the skill is approved yet, so nobody can call it."),
}


@dataclass(frozen=True)
class Answer:
    principal: Principal
    skill: Skill
    allowed: bool
    verdict: str
    reasons: list[str]
    grants: list[Grant]


def explain(actor: Principal, principal: Principal, skill: Skill) -> Answer:
    policy.require(actor, Action.ADMINISTER)
    head, rollout = skill.head, releases.active(skill)
    assert head is not None
    held = policy.Reach(Grant.objects.filter(policy.held_by(principal)).select_related("team", "principal"))
    allowed = not serving.Offer(skill, rollout).obstacle(policy.reach(principal))
    reasons = []
    if not policy.may(principal, Action.USE):
        reasons.append(_("%(name)s is deactivated or has no role.") % {"name": principal.name})
    if skill.state in _OUT_OF_SERVICE:
        reasons.append(str(_OUT_OF_SERVICE[skill.state]))
    grants = held.grants_for(skill.pk, head.domain, head.effect)
    reasons += [_holding(grant) for grant in grants] or _shortfalls(held, head)
    if allowed and rollout and not held.covers(rollout.candidate):
        reasons.append(_("No grant reaches the rollout's candidate, so every call gets the stable version."))
    if allowed and principal.is_agent and not any(key.state == "active" for key in principal.keys.all()):
        reasons.append(_("It has no active key yet, and needs one to call."))
    verdict = _("%(name)s may call %(skill)s.") if allowed else _("%(name)s may not call %(skill)s.")
    names = {"name": principal.name, "skill": skill.name}
    return Answer(principal, skill, allowed, verdict % names, reasons, grants)


def _holding(grant: Grant) -> str:
    if grant.team:
        holder = _("The team %(name)s") % {"name": grant.team.name}
    elif grant.principal:
        holder = grant.principal.name
    else:
        holder = _("The role %(name)s") % {"name": grant.get_role_display()}
    if grant.skill_id:
        sentence = _("%(holder)s has a grant that names this skill.")
    elif grant.domain:
        sentence = _("%(holder)s has a grant for the domain %(domain)s.")
    else:
        sentence = _("%(holder)s has a grant for all skills.")
    return sentence % {"holder": holder, "domain": grant.domain}


def _shortfalls(held: policy.Reach, version: Version) -> list[str]:
    # The grants that would reach the skill if it only read: its effect is what stops them.
    if near := held.grants_for(version.skill_id, version.domain, Effect.READ):
        return [f"{_holding(grant)} {_limit(grant, version)}" for grant in near]
    if version.effect == Effect.DESTRUCTIVE:
        return [_("The skill is destructive, so it needs a grant that names it, and there is none.")]
    if version.domain:
        sentence = _("No grant of theirs, their team's or their roles' covers it or its domain, %(domain)s.")
        return [sentence % {"domain": version.domain}]
    return [_("No grant of theirs, their team's or their roles' covers it, and it has no domain.")]


def _limit(grant: Grant, version: Version) -> str:
    if version.effect == Effect.DESTRUCTIVE and not grant.skill_id:
        return _("But the skill is destructive, so it needs a grant that names it.")
    return _("But that grant is read-only, and the skill changes data.")
