"""The list of skills, with the health of each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from analytics.flags import Flag, Health, Kind
from analytics.models import Rollup
from analytics.rollups import reading
from analytics.rollups.tally import Tally
from console.filters import SkillFilters
from console.web import figures
from console.web.pages import Request, page, paginate
from skills import bulk
from skills.access import policy
from skills.access.models import Team
from skills.access.policy import Action
from skills.registry import lookup
from skills.registry.models import Skill
from skills.rollout.models import ACTIVE, Rollout

# Each puts first what someone who sorts by it is looking for.
_ORDERS: dict[str, Callable[[Tally, Tally], Any]] = {
    "calls": lambda recent, ever: -recent.total,
    "success": lambda recent, ever: (not recent.ran, recent.success_rate, -recent.ran),
    "last_call": lambda recent, ever: ever.last_call_at.timestamp() if ever.last_call_at else 0,
}


@dataclass(frozen=True)
class Row:
    skill: Skill
    recent: Tally
    ever: Tally
    flags: list[Flag]
    rollout: Rollout | None


@page(Action.READ)
def skill_list(request: Request) -> HttpResponse:
    figures.refresh()
    health = Health.read(request.user)
    skills = lookup.skills_for(request.user)
    filters = SkillFilters(request.GET, skills, actor=request.user)
    # Health is not in this table, so all matches are ranked here, without their bulky definitions.
    matches = list(filters.qs.select_related(None).only("live", "archived_at", "went_live_at", "created_at"))
    if wanted := request.GET.get("flag"):
        matches = [s for s in matches if any(wanted in ("any", f.kind) for f in health.flags_of(s))]
    sort = request.GET.get("sort", "")
    if order := _ORDERS.get(sort.removeprefix("-")):
        matches.sort(
            key=lambda s: order(health.recent[s.pk], health.ever[s.pk]), reverse=sort.startswith("-")
        )
    shown = paginate(request, [skill.pk for skill in matches])
    context = {
        "filters": filters.form,
        "page": shown,
        "rows": _rows(skills, list(shown), health),
        "period": health.period,
        "domains": domains(),
        "teams": Team.objects.all(),
        "kinds": Kind.choices,
        "changes": _changes(request),
        "everything": " ".join(str(s.pk) for s in matches) if len(matches) <= bulk.MAX_SKILLS else "",
    }
    return render(request, "skills/list.html", context)


def _changes(request: Request) -> list[bulk.Change]:
    idle = bulk.Change.ARCHIVE if request.GET.get("state") == "archived" else bulk.Change.RESTORE
    return [
        change for change, need in bulk.NEEDS.items() if change != idle and policy.may(request.user, need)
    ]


def _rows(skills: QuerySet[Skill], ids: list[int], health: Health) -> list[Row]:
    by_id = skills.in_bulk(ids)
    recent = reading.tallies(Rollup.Scope.SKILL, ids, health.period)
    rollouts = {r.skill_id: r for r in Rollout.objects.filter(skill__in=ids, state__in=ACTIVE)}
    return [
        Row(by_id[pk], recent[pk], health.ever[pk], health.flags_of(by_id[pk]), rollouts.get(pk))
        for pk in ids
        if pk in by_id
    ]


def domains() -> list[str]:
    used = Skill.objects.order_by("head__domain").values_list("head__domain", flat=True).distinct()
    return [domain for domain in used if domain]


def names() -> QuerySet[Skill, str]:
    """To suggest where a skill is typed in."""
    return Skill.objects.filter(archived_at=None).values_list("name", flat=True)
