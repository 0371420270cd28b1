"""Ending every accepted call, although messages get lost and workers die."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from cryptography.fernet import InvalidToken
from django.utils import timezone

from skills.access.models import Effect
from skills.calls.models import Status, WorkingCopy
from skills.core import sealing
from skills.execution import records
from skills.execution.intake import REPUBLISH_AFTER
from skills.executors.base import Failure

MAX_QUEUE_TIME = timedelta(hours=1)
# A call that kills its worker must not do so for ever.
MAX_CLAIMS = 3
_BATCH = 500
Stage = WorkingCopy.Stage


def sweep(enqueue: Callable[[str], None], announce: Callable[[str], None]) -> None:
    now = timezone.now()
    overdue = WorkingCopy.objects.filter(due__lte=now).select_related("call__version").order_by("due")
    for work in overdue.filter(stage__in=(Stage.QUEUED, Stage.RUNNING))[:_BATCH]:
        call = work.call
        repeatable = (
            call.version is not None and call.version.effect == Effect.READ and work.claim < MAX_CLAIMS
        )
        if work.stage == Stage.RUNNING and not repeatable:
            message = "The worker stopped during the call. Check whether it took effect before repeating it."
            records.mark(call, Status.FAILED, Failure("OUTCOME_UNKNOWN", message, recoverable=False))
            call.attempts = work.claim
        elif work.stage == Stage.QUEUED and now - call.at > MAX_QUEUE_TIME:
            records.mark(call, Status.REFUSED, Failure("EXPIRED", "No worker took the call within an hour."))
        else:
            unchanged = WorkingCopy.objects.filter(pk=work.pk, stage=work.stage, claim=work.claim)
            if unchanged.update(stage=Stage.QUEUED, due=now + REPUBLISH_AFTER):
                enqueue(str(work.pk))
            continue
        if records.finish(call, work, _arguments(work)):
            announce(str(work.pk))


def _arguments(work: WorkingCopy) -> Any:
    # One call that was sealed with a lost key must not stop the sweep of all the others.
    try:
        return sealing.unseal(work.arguments)
    except InvalidToken:
        return None


def erase_working_copies() -> None:
    spent = WorkingCopy.objects.filter(stage=Stage.DONE, due__lte=timezone.now())
    # In batches, so that calls get the write lock in between.
    while WorkingCopy.objects.filter(pk__in=spent.values("pk")[:_BATCH]).delete()[0]:
        pass
