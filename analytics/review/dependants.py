"""Who would miss a skill."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Max

from analytics.rollups.reading import Period
from skills.access import policy
from skills.access.models import Principal
from skills.calls.models import Source, Status
from skills.registry.models import Skill, Version
from skills.rollout.models import ACTIVE, Rollout

DAYS = 90


@dataclass(frozen=True)
class Dependants:
    days: int
    # Each with `name`, `calls` and `last_call_at`, the busiest first.
    callers: list[dict[str, Any]]
    workflows: list[Skill]
    fallback_of: list[Skill]


def of(actor: Principal, skill: Skill) -> Dependants:
    policy.require(actor, policy.Action.READ)
    calls = skill.calls.filter(at__gte=Period.last(DAYS).start)
    rows = (
        calls.exclude(source=Source.PLAYGROUND)
        .exclude(status=Status.REFUSED)
        .values_list("caller__name")
        .annotate(calls=Count("pk"), last=Max("at"))
        .order_by("-calls", "caller__name")
    )
    others = Skill.objects.filter(archived_at=None).exclude(pk=skill.pk)
    serving = [
        *others.exclude(live=None).values_list("pk", "live_id", "live__policy"),
        *Rollout.objects.filter(state__in=ACTIVE).values_list(
            "skill_id", "candidate_id", "candidate__policy"
        ),
    ]
    needing = _versions_that_need(skill)
    names = (skill.name, skill.alias)
    return Dependants(
        DAYS,
        callers=[{"name": name, "calls": count, "last_call_at": last} for name, count, last in rows],
        workflows=list(others.filter(pk__in=[pk for pk, version, _rules in serving if version in needing])),
        fallback_of=list(
            others.filter(pk__in=[pk for pk, _v, rules in serving if rules.get("fallback") in names])
        ),
    )


def _versions_that_need(skill: Skill) -> set[int]:
    """Through the pinned steps of workflows, at any depth."""
    steps = {pk: set(pins.values()) for pk, pins in Version.objects.values_list("pk", "pins") if pins}
    found = set(skill.versions.values_list("pk", flat=True))
    while more := {pk for pk, pinned in steps.items() if pinned & found} - found:
        found |= more
    return found
