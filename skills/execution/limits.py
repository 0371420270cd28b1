"""Rate and concurrency limits. They live in the database, so all processes share them."""

import time

from django.conf import settings
from django.db import connection
from django.db.models import F, QuerySet, Value
from django.db.models.functions import Greatest

from skills.access.models import ApiKey
from skills.calls.models import Call, Status, WorkingCopy
from skills.executors.base import Failure
from skills.registry.models import Skill, Version

_MINUTE = 60


class _Queue:
    """How many calls wait, at most: the last count, and those that this process has added since."""

    length = 0
    counted_at = 0.0


def check_queue(calls: int) -> None:
    """It counts anew before it refuses, so a call that was never written costs no other its place."""
    if _Queue.length + calls > settings.MAX_QUEUE or time.monotonic() - _Queue.counted_at > 1:
        _Queue.length, _Queue.counted_at = queued().count(), time.monotonic()
    if _Queue.length + calls > settings.MAX_QUEUE:
        message = "The gateway has too many calls waiting. Nothing was sent: try again shortly."
        raise Failure("QUEUE_FULL", message, sent=False, retry_after=5)
    _Queue.length += calls


def queued() -> QuerySet[WorkingCopy]:
    return WorkingCopy.objects.filter(stage=WorkingCopy.Stage.QUEUED)


def take_slots(version: Version, calls: int) -> None:
    """Call this in the transaction that records the calls.

    The pending call is the slot. Every call ends, if need be by the sweep, so no slot can leak.
    """
    if not (limit := version.rules.concurrency_limit):
        return
    if connection.features.has_select_for_update:
        list(Skill.objects.filter(pk=version.skill_id).select_for_update(no_key=True).values_list("pk"))
    if Call.objects.filter(status=Status.PENDING, skill=version.skill_id).count() + calls > limit:
        message = f"This skill runs {limit} calls at a time, and is busy. Try again shortly."
        raise Failure("CONCURRENCY_LIMITED", message, sent=False, retry_after=1)


def spend(key: ApiKey | None, calls: int) -> None:
    """Each call is a debt of its share of a minute, and a key may owe one minute."""
    if key is None or not key.rate_limit:
        return
    now, cost = time.time(), _MINUTE / key.rate_limit
    # The margin keeps rounding from refusing the last call of a full burst.
    ceiling = now + _MINUTE - cost * (calls - 0.01)
    row = ApiKey.objects.filter(pk=key.pk)
    if calls > key.rate_limit or not row.filter(paid_until__lte=ceiling).update(
        paid_until=Greatest(F("paid_until"), Value(now)) + cost * calls
    ):
        wait = row.values_list("paid_until", flat=True).get() - ceiling
        message = f"This key may make {key.rate_limit} calls a minute. Wait, then try again."
        raise Failure("RATE_LIMITED", message, sent=False, retry_after=wait)
