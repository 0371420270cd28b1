"""Periods, charts, and the links from each number to the calls behind it."""

from datetime import date, datetime
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics import charts
from analytics.flags import WINDOW_DAYS
from analytics.rollups import counting, reading
from analytics.rollups.reading import Period
from skills.core.errors import Invalid

PERIODS = {
    1: gettext_lazy("24 hours"),
    7: gettext_lazy("7 days"),
    14: gettext_lazy("14 days"),
    30: gettext_lazy("30 days"),
    90: gettext_lazy("90 days"),
}


def refresh() -> None:
    """Count the calls of the last moments, so that a page agrees with the call log."""
    # A backlog, such as an import leaves, is for the scheduler.
    if not counting.uncounted()[counting.BATCH :].exists():
        counting.catch_up(max_batches=1)


def calls_url(period: Period | None = None, **filters: Any) -> str:
    if period:
        filters |= {"since": f"{period.start:%Y-%m-%dT%H:%MZ}", "until": f"{period.end:%Y-%m-%dT%H:%MZ}"}
    return f"{reverse('calls')}?{urlencode({name: value for name, value in filters.items() if value})}"


def link(period: Period, **filters: Any) -> charts.Link:
    def to_slot(start: datetime, status: str) -> str:
        slot = Period(max(start, period.start), min(start + period.step, period.end))
        return calls_url(slot, status=status, **filters)

    return to_slot


def calls_of(period: Period, filters: dict[str, str] | str, status: str = "") -> str:
    return calls_url(period, status=status, **(filters if isinstance(filters, dict) else {}))


def period_of(request: HttpRequest) -> dict[str, Any]:
    """The last `days`, or the days `from` one date `to` another in the viewer's zone."""
    days = next((n for n in PERIODS if str(n) == request.GET.get("days")), WINDOW_DAYS)
    context = {"days": days, "periods": PERIODS, "period": Period.last(days)}
    if not request.GET.get("from"):
        return context
    try:
        first, last = (
            date.fromisoformat(request.GET.get(end) or str(timezone.localdate())) for end in ("from", "to")
        )
        return context | {"days": None, "period": Period.of_dates(first, last)}
    except ValueError:
        return context | {"period_fault": _("Write dates as YYYY-MM-DD.")}
    except Invalid as invalid:
        return context | {"period_fault": invalid.problems[0]["reason"]}


def overview(request: HttpRequest, scope: str, key: int, **filters: Any) -> dict[str, Any]:
    """The tiles and charts of one scope, over the period that the address asks for."""
    context = period_of(request)
    period = context["period"]
    tally = reading.tally(scope, key, period)
    context |= {"tally": tally, "before": reading.tally(scope, key, period.before), "filters": filters}
    if not tally.total:
        return context
    series, to_calls = reading.series(scope, key, period), link(period, **filters)
    return context | {
        "charts": [
            (_("Calls"), charts.volume(series, to_calls)),
            (_("Success rate"), charts.success({_("Success rate"): (series, to_calls)})),
            (_("Latency"), charts.latency({"": (series, to_calls)})),
        ]
    }
