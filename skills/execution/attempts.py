"""Running an executor, and again where that is both safe and of use."""

import logging
import random
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module

from skills.calls.models import Call, Status
from skills.core import content, jsontext
from skills.execution import schemas
from skills.executors.base import Failure, Job, Outcome

logger = logging.getLogger(__name__)

_FIRST_BACKOFF_SECONDS = 0.2
_LONGEST_BACKOFF_SECONDS = 5


def run(job: Job, call: Call, may_repeat: Callable[[], bool]) -> Outcome:
    """`may_repeat` says whether what has been sent can be sent again. A failure tells of all attempts."""
    # A workflow's steps have had their own retries.
    retries = 0 if job.version.executor["type"] == "workflow" else job.version.rules.retries
    sent = False
    for number in range(retries + 1):
        call.attempts += 1
        try:
            return _once(job)
        except Failure as failure:
            sent = failure.sent = failure.sent or sent
            backoff = min(_FIRST_BACKOFF_SECONDS * 2**number, _LONGEST_BACKOFF_SECONDS) * random.uniform(
                0.75, 1.25
            )
            wait = max(backoff, failure.retry_after or 0)
            is_passing = failure.kind == "environment" and failure.recoverable
            if number == retries or not is_passing or wait >= job.seconds_left or (sent and not may_repeat()):
                raise
            job.notes.log.append(
                f"Attempt {call.attempts} failed, retried after {wait:.1f} s: {failure.message}"
            )
            time.sleep(wait)
    raise AssertionError


def _once(job: Job) -> Outcome:
    try:
        returned = import_module(f"skills.executors.{job.version.executor['type']}").run(job)
        outcome = returned if isinstance(returned, Outcome) else Outcome(Status.SUCCESS, returned)
        result = jsontext.tidy(outcome.result, lenient=True)
        status = outcome.status
        if status == Status.SUCCESS and _is_empty(result):
            status = Status.NO_DATA
        if status == Status.SUCCESS:
            schemas.check_result(job.version, content.structured(result))
        return replace(outcome, status=status, result=result)
    except Failure:
        raise
    except Exception as error:
        detail = job.redactor.text(traceback.format_exc())
        logger.error("Call %s broke its executor:\n%s", job.call_id, detail)
        message = "The gateway could not run this skill, or not read its result."
        raise Failure("INTERNAL_ERROR", message, recoverable=False, detail=detail) from error


def _is_empty(result: object) -> bool:
    """Zero and false are answers."""
    return not result.strip() if isinstance(result, str) else result in (None, [], {})
