"""Adding a rollout's ended calls to its evidence, each exactly once. All of it is in the database."""

from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.utils import timezone

from analytics.canary.evidence import Evidence, Observation, Unit
from analytics.models import Ledger, LedgerUnit, Turn
from skills.calls.models import REPORTED, SUCCEEDED, Call, Status
from skills.core import jsontext
from skills.core.rows import tick
from skills.rollout.models import ACTIVE, Rollout

BATCH = 2000
_COLUMNS = (
    "pk",
    "rollout_id",
    "version_id",
    "caller_id",
    "session",
    "share",
    "status",
    "latency_ms",
    "source",
)


def read(rollout: Rollout) -> Evidence:
    stored = Ledger.objects.filter(rollout=rollout).first()
    return Evidence(**stored.evidence) if stored else Evidence()


def catch_up() -> None:
    """Apart from the rollups, so that a large import of history cannot delay a rollback."""
    waiting = Call.objects.filter(share__isnull=False, weighed=False).exclude(status=Status.PENDING)
    while waiting.exists():
        with transaction.atomic():
            Turn.objects.update(taken_at=timezone.now())
            calls = list(waiting.order_by("at", "pk").values_list(*_COLUMNS, named=True)[:BATCH])
            for rollout in Rollout.objects.filter(
                pk__in={call.rollout_id for call in calls}, state__in=ACTIVE
            ):
                _add(rollout, [c for c in calls if c.rollout_id == rollout.pk and c.status != Status.REFUSED])
            tick(Call, "weighed", [call.pk for call in calls])
        if len(calls) < BATCH:
            return


def forget_ended() -> None:
    LedgerUnit.objects.exclude(rollout__state__in=ACTIVE).delete()


def _add(rollout: Rollout, calls: list[Any]) -> None:
    evidence = read(rollout)
    keys = [
        (name := rollout.unit(call.caller_id, call.session)) and jsontext.digest(name)[:32] for call in calls
    ]
    stored = LedgerUnit.objects.filter(rollout=rollout, key__in=set(keys))
    units = {key: Unit(**state) for key, state in stored.values_list("key", "state")}
    # A reporter may not follow our split, and a bet must not assume a smaller share than the true one.
    sides = {
        key or call.pk: call.version_id == rollout.candidate_id for key, call in zip(keys, calls, strict=True)
    }
    fresh = [side for key, side in sides.items() if key not in units]
    observed = (evidence.units[True] + sum(fresh)) / max(1, sum(evidence.units) + len(fresh))
    for key, call in zip(keys, calls, strict=True):
        is_candidate, share = call.version_id == rollout.candidate_id, call.share / 100
        unit = units.get(key) or Unit(is_candidate, share)
        if key:
            units[key] = unit
        if call.source in REPORTED:
            share = min(max(share, observed, 0.01), 1 if observed == 1 else 0.99)
        is_invalid, is_failed = call.status == Status.INVALID_PARAMS, call.status not in SUCCEEDED
        evidence.add(unit, Observation(is_candidate, share, is_invalid, is_failed, call.latency_ms))
    Ledger.objects.update_or_create(rollout=rollout, defaults={"evidence": asdict(evidence)})
    LedgerUnit.objects.bulk_create(
        [LedgerUnit(rollout=rollout, key=key, state=asdict(unit)) for key, unit in units.items()],
        update_conflicts=True,
        unique_fields=["rollout", "key"],
        update_fields=["state"],
    )
