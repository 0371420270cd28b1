"""Erasing payloads, request texts and calls when their time is up. Rollups stay."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from skills.access import options
from skills.calls.models import Call, Payload, Route, SpentId
from skills.core.turns import writing

# Small, so that calls get the write lock in between.
_BATCH = 500


def run() -> None:
    kept, now = options.current(), timezone.now()
    payloads, requests, calls = (
        now - timedelta(days=days) for days in (kept.payload_days, kept.request_days, kept.call_days)
    )
    # A call that is not in the rollups yet keeps all that they read from it.
    counted = Call.objects.filter(counted=True)
    for ids in _batches(counted.filter(at__lt=calls)):
        with writing():
            reported = counted.filter(pk__in=ids).exclude(external_id="").values_list("caller", "external_id")
            spent = [SpentId(caller_id=caller, external_id=name) for caller, name in reported]
            SpentId.objects.bulk_create(spent, ignore_conflicts=True)
            counted.filter(pk__in=ids).only("pk").delete()
    for ids in _batches(Route.objects.filter(at__lt=max(requests, calls))):
        Route.objects.filter(pk__in=ids).delete()
    for ids in _batches(counted.filter(at__lt=requests).exclude(query="")):
        counted.filter(pk__in=ids).update(query="")
    for ids in _batches(Payload.objects.filter(call__at__lt=payloads)):
        Payload.objects.filter(pk__in=ids).delete()
    # An upstream's message may quote the payload.
    for ids in _batches(counted.filter(at__lt=payloads).exclude(message="")):
        counted.filter(pk__in=ids).update(message="")


def _batches(rows: QuerySet) -> Iterator[list[Any]]:
    while ids := list(rows.order_by().values_list("pk", flat=True)[: 100 * _BATCH]):
        yield from (ids[start : start + _BATCH] for start in range(0, len(ids), _BATCH))
