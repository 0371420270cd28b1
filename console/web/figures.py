"""Periods, charts, and the links from each number to the calls behind it."""

from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics import charts
from analytics.flags import WINDOW_DAYS
from analytics.rollups import counting, reading
from analytics.rollups.reading import Period

PERIODS = {
    1: gettext_lazy("24 hours"),
    7: gettext_lazy("7 days"),
    14: gettext_lazy("14 days"),
    30: gettext_lazy("30 days"),
    90: gettext_lazy("90 days"),
}


def refresh() -> None:
    """Count the calls of the last moments, so that a page agrees with the call log."""
    counting.catch_up(max_batches=2)


def calls_url(period: Period | None = None, **filters: Any) -> str:
    if period:
        filters |= {"since": f"{period.start:%Y-%m-%dT%H:%MZ}", "until": f"{period.end:%Y-%m-%dT%H:%MZ}"}
    return f"{reverse('calls')}?{urlencode({name: value for name, value in filters.items() if value})}"


def link(period: Period, **filters: Any) -> charts.Link:
    def to_slot(start: datetime, status: str) -> str:
        slot = Period(max(start, period.start), min(start + period.step, period.end))
        return calls_url(slot, status=status, **filters)

    return to_slot


def overview(request: HttpRequest, scope: str, key: int, **filters: Any) -> dict[str, Any]:
    """The tiles and charts of one scope, over the period that the address asks for."""
    days = next((n for n in PERIODS if str(n) == request.GET.get("days")), WINDOW_DAYS)
    period = Period.last(days)
    tally = reading.tally(scope, key, period)
    context = {"days": days, "periods": PERIODS, "period": period, "tally": tally}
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
