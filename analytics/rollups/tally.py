"""Counts of calls that can be added together, and the figures that follow from them."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any

from skills.calls.models import RAN, SUCCEEDED, Status

STATUSES = tuple(status for status in Status.values if status != Status.PENDING)
COLUMNS = (*STATUSES, "slowest_ms", "last_call_at", "latency", "details")
# Models invent field names without end, so a row keeps only its commonest details.
MOST_DETAILS = 200

# Eight buckets to a doubling keep a percentile within 4.5% of the true value.
_BUCKETS_PER_DOUBLING = 8
_FASTEST_MS = 0.25
_Z = 1.96


@lru_cache(maxsize=1)
def bucket_of(latency_ms: float) -> str:
    """Cached, because one call is added to a dozen rollups in a row."""
    return str(round(math.log2(max(latency_ms, _FASTEST_MS)) * _BUCKETS_PER_DOUBLING))


def ms_of(bucket: str) -> float:
    return 2 ** (int(bucket) / _BUCKETS_PER_DOUBLING)


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    latency: Counter[str] = field(default_factory=Counter)
    last_call_at: datetime | None = None
    slowest_ms: float = 0
    # `retried`, `repaired` and `hesitated`; and `class:`, `error:`, `invalid:` and `repair:` with a name.
    details: Counter[str] = field(default_factory=Counter)

    def add_call(
        self, at: datetime, status: str, latency_ms: float | None, details: Iterable[str] = ()
    ) -> None:
        self.counts[status] += 1
        for detail in details:
            self.details[detail] += 1
        if status in RAN and latency_ms is not None:
            self.latency[bucket_of(latency_ms)] += 1
            self.slowest_ms = max(self.slowest_ms, latency_ms)
        # Being refused is not being used.
        if status != Status.REFUSED:
            self._saw(at)

    def add_row(self, row: dict[str, Any]) -> None:
        for status in STATUSES:
            self.counts[status] += int(row[status])
        for own, more in ((self.latency, row.get("latency")), (self.details, row.get("details"))):
            if more:
                own.update(more)
        self.slowest_ms = max(self.slowest_ms, row["slowest_ms"])
        self._saw(row["last_call_at"])

    def as_row(self) -> tuple[Any, ...]:
        """In the order of COLUMNS."""
        details = (
            self.details
            if len(self.details) <= MOST_DETAILS
            else dict(self.details.most_common(MOST_DETAILS))
        )
        return (
            *(self.counts[status] for status in STATUSES),
            self.slowest_ms,
            self.last_call_at,
            self.latency,
            details,
        )

    def top(self, kind: str) -> list[tuple[str, int]]:
        named = ((key.partition(":"), count) for key, count in self.details.most_common())
        return [(name, count) for (own, _colon, name), count in named if own == kind]

    def _saw(self, at: datetime | None) -> None:
        if at and (self.last_call_at is None or at > self.last_call_at):
            self.last_call_at = at

    @property
    def total(self) -> int:
        return self.counts.total()

    @property
    def ran(self) -> int:
        return sum(self.counts[status] for status in RAN)

    @property
    def succeeded(self) -> int:
        return sum(self.counts[status] for status in SUCCEEDED)

    @property
    def failures(self) -> int:
        return self.ran - self.succeeded

    @property
    def success_rate(self) -> float | None:
        return self.succeeded / self.ran if self.ran else None

    @property
    def success_interval(self) -> tuple[float, float] | None:
        """Wilson's, at 95%."""
        if not (count := self.ran):
            return None
        centre = (self.succeeded + _Z**2 / 2) / (count + _Z**2)
        reach = _Z * math.sqrt(self.succeeded * self.failures / count + _Z**2 / 4) / (count + _Z**2)
        return max(centre - reach, 0), min(centre + reach, 1)

    @property
    def median_interval(self) -> tuple[float, float] | None:
        """At 95%, from the order statistics around the median."""
        if not (count := self.latency.total()):
            return None
        reach = min(_Z / 2 / math.sqrt(count), 0.5)
        return self.percentile(0.5 - reach) or 0, self.percentile(0.5 + reach) or 0

    @property
    def p50(self) -> float | None:
        return self.percentile(0.5)

    @property
    def p95(self) -> float | None:
        return self.percentile(0.95)

    def percentile(self, share: float) -> float | None:
        remaining = share * self.latency.total()
        for bucket in sorted(self.latency, key=int):
            remaining -= self.latency[bucket]
            if remaining <= 0:
                middle = ms_of(bucket)
                # The middle of the last bucket may be slower than any call was.
                return min(middle, self.slowest_ms or middle)
        return None
