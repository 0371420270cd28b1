"""The days on which reviews are due, in the team's time zone."""

from datetime import date, timedelta
from zoneinfo import ZoneInfo

from django.db.models import Min
from django.utils import timezone

from skills.access.models import Principal
from skills.access.options import Options

EVERY = timedelta(days=14)


def today(chosen: Options) -> date:
    return timezone.localdate(timezone=ZoneInfo(chosen.time_zone))


def last_due(chosen: Options) -> date | None:
    first, day = _anchor(chosen), today(chosen)
    return first + (day - first) // EVERY * EVERY if day >= first else None


def next_due(chosen: Options) -> date:
    last = last_due(chosen)
    return last + EVERY if last else _anchor(chosen)


def _anchor(chosen: Options) -> date:
    if chosen.review_anchor:
        return date.fromisoformat(chosen.review_anchor)
    installed = Principal.objects.aggregate(first=Min("created_at"))["first"]
    return timezone.localdate(installed, ZoneInfo(chosen.time_zone)) + EVERY
