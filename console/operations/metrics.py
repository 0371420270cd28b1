"""Prometheus metrics. All come from the database, so every web process gives the same."""

from collections import Counter
from collections.abc import Iterator

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from analytics.rollups import counting, reading
from analytics.rollups.tally import Tally, ms_of
from console.runtime import health
from skills.calls.models import WorkingCopy
from skills.execution import breaker, limits
from skills.registry.models import Skill, Version
from skills.rollout.models import ACTIVE, Rollout

_BOUNDS_MS = (10, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000)


def text() -> bytes:
    counting.catch_up(max_batches=1)
    return generate_latest(_Install())


class _Install(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _calls()
        roles = Counter(health.alive().values_list("role", flat=True))
        processes = GaugeMetricFamily("skillyard_processes", "Processes that are running", labels=["role"])
        for role in ("web", "worker", "scheduler"):
            processes.add_metric([role], roles[role])
        yield processes
        for name, about, rows in (
            ("calls_queued", "Calls that wait for a worker", limits.queued()),
            ("calls_running", "Calls that a worker has", WorkingCopy.objects.filter(stage="running")),
            ("breakers_open", "Versions whose breaker refuses calls", breaker.tripped()),
            ("versions_pending", "Versions that wait for approval", Version.objects.filter(state="pending")),
            (
                "rollouts_active",
                "Rollouts that are running or paused",
                Rollout.objects.filter(state__in=ACTIVE),
            ),
        ):
            yield GaugeMetricFamily(f"skillyard_{name}", about, rows.count())


def _calls() -> Iterator[Metric]:
    names = dict(Skill.objects.values_list("pk", "name"))
    calls = CounterMetricFamily("skillyard_calls", "Calls that have ended", labels=["skill", "status"])
    latency = HistogramMetricFamily(
        "skillyard_call_duration_seconds", "How long skills ran", labels=["skill"]
    )
    for skill_id, tally in reading.tallies("skill", names).items():
        for status, count in (+tally.counts).items():
            calls.add_metric([names[skill_id], status], count)
        if tally.latency:
            latency.add_metric([names[skill_id]], *_histogram(tally))
    yield from (calls, latency)


def _histogram(tally: Tally) -> tuple[list[tuple[str, float]], float]:
    """From the rollups' buckets, so within 5% of the exact values."""
    seen = [(ms_of(bucket), count) for bucket, count in tally.latency.items()]
    buckets = [(str(bound / 1000), float(sum(n for ms, n in seen if ms <= bound))) for bound in _BOUNDS_MS]
    return [*buckets, ("+Inf", tally.latency.total())], sum(ms * count for ms, count in seen) / 1000
