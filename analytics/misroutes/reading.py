"""Misroutes and the pairs of skills that they confuse, on behalf of an actor."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from analytics.misroutes.models import Kind, Misroute
from skills.access import policy
from skills.access.models import Principal
from skills.checks.impact import Watched
from skills.registry.models import Skill

_MOST_WATCHED = 50


@dataclass(frozen=True)
class Pair:
    """Calls that went to one skill and belonged to another."""

    skill: Skill
    suggested: Skill
    confirmed: int
    behavioural: int
    suspected: int
    # Of all three, those with more against them than a faint suspicion.
    clear: int


def misroutes(
    actor: Principal,
    *,
    kind: str = "",
    skill: Skill | None = None,
    suggested: Skill | None = None,
    days: int | None = None,
) -> QuerySet[Misroute]:
    """Most suspect first."""
    policy.require(actor, policy.Action.READ)
    since = days and timezone.now() - timedelta(days=days)
    wanted = {"kind": kind, "skill": skill, "suggested": suggested, "at__gte": since}
    rows = Misroute.objects.filter(**{name: value for name, value in wanted.items() if value})
    return rows.prefetch_related("call", "skill", "suggested")


def request_of(actor: Principal, misroute: Misroute) -> str | None:
    """None unless the actor may read it."""
    call = misroute.call
    return (
        call.query if policy.may_read_request(actor, caller_id=call.caller_id, skill=misroute.skill) else None
    )


def totals(rows: QuerySet[Misroute]) -> dict[str, int]:
    return rows.aggregate(**_by_kind())


def pairs(rows: QuerySet[Misroute]) -> list[Pair]:
    """The most confused first."""
    groups = list(
        rows.prefetch_related(None)
        .values_list("skill", "suggested")
        .annotate(**_by_kind(), clear=Count("pk", Q(is_clear=True)))
        .order_by("-clear", *(f"-{kind}" for kind in Kind.values), "skill", "suggested")
    )
    skills = Skill.objects.in_bulk({pk for group in groups for pk in group[:2]})
    return [Pair(skills[called], skills[suggested], *counts) for called, suggested, *counts in groups]


def between(actor: Principal, skill: Skill, rival: Skill) -> list[Watched]:
    """The requests that two skills took from each other, for the editor to replay."""
    either = Q(skill=skill, suggested=rival) | Q(skill=rival, suggested=skill)
    found: dict[str, Watched] = {}
    for row in misroutes(actor).filter(either).exclude(call__query="")[: 4 * _MOST_WATCHED]:
        text = row.call.query.strip()
        origin = (row.call.caller_id, row.skill_id)
        found.setdefault(text, Watched(text, row.suggested, row.get_kind_display(), origin))
    return list(found.values())[:_MOST_WATCHED]


def _by_kind() -> dict[str, Count]:
    return {kind: Count("pk", Q(kind=kind)) for kind in Kind.values}
