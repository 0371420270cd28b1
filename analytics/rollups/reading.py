"""Figures from the rollups. No query here touches the call log."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from django.db.models import Max, Q, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from analytics.models import Rollup
from analytics.rollups.tally import COLUMNS, STATUSES, Tally
from skills.core.errors import Invalid

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
LONGEST = 1096 * DAY
Scope, Grain = Rollup.Scope, Rollup.Grain


@dataclass(frozen=True)
class Period:
    """Whole UTC hours, from `start` up to but without `end`."""

    start: datetime
    end: datetime

    @classmethod
    def covering(cls, first: datetime, last: datetime) -> "Period":
        start, end = (at.astimezone(UTC).replace(minute=0, second=0, microsecond=0) for at in (first, last))
        return cls(start, end + HOUR)

    @classmethod
    def last(cls, days: int) -> "Period":
        now = timezone.now()
        return cls.covering(now - days * DAY, now)

    @classmethod
    def of_dates(cls, first: date, last: date) -> "Period":
        """Both included, in the current time zone."""
        if not (2000 <= first.year <= last.year < 3000 and timedelta() <= last - first <= LONGEST):
            raise Invalid.at("from", _("Choose a period of up to three years, with its first day first."))
        start, end = (timezone.make_aware(datetime.combine(day, time())) for day in (first, last + DAY))
        return cls.covering(start, end - HOUR)

    @property
    def before(self) -> "Period":
        return Period(self.start - (self.end - self.start), self.start)

    @property
    def step(self) -> timedelta:
        return HOUR if self.end - self.start <= 3 * DAY + HOUR else DAY

    def rows(self, scope: str, keys: Iterable[int] | None = None) -> Q:
        """Days where whole ones fit, and hours at the edges."""
        # Nothing has happened after now, so today's row is whole for a period that reaches the present.
        end = (self.end + DAY - HOUR).replace(hour=0) if self.end > timezone.now() else self.end
        first_day = min((self.start + DAY - HOUR).replace(hour=0), end)
        own = _own(scope, keys)
        last_day = max(end.replace(hour=0), first_day)
        return (
            own & Q(grain=Grain.HOUR, start__gte=self.start, start__lt=first_day)
            | own & Q(grain=Grain.DAY, start__gte=first_day, start__lt=last_day)
            | own & Q(grain=Grain.HOUR, start__gte=last_day, start__lt=end)
        )


def _own(scope: str, keys: Iterable[int] | None) -> Q:
    """This stands in each branch of a period, so that each is one range of one index."""
    return Q(scope=scope) if keys is None else Q(scope=scope, key__in=list(keys))


def _rows(scope: str, period: Period | None, keys: Iterable[int] | None) -> Q:
    return period.rows(scope, keys) if period else _own(scope, keys) & Q(grain=Grain.EVER)


def tallies(scope: str, keys: Iterable[int], period: Period | None = None) -> dict[int, Tally]:
    """Full figures for a few keys, over a period or over all time."""
    found = {key: Tally() for key in keys}
    for row in Rollup.objects.filter(_rows(scope, period, found)).values("key", *COLUMNS):
        found[row["key"]].add_row(row)
    return found


def tally(scope: str, key: int, period: Period | None = None) -> Tally:
    return tallies(scope, [key], period)[key]


def counts(scope: str, period: Period | None = None, keys: Iterable[int] | None = None) -> dict[int, Tally]:
    """Figures for every key, summed in the database and so without latency or details."""
    found: dict[int, Tally] = defaultdict(Tally)
    rows = Rollup.objects.filter(_rows(scope, period, keys))
    sums = (*(Sum(status) for status in STATUSES), Max("slowest_ms"), Max("last_call_at"))
    for key, *values in rows.values_list("key").annotate(*sums):
        found[key].add_row(dict(zip(COLUMNS, values, strict=False)))
    return found


def series(scope: str, key: int, period: Period) -> dict[datetime, Tally]:
    """A tally for each hour or each day of the viewer's zone, empty ones included."""

    def slot(hour: datetime) -> datetime:
        # Kept in UTC, where the hour that a clock change repeats stays two hours.
        return (
            hour
            if period.step == HOUR
            else timezone.localtime(hour).replace(hour=0, minute=0).astimezone(UTC)
        )

    slots = {slot(period.start + n * HOUR): Tally() for n in range((period.end - period.start) // HOUR)}
    rows = Rollup.objects.filter(
        scope=scope, key=key, grain=Grain.HOUR, start__gte=period.start, start__lt=period.end
    )
    for row in rows.values("start", *COLUMNS[:-1]):
        slots[slot(row["start"])].add_row(row)
    return slots


def timeline(
    scope: str, key: int, first: datetime, last: datetime
) -> tuple[dict[datetime, Tally], timedelta]:
    """One side of a rollout in about thirty slots, and their length."""
    grain, unit = (Grain.MINUTE, timedelta(minutes=1)) if last - first < DAY else (Grain.HOUR, HOUR)
    first = first.astimezone(UTC).replace(second=0, microsecond=0)
    first = first.replace(minute=0) if grain == Grain.HOUR else first
    step = unit * ((last - first) // (30 * unit) + 1)
    slots = {first + n * step: Tally() for n in range(max((last - first) // step + 1, 5))}
    rows = Rollup.objects.filter(scope=scope, key=key, grain=grain, start__gte=first, start__lte=last)
    for row in rows.values("start", *COLUMNS):
        slots[first + (row["start"] - first) // step * step].add_row(row)
    return slots, step
