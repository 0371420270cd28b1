"""The second half of a call, on a worker: claim, check access again, execute, record."""

import logging
import time
import traceback
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import connection
from django.utils import timezone

from skills.access import policy
from skills.access.generation import Snapshot, snapshot
from skills.access.models import Principal
from skills.calls.models import Call, Status, WorkingCopy
from skills.core import sealing
from skills.execution import records
from skills.execution.turns import writing
from skills.executors import http
from skills.executors.base import Failure, Job
from skills.registry.models import Version
from skills.rollout import serving

logger = logging.getLogger(__name__)

EXECUTORS: dict[str, Callable[[Job], Any]] = {"http": http.run}
# Time to record the outcome after the deadline, before the sweep takes the worker for dead.
LEASE_GRACE_SECONDS = 20
Stage = WorkingCopy.Stage


def run(call_id: str) -> bool:
    """Execute a queued call. A message may come twice, so this is true only if the call ended here."""
    found = WorkingCopy.objects.filter(call__pk=call_id, stage=Stage.QUEUED).select_related("call")[:1]
    if not found:
        return False
    work, cached = found[0], snapshot()
    call, arguments = work.call, sealing.unseal(work.arguments)
    version = call.version = cached.get(
        ("version", call.version_id),
        lambda: Version.objects.select_related("skill").get(pk=call.version_id or 0),
    )
    if obstacle := _obstacle(call, version, cached):
        refusal = records.not_available(call.skill_name, obstacle)
        records.mark(call, Status.REFUSED, refusal)
        return records.finish(call, work, arguments, detail=refusal.detail)
    if not _claim(work, version.rules.timeout_seconds):
        return False
    # Hand a pooled connection back while the upstream works.
    if not connection.in_atomic_block:
        connection.close_if_unusable_or_obsolete()

    started = time.monotonic()
    result, detail = None, ""
    try:
        result = _execute(Job(call_id, version, arguments, started + version.rules.timeout_seconds))
        call.status = Status.SUCCESS
    except Failure as failure:
        records.mark(call, Status.FAILED, failure)
        detail = failure.detail
    call.attempts = work.claim
    call.latency_ms = round((time.monotonic() - started) * 1000, 2)
    return records.finish(call, work, arguments, result, detail)


def _obstacle(call: Call, version: Version, cached: Snapshot) -> str:
    """The call may have waited in the queue while its grant was removed or its skill disabled."""
    caller = cached.get(("principal", call.caller_id), lambda: Principal.objects.get(pk=call.caller_id))
    offer = serving.find(version.skill.name, cached)
    return offer.obstacle(policy.reach(caller, cached)) if offer else "unknown"


def _claim(work: WorkingCopy, timeout_seconds: float) -> bool:
    lease = timezone.now() + timedelta(seconds=timeout_seconds + LEASE_GRACE_SECONDS)
    queued = WorkingCopy.objects.filter(pk=work.pk, stage=Stage.QUEUED, claim=work.claim)
    work.stage, work.claim = Stage.RUNNING, work.claim + 1
    with writing():
        return bool(queued.update(stage=work.stage, claim=work.claim, due=lease))


def _execute(job: Job) -> Any:
    try:
        return EXECUTORS[job.version.executor["type"]](job)
    except Failure:
        raise
    except Exception as error:
        logger.exception("Call %s broke its executor", job.call_id)
        message = "The gateway could not run this skill."
        raise Failure("INTERNAL_ERROR", message, recoverable=False, detail=traceback.format_exc()) from error
