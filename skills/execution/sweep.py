"""Ending every accepted call, although messages get lost and workers die."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from cryptography.fernet import InvalidToken
from django.utils import timezone

from skills.access.models import Effect
from skills.calls import lookup
from skills.calls.models import Status, WorkingCopy
from skills.core import sealing
from skills.execution import records, schemas, trials
from skills.execution.intake import REPUBLISH_AFTER
from skills.executors import scratch
from skills.executors.base import Failure

MAX_QUEUE_TIME = timedelta(hours=1)
MAX_INNER_WAIT = timedelta(seconds=30)
# A call that kills its worker must not do so for ever.
MAX_CLAIMS = 3
_BATCH = 500
Stage = WorkingCopy.Stage


def sweep(enqueue: Callable[[str], None], announce: Callable[[str], None]) -> None:
    now = timezone.now()
    overdue = WorkingCopy.objects.filter(due__lte=now).select_related("call__version").order_by("due")
    for work in overdue.filter(stage__in=(Stage.QUEUED, Stage.RUNNING))[:_BATCH]:
        call = work.call
        if work.stage == Stage.RUNNING and not _repeatable(work):
            message = "The worker stopped during the call. Check whether it took effect before repeating it."
            records.mark(call, Status.FAILED, Failure("OUTCOME_UNKNOWN", message, recoverable=False))
            call.attempts = work.claim
            scratch.erase(str(call.pk))
        # A call inside another is never in the queue: its parent's worker died before it could start.
        elif work.stage == Stage.QUEUED and now - call.at > (
            MAX_INNER_WAIT if call.parent_id else MAX_QUEUE_TIME
        ):
            records.mark(call, Status.REFUSED, Failure("EXPIRED", "No worker took the call in time."))
        elif call.parent_id:
            continue
        else:
            unchanged = WorkingCopy.objects.filter(pk=work.pk, stage=work.stage, claim=work.claim)
            if unchanged.update(stage=Stage.QUEUED, due=now + REPUBLISH_AFTER):
                enqueue(str(work.pk))
            continue
        if records.finish(work, records.Ending(_arguments(work))):
            announce(str(work.pk))


def _repeatable(work: WorkingCopy) -> bool:
    call, version = work.call, work.call.version
    # A draft's word that it is safe to repeat has not been reviewed.
    if version is None or call.parent_id or trials.is_trial(work) or work.claim >= MAX_CLAIMS:
        return False
    # Whatever it says of itself, it may have called a write, at any depth.
    below = (inner.version for _depth, inner in lookup.tree(call)[1:] if inner.version)
    is_safe = version.rules.idempotent or version.effect == Effect.READ
    return is_safe and all(inner.effect == Effect.READ for inner in below)


def _arguments(work: WorkingCopy) -> Any:
    # One call that was sealed with a lost key must not stop the sweep of all the others.
    try:
        arguments = sealing.unseal(work.arguments)
    except InvalidToken:
        return None
    version = work.call.version
    # A draft that has changed no longer says which arguments to mask.
    if trials.is_trial(work) and (version is None or trials.mark(version) != work.request_digest):
        return None
    return schemas.redactor_for(version, arguments).value(arguments, schemas.of_arguments(version).shape)


def erase_working_copies() -> None:
    spent = WorkingCopy.objects.filter(stage=Stage.DONE, due__lte=timezone.now())
    # In batches, so that calls get the write lock in between.
    while WorkingCopy.objects.filter(pk__in=spent.values("pk")[:_BATCH]).delete()[0]:
        pass
