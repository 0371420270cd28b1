"""Adding ended calls to the rollups, each exactly once.

A call is marked as counted in the transaction that counts it. So a late commit or a late import
is not missed, and a rollup stays right after the calls behind it have been deleted.
"""

import hashlib
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from analytics.models import Rollup, Turn
from analytics.rollups import store
from analytics.rollups.tally import Tally
from skills.calls.models import REPORTED, Call, Source, Status
from skills.core.rows import tick
from skills.registry.models import Skill
from skills.rollout.models import Rollout
from skills.routing.ranking import terms

BATCH = 2000
# How many calls of its sessions a batch is compared with, each way in time. A session may never end.
_NEARBY = 5000
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
Scope = Rollup.Scope
_INDEX = re.compile(r"\[[0-9]+\]")
_PLACE = ("pk", "at", "skill_id", "skill_name", "version_id", "caller_id", "rollout_id", "domain", "source")
_OUTCOME = ("status", "latency_ms", "error_class", "error_code", "errors", "repairs", "attempts")


def uncounted() -> QuerySet[Call]:
    return Call.objects.filter(counted=False).exclude(status=Status.PENDING).order_by("at")


def catch_up(max_batches: int | None = None) -> None:
    """Count what has ended. Pages pass a limit: they want fresh figures, but not a backlog's wait."""
    batches = 0
    while batches != max_batches and uncounted().exists():
        batches += 1
        with transaction.atomic():
            Turn.objects.update(taken_at=timezone.now())
            calls = _rows(uncounted(), *_OUTCOME, "session", "query", limit=BATCH)
            tick(Call, "counted", [call.pk for call in calls])
            fresh = _outside_playground(calls)
            store.add(_tally(fresh, _hesitations(fresh)))
        if len(calls) < BATCH:
            return
        _let_others_write()


def adopt(live_since: datetime = EPOCH) -> None:
    """Give skills the calls that were reported under their names before they were registered."""
    skills = Skill.objects.filter(went_live_at__gte=live_since).values_list("pk", "name", "alias")
    owners = {label: (pk, name) for pk, name, alias in skills for label in (name, alias)}
    orphans = Call.objects.filter(skill=None, source__in=REPORTED).order_by()
    for label in owners.keys() & set(
        orphans.values_list("skill_name", flat=True).distinct() if owners else ()
    ):
        while _adopt(orphans.filter(skill_name=label), *owners[label]):
            _let_others_write()


def _adopt(orphans: QuerySet[Call], skill_id: int, name: str) -> int:
    with transaction.atomic():
        Turn.objects.update(taken_at=timezone.now())
        batch = Call.objects.filter(pk__in=list(orphans.values_list("pk", flat=True)[:BATCH]))
        adopted = batch.update(skill=skill_id, skill_name=name)
        calls = _rows(batch.filter(counted=True), *_OUTCOME, "hesitated")
        cells = _tally(calls, [call for call in calls if call.hesitated])
        # The other scopes have them already.
        store.add({cell: tally for cell, tally in cells.items() if cell[0] in (Scope.SKILL, Scope.DOMAIN)})
    return adopted


def _let_others_write() -> None:
    """SQLite's waiting writers look every 100 ms. Without this pause, a backlog would shut calls out."""
    time.sleep(0.11 * (connection.vendor == "sqlite" and not connection.in_atomic_block))


@lru_cache(maxsize=4096)
def domain_key(domain: str) -> int:
    return int.from_bytes(hashlib.sha256(domain.encode()).digest()[:7])


def _rows(calls: QuerySet[Call], *columns: str, limit: int | None = None) -> list[Any]:
    placed = calls.annotate(domain=Coalesce("version__domain", "skill__head__domain"))
    return list(placed.values_list(*_PLACE, *columns, named=True)[:limit])


def _outside_playground(calls: list[Any]) -> list[Any]:
    return [call for call in calls if call.source != Source.PLAYGROUND]


def _tally(calls: list[Any], hesitant: list[Any]) -> dict[store.Cell, Tally]:
    rollouts = Rollout.objects.filter(pk__in={call.rollout_id for call in (*calls, *hesitant)})
    candidates = dict(rollouts.values_list("pk", "candidate_id"))
    cells: dict[store.Cell, Tally] = defaultdict(Tally)
    for call in calls:
        own, named = _details(call, ""), _details(call, f"{call.skill_name} › ")
        for cell in _cells(call, candidates):
            is_of_one_skill = cell[0] not in (Scope.ALL, Scope.DOMAIN, Scope.CALLER)
            cells[cell].add_call(call.at, call.status, call.latency_ms, own if is_of_one_skill else named)
    for call in hesitant:
        for cell in _cells(call, candidates):
            cells[cell].details["hesitated"] += 1
    return cells


def _details(call: Any, prefix: str) -> list[str]:
    found = ["retried"] * (call.attempts > 1) + ["repaired"] * bool(call.repairs)
    if call.status in (Status.FAILED, Status.PARTIAL):
        found += [
            f"{kind}:{name}"
            for kind, name in (("class", call.error_class), ("error", call.error_code))
            if name
        ]
    for kind, entries in (("invalid", call.errors), ("repair", call.repairs)):
        found += {f"{kind}:{prefix}{_INDEX.sub('[]', entry['field'])[:64]}" for entry in entries[:20]}
    return found


def _hesitations(calls: list[Any]) -> list[Any]:
    """Newly found calls after which the session tried another skill for the same request.

    The calls around these are read too, so the order in which they arrive makes no difference.
    """
    if not (calls := [call for call in calls if call.session and call.query]):
        return []
    asked = (
        Call.objects.filter(session__in={call.session for call in calls})
        .exclude(query="")
        .exclude(source=Source.PLAYGROUND)
    )
    last, columns = max(call.at for call in calls), ("session", "query", "counted", "hesitated")
    after = _rows(asked.filter(at__gt=last).order_by("at", "pk"), *columns, limit=_NEARBY)
    until = _rows(asked.filter(at__lte=last).order_by("-at", "-pk"), *columns, limit=_NEARBY)
    later: dict[tuple, set[str]] = defaultdict(set)
    found = []
    for call in (*reversed(after), *until):
        skills = later[call.caller_id, call.session, terms.folded(call.query)]
        if skills - {call.skill_name} and call.counted and not call.hesitated:
            found.append(call)
        skills.add(call.skill_name)
    Call.objects.filter(pk__in=[call.pk for call in found]).update(hesitated=True)
    return found


def _cells(call: Any, candidates: dict[int, int]) -> Iterator[store.Cell]:
    minute = call.at.astimezone(UTC).replace(second=0, microsecond=0)
    hour = minute.replace(minute=0)
    starts = [("hour", hour), ("day", hour.replace(hour=0)), ("ever", EPOCH)]
    keys = {"all": 0, "caller": call.caller_id, "skill": call.skill_id, "version": call.version_id}
    if call.domain is not None:
        keys["domain"] = domain_key(call.domain)
    yield from ((scope, key, *start) for scope, key in keys.items() if key is not None for start in starts)
    if call.rollout_id:
        side = "candidate" if candidates[call.rollout_id] == call.version_id else "stable"
        yield from ((side, call.rollout_id, *start) for start in (*starts, ("minute", minute)))
