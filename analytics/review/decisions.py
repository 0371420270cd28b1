"""Deciding what happens about a finding, and retiring its skill."""

from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from analytics.review import calendar
from analytics.review.models import Decision, Finding, Review
from skills.access import options, policy
from skills.access.generation import governed_change
from skills.access.models import Principal
from skills.audit import log as audit
from skills.core.errors import Conflict, Invalid
from skills.rollout import releases


def decide(actor: Principal, finding: Finding, **changes: Any) -> None:
    """Change `decision`, `owner`, `note`, `keep_until` or `merge_into`. An empty decision undoes it."""
    policy.require(actor, policy.Action.REVIEW)
    with governed_change():
        finding.refresh_from_db()
        if reason := why_fixed(finding):
            raise Conflict(reason)
        before = _facts(finding)
        for name, value in changes.items():
            setattr(finding, name, value)
        if finding.decision != Decision.KEEP:
            finding.keep_until = None
        if finding.decision != Decision.MERGE:
            finding.merge_into = None
        after = _facts(finding)
        _check(finding, {name for name in after if after[name] != before[name]})
        if after["decision"] != before["decision"]:
            finding.decided_by_id = actor.pk if finding.decision else None
            finding.decided_at = timezone.now() if finding.decision else None
        if after != before:
            finding.save()
            audit.record(
                actor, "finding.decide", finding, before=before, after=after, skill_id=finding.skill_id
            )


def retire(actor: Principal, finding: Finding, reason: str = "") -> None:
    """Archive the skill. For someone who may also decide, that is the decision."""
    policy.require(actor, policy.Action.RETIRE)
    with governed_change():
        finding.refresh_from_db()
        if (
            policy.may(actor, policy.Action.REVIEW)
            and not why_fixed(finding)
            and finding.decision != Decision.MERGE
        ):
            decide(actor, finding, decision=Decision.RETIRE)
        releases.archive(actor, finding.skill, reason or f"{finding.review}: {finding.summary}")


def why_fixed(finding: Finding) -> str:
    """Why its decision can no longer change, if it cannot."""
    if later := Finding.objects.filter(earlier=finding).select_related("review").first():
        return _("This finding continues in %(review)s. Decide it there.") % {"review": later.review}
    if finding.review.state != Review.State.OPEN:
        return _("%(review)s is closed.") % {"review": finding.review}
    if finding.settled:
        return _("A later review found this settled.")
    return ""


def _check(finding: Finding, changed: set[str]) -> None:
    if finding.decision not in ("", *Decision.values):
        raise Invalid.at("decision", _("Use one of %(names)s.") % {"names": ", ".join(Decision.values)})
    if "owner" in changed and finding.owner and not policy.may(finding.owner, policy.Action.READ):
        raise Invalid.at("owner", _("Choose someone who can sign in to the console."))
    if finding.decision == Decision.KEEP and changed & {"decision", "keep_until"}:
        if not finding.keep_until or finding.keep_until < calendar.today(options.current()):
            raise Invalid.at("keep_until", _("Give the day until which to keep it, today or later."))
    elif (
        (other := finding.merge_into)
        and "merge_into" in changed
        and (other == finding.skill or other.archived_at)
    ):
        raise Invalid.at("merge_into", _("Choose another skill that is in service."))


def _facts(finding: Finding) -> dict[str, str]:
    names = ("decision", "owner", "note", "keep_until", "merge_into")
    return {name: str(getattr(finding, name) or "") for name in names}
