"""The logged requests that a draft is replayed against."""

from collections.abc import Iterator
from datetime import datetime
from operator import itemgetter

from django.db.models import QuerySet

from skills.calls.models import Call, Route, Source

MOST = 2000
# Bounds the work on a log in which few rows hold a request, or the same few repeat.
_MOST_SCANNED, _MOST_READ = 100_000, 3 * MOST

# The caller, and the skill that was called.
Origin = tuple[int | None, int | None]


def newest() -> dict[str, set[Origin]]:
    """Distinct requests, newest first. Where each came from decides who may read it."""
    found: dict[str, set[Origin]] = {}
    for _at, text, origin in sorted(_rows(), key=itemgetter(0), reverse=True):
        if text and (text in found or len(found) < MOST):
            found.setdefault(text, set()).add(origin)
    return found


def _rows() -> Iterator[tuple[datetime, str, Origin]]:
    for at, text, caller, skill in _recent(Call.objects.all(), "caller", "skill"):
        yield at, text.strip(), (caller, skill)
    for at, text, caller in _recent(Route.objects.all(), "caller"):
        yield at, text.strip(), (caller, None)


def _recent(log: QuerySet, *columns: str) -> QuerySet:
    log = log.order_by("-at")
    for oldest in log.values_list("at", flat=True)[_MOST_SCANNED : _MOST_SCANNED + 1]:
        log = log.filter(at__gte=oldest)
    asked = log.exclude(query="").exclude(source=Source.PLAYGROUND)
    return asked.values_list("at", "query", *columns)[:_MOST_READ]
