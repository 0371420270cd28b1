"""Moving a skill's traffic between approved versions."""

from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.generation import governed_change
from skills.access.models import Principal
from skills.audit import log as audit
from skills.core.errors import Conflict, Invalid
from skills.registry import upkeep
from skills.registry.models import Skill, Version
from skills.rollout.models import ACTIVE, Rollout, declarations_differ

DEFAULT_PERCENT = 20
State = Rollout.State
# What a decision of the judge rests on, for the audit log.
Numbers = dict[str, Any] | None


def publish(actor: Principal, version: Version, reason: str = "") -> None:
    """Send all traffic to an approved version. A rollout in progress ends with it."""
    policy.require(actor, policy.Action.OPERATE)
    with governed_change():
        skill = _releasable(version)
        if rollout := active(skill):
            ending = State.PROMOTED if rollout.candidate == version else State.ROLLED_BACK
            _end(
                actor, rollout, ending, reason or _("%(version)s was published.") % {"version": version.label}
            )
        upkeep.change(actor, skill, "skill.publish", reason, live=version, head=version)


def start(
    actor: Principal, candidate: Version, percent: int = DEFAULT_PERCENT, *, auto: bool = True, **terms: Any
) -> Rollout:
    """`terms` are `steps`, `step_seconds`, `margin`, and `pinned` principals."""
    policy.require(actor, policy.Action.OPERATE)
    _check_percent(percent)
    terms = _checked(terms)
    with governed_change():
        skill = _releasable(candidate)
        if skill.live is None or skill.live == candidate:
            raise Conflict(_("%(version)s is already live.") % {"version": candidate})
        if active(skill):
            raise Conflict(
                _("%(skill)s already has a rollout. Promote it or roll it back first.") % {"skill": skill}
            )
        rollout = Rollout.objects.create(
            skill=skill,
            stable=skill.live,
            candidate=candidate,
            percent=percent,
            auto=auto,
            by_principal=declarations_differ(skill.live, candidate),
            started_by_id=actor.pk,
            **terms,
        )
        audit.record(actor, "rollout.start", rollout, after=_facts(rollout), skill_id=skill.pk)
    return rollout


def adjust(
    actor: Principal, rollout: Rollout, reason: str = "", *, numbers: Numbers = None, **changes: Any
) -> None:
    """Change `percent`, `auto`, a term of `start`, or `state`. A paused rollout keeps its split."""
    policy.require(actor, policy.Action.OPERATE)
    _check_percent(changes.get("percent", 0))
    if changes.get("state", State.RUNNING) not in ACTIVE:
        raise Invalid.at("state", _("Use running or paused."))
    if changes.get("percent", rollout.percent) != rollout.percent:
        changes["step_began_at"] = timezone.now()
    _change(actor, rollout, "rollout.change", reason, numbers, **_checked(changes))


def promote(actor: Principal, rollout: Rollout, reason: str = "", *, numbers: Numbers = None) -> None:
    policy.require(actor, policy.Action.OPERATE)
    with governed_change():
        _end(actor, rollout, State.PROMOTED, reason, numbers)
        upkeep.change(
            actor, rollout.skill, "skill.publish", reason, live=rollout.candidate, head=rollout.candidate
        )


def roll_back(actor: Principal, rollout: Rollout, reason: str = "", *, numbers: Numbers = None) -> None:
    policy.require(actor, policy.Action.OPERATE)
    _end(actor, rollout, State.ROLLED_BACK, reason, numbers)


def archive(actor: Principal, skill: Skill, reason: str = "") -> None:
    """Take a skill out of service and out of the lists. Its versions, calls and name are kept."""
    policy.require(actor, policy.Action.RETIRE)
    with governed_change():
        if rollout := active(skill):
            _end(actor, rollout, State.ROLLED_BACK, _("The skill was archived."))
        upkeep.change(actor, skill, "skill.archive", reason, archived_at=skill.archived_at or timezone.now())


def rollouts_for(actor: Principal) -> QuerySet[Rollout]:
    policy.require(actor, policy.Action.READ)
    return Rollout.objects.select_related("skill", "stable", "candidate", "started_by")


def active(skill: Skill) -> Rollout | None:
    return skill.rollouts.filter(state__in=ACTIVE).select_related("stable", "candidate").first()


def _releasable(version: Version) -> Skill:
    upkeep.reload(version.skill, in_service=True)
    if version.state != Version.State.APPROVED:
        raise Conflict(_("%(version)s is not approved.") % {"version": version})
    return version.skill


def _check_percent(percent: int) -> None:
    if not 0 <= percent <= 100:
        raise Invalid.at("percent", _("Use a whole number from 0 to 100."))


def _checked(terms: dict[str, Any]) -> dict[str, Any]:
    if len(steps := terms.get("steps", [])) > 10 or not all(0 < step < 100 for step in steps):
        raise Invalid.at("steps", _("Give up to ten percentages from 1 to 99."))
    if not 0 <= terms.get("step_seconds", 0) <= 30 * 24 * 3600:
        raise Invalid.at("step_seconds", _("A step may last 30 days at most."))
    if not 0.1 <= terms.get("margin", 5) <= 50:
        raise Invalid.at("margin", _("Use 0.1 to 50 points."))
    if steps:
        terms = terms | {"steps": sorted(set(steps))}
    if "pinned" in terms:
        terms = terms | {"pinned": sorted({principal.pk for principal in terms["pinned"]})}
    return terms


def pinned_names(rollout: Rollout) -> list[str]:
    return list(Principal.objects.filter(pk__in=rollout.pinned).values_list("name", flat=True))


def _end(
    actor: Principal, rollout: Rollout, state: Rollout.State, reason: str, numbers: Numbers = None
) -> None:
    action = "rollout.promote" if state == State.PROMOTED else "rollout.roll_back"
    _change(actor, rollout, action, reason, numbers, state=state, ended_at=timezone.now())


def _change(
    actor: Principal, rollout: Rollout, action: str, reason: str, numbers: Numbers, **values: Any
) -> None:
    with governed_change():
        rollout.refresh_from_db()
        before = _facts(rollout)
        if not Rollout.objects.filter(pk=rollout.pk, state__in=ACTIVE).update(reason=reason, **values):
            raise Conflict(_("This rollout has already ended."))
        rollout.refresh_from_db()
        if (after := _facts(rollout)) != before:
            audit.record(
                actor,
                action,
                rollout,
                before=before,
                after=after | (numbers or {}),
                skill_id=rollout.skill_id,
                comment=reason,
            )


def _facts(rollout: Rollout) -> dict[str, Any]:
    terms = {name: getattr(rollout, name) for name in ("percent", "auto", "steps", "step_seconds", "margin")}
    return {"state": str(rollout.state), **terms, "pinned": pinned_names(rollout)}
