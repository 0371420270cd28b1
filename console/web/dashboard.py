"""Analytics: of the whole catalogue or of one part, over any period, beside the period before."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics import gaps, reports
from analytics.rollups import reading
from analytics.rollups.reading import Period
from analytics.rollups.tally import Tally
from console import downloads
from console.web import figures
from console.web.pages import Request, page, paginate
from skills.access.policy import Action
from skills.calls.models import ErrorClass, Status

_DIMENSIONS = {
    "skill": gettext_lazy("By skill"),
    "domain": gettext_lazy("By domain"),
    "version": gettext_lazy("By version"),
    "caller": gettext_lazy("By caller"),
}
_SHOWN = 8


def _asked(request: Request) -> tuple[reports.Subject, str]:
    whole = reports.subject(request.user, **{name: request.GET.get(name, "") for name in reports.DIMENSIONS})
    dimensions = reports.dimensions_of(whole)
    return whole, next((by for by in dimensions if by == request.GET.get("by")), "".join(dimensions[:1]))


@page(Action.READ)
def dashboard(request: Request) -> HttpResponse:
    figures.refresh()
    whole, by = _asked(request)
    context = figures.overview(request, whole.scope, whole.key, **whole.filters)
    period, tally = context["period"], context["tally"]
    shown = paginate(request, reports.parts(whole, by, period, request.GET.get("sort", "")) if by else [])
    context |= {
        "whole": whole,
        "by": by,
        "dimensions": {name: _DIMENSIONS[name] for name in reports.dimensions_of(whole)},
        "page": shown,
        "rows": [(row, _links(row.subject, period, request)) for row in reports.rows(list(shown), period)],
        "lists": _lists(tally, period, whole.filters),
    }
    return render(request, "analytics/dashboard.html", context)


@page(Action.READ)
def export(request: Request) -> HttpResponse:
    figures.refresh()
    (whole, by), period = _asked(request), figures.period_of(request)["period"]
    subjects = reports.parts(whole, by, period, request.GET.get("sort", "")) if by else [whole]
    return downloads.figures(subjects, period)


@page(Action.READ)
def missing(request: Request) -> HttpResponse:
    context = figures.period_of(request)
    context["page"] = paginate(request, gaps.find(request.user, context["period"]))
    return render(request, "analytics/missing.html", context)


def _links(part: reports.Subject, period: reading.Period, request: Request) -> dict[str, str]:
    if not part.filters:
        return {}
    kept = request.GET.copy()
    for name in ("by", "page", *reports.DIMENSIONS):
        kept.pop(name, None)
    kept.update(part.filters)
    statuses = {
        "calls": "",
        "failures": "failures",
        "invalid": Status.INVALID_PARAMS,
        "empty": Status.NO_DATA,
    }
    links = {
        name: figures.calls_url(period, status=status, **part.filters) for name, status in statuses.items()
    }
    return links | {"own": f"?{kept.urlencode()}"}


def _lists(
    tally: Tally, period: Period, filters: dict[str, str]
) -> list[tuple[str, list[tuple[Any, int, str]]]]:
    """Each line has a label, a count, and the address of those calls."""

    def calls(**more: str) -> str:
        return figures.calls_url(period, **filters | more)

    def by_field(kind: str, name: str) -> list[tuple[Any, int, str]]:
        lines = []
        for label, count in tally.top(kind)[:_SHOWN]:
            skill, _mark, field = label.rpartition(" › ")
            lines.append((label, count, calls(**{name: field}, **({"skill": skill} if skill else {}))))
        return lines

    classes = dict(ErrorClass.choices)
    signs = [
        (_("Empty results"), tally.counts[Status.NO_DATA], calls(status=Status.NO_DATA)),
        (_("Retried"), tally.details["retried"], calls(mark="retried")),
        (_("Arguments repaired"), tally.details["repaired"], calls(mark="repaired")),
        (_("Hesitated between skills"), tally.details["hesitated"], calls(mark="hesitated")),
    ]
    errors = [
        *(
            (classes.get(name, name), n, calls(status="failures", error_class=name))
            for name, n in tally.top("class")
        ),
        *(
            (code, n, calls(status="failures", error_code=code))
            for code, n in tally.top("error")[: _SHOWN - 3]
        ),
    ]
    invalid = by_field("invalid", "invalid_field")
    # Imported calls name no field.
    if not invalid and (count := tally.counts[Status.INVALID_PARAMS]):
        invalid = [(_("No field named"), count, calls(status=Status.INVALID_PARAMS))]
    return [
        (_("Signs of strain"), signs),
        (_("Error classes and top errors"), errors),
        (_("Invalid arguments by field"), invalid),
        (_("Repairs by field"), by_field("repair", "repaired_field")),
    ]
