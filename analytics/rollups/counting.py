"""Adding ended calls to the rollups, each exactly once.

A call is marked as counted in the transaction that counts it. So a late commit or a late import
is not missed, and a rollup stays right after the calls behind it have been deleted.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from analytics.models import Rollup, Turn
from analytics.rollups.tally import COLUMNS, Tally
from skills.calls.models import Call, Source, Status
from skills.rollout.models import Rollout

BATCH = 1000
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
Scope, Grain = Rollup.Scope, Rollup.Grain
Cell = tuple[str, int, str, datetime]


def catch_up(max_batches: int | None = None) -> None:
    """Count what has ended. Pages pass a limit: they want fresh figures, but not a backlog's wait."""
    uncounted = Call.objects.filter(counted=False).exclude(status=Status.PENDING).order_by("at")
    columns = ("pk", "at", "status", "latency_ms", "source", "skill_id", "version_id", "rollout_id")
    batches = 0
    while batches != max_batches and uncounted.exists():
        batches += 1
        with transaction.atomic():
            Turn.objects.update(taken_at=timezone.now())
            calls = list(uncounted.values_list(*columns, named=True)[:BATCH])
            _merge(_tally(calls))
            Call.objects.filter(pk__in=[call.pk for call in calls]).update(counted=True)
        if len(calls) < BATCH:
            return


def _tally(calls: list[Any]) -> dict[Cell, Tally]:
    candidates = dict(
        Rollout.objects.filter(pk__in={c.rollout_id for c in calls}).values_list("pk", "candidate_id")
    )
    cells: dict[Cell, Tally] = defaultdict(Tally)
    for call in calls:
        if call.source == Source.PLAYGROUND:
            continue
        hour = call.at.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
        for scope, key in _scopes(call, candidates):
            starts = {Grain.HOUR: hour, Grain.DAY: hour.replace(hour=0), Grain.EVER: EPOCH}
            if scope in (Scope.STABLE, Scope.CANDIDATE):
                starts[Grain.MINUTE] = call.at.astimezone(UTC).replace(second=0, microsecond=0)
            for grain, start in starts.items():
                cells[scope.value, key, grain.value, start].add_call(call.at, call.status, call.latency_ms)
    return cells


def _scopes(call: Any, candidates: dict[int, int]) -> Iterator[tuple[Rollup.Scope, int]]:
    yield Scope.ALL, 0
    if call.skill_id:
        yield Scope.SKILL, call.skill_id
    if call.version_id:
        yield Scope.VERSION, call.version_id
    if call.rollout_id:
        yield (
            Scope.CANDIDATE if candidates[call.rollout_id] == call.version_id else Scope.STABLE,
            call.rollout_id,
        )


def _merge(cells: dict[Cell, Tally]) -> None:
    identity = ("scope", "key", "grain", "start")
    for scope, grain in {(cell[0], cell[2]) for cell in cells}:
        group = [cell for cell in cells if (cell[0], cell[2]) == (scope, grain)]
        rows = Rollup.objects.filter(
            scope=scope,
            grain=grain,
            key__in={cell[1] for cell in group},
            start__in={cell[3] for cell in group},
        )
        for row in rows.values(*identity, *COLUMNS):
            if tally := cells.get((scope, row["key"], grain, row["start"])):
                tally.add_row(row)
    Rollup.objects.bulk_create(
        [Rollup(**dict(zip(identity, cell, strict=True)), **tally.as_row()) for cell, tally in cells.items()],
        update_conflicts=True,
        unique_fields=identity,
        update_fields=COLUMNS,
    )
