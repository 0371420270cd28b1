"""The pairs of skills that get confused, and the calls behind them."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from analytics.misroutes import heatmap, log, reading, refreshing
from analytics.misroutes.models import Kind
from console.web.pages import Request, page, paginate
from skills.access import policy
from skills.access.policy import Action
from skills.registry import lookup
from skills.registry.models import Skill, Version

_PERIODS = ("1", "14", "30")
_SAMPLES = 5


@page(Action.READ)
def overview(request: Request) -> HttpResponse:
    days, skill = _days(request), _skill(request, "skill")
    rows = reading.misroutes(request.user, skill=skill, days=days)
    pairs, period = reading.pairs(rows), f"?days={days}" if days else ""

    def link(pair: reading.Pair) -> str:
        return reverse("misroute-pair", args=[pair.skill.alias, pair.suggested.alias]) + period

    shown = paginate(request, pairs)
    context = {
        "days": days,
        "skill": skill,
        "last": refreshing.last_pass(),
        "most_judged": log.MOST_JUDGED,
        "totals": reading.totals(rows),
        "page": shown,
        "rows": [(pair, link(pair)) for pair in shown if pair.clear],
        "faint": [(pair, link(pair)) for pair in shown if not pair.clear],
        "charts": [(_("Clear cases between the most confused skills"), heatmap.figure(pairs, link))]
        if pairs
        else [],
    }
    return render(request, "misroutes/overview.html", context)


@page(Action.READ)
def pair(request: Request, alias: str, other: str) -> HttpResponse:
    actor = request.user
    skill, suggested = lookup.get_skill(actor, alias), lookup.get_skill(actor, other)
    rows = reading.misroutes(actor, skill=skill, suggested=suggested, days=_days(request))
    totals = reading.totals(rows)
    context = {
        "skill": skill,
        "suggested": suggested,
        "skill_editor": _editor(request, skill, suggested),
        "suggested_editor": _editor(request, suggested, skill),
        "reverse_count": reading.misroutes(
            actor, skill=suggested, suggested=skill, days=_days(request)
        ).count(),
        "kinds": [
            (
                kind,
                totals[kind],
                [(m, reading.request_of(actor, m)) for m in rows.filter(kind=kind)[:_SAMPLES]],
            )
            for kind in Kind
        ],
    }
    return render(request, "misroutes/pair.html", context)


@page(Action.READ)
def call_list(request: Request) -> HttpResponse:
    kind = Kind(asked) if (asked := request.GET.get("kind", "")) in Kind.values else Kind.SUSPECTED
    skill, suggested = _skill(request, "skill"), _skill(request, "suggested")
    rows = reading.misroutes(request.user, kind=kind, skill=skill, suggested=suggested, days=_days(request))
    shown = paginate(request, rows)
    context = {
        "kind": kind,
        "kinds": list(Kind),
        "page": shown,
        "rows": [(misroute, reading.request_of(request.user, misroute)) for misroute in shown],
    }
    return render(request, "misroutes/calls.html", context)


def _days(request: Request) -> int | None:
    return int(request.GET["days"]) if request.GET.get("days") in _PERIODS else None


def _skill(request: Request, name: str) -> Skill | None:
    return lookup.get_skill(request.user, request.GET[name]) if request.GET.get(name) else None


def _editor(request: Request, skill: Skill, rival: Skill) -> str:
    if not skill.head or skill.archived_at or not policy.may_edit(request.user, skill):
        return ""
    name = "version-edit" if skill.head.state == Version.State.DRAFT else "version-next"
    return f"{reverse(name, args=[skill.head.pk])}?rival={rival.alias}"
