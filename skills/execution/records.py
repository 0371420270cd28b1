"""Writing how a call ended. The record is committed before anyone is answered."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.db import OperationalError
from django.utils import timezone

from skills.calls.models import Call, Payload, Status, WorkingCopy
from skills.core import commits, jsontext, sealing
from skills.execution import breaker, paging
from skills.execution.answers import NOT_AVAILABLE, Answer, answer
from skills.executors.base import Failure

logger = logging.getLogger(__name__)

KEPT_FOR_POLLING = timedelta(hours=1)
KEPT_FOR_REPLAY = timedelta(hours=24)
MAX_LOGGED_CHARACTERS = 32_000
MAX_MESSAGE = 200

_OUTCOME = (
    *("status", "fallback_status", "attempts", "latency_ms"),
    *("error_class", "error_code", "message", "recoverable"),
)
_OBSTACLES = {
    "unknown": "No skill has this name or alias.",
    "not_granted": "The caller has no grant that covers this skill.",
    "not_live": "The skill has no approved version.",
    "disabled": "The skill is disabled.",
    "archived": "The skill is archived.",
}


@dataclass
class Ending:
    """What a call leaves besides its row. All of it is already redacted."""

    arguments: Any
    result: Any = None
    detail: str = ""
    log: str = ""
    # More fields for the envelope.
    extras: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Closing:
    """The end of an accepted call, ready to be written."""

    work: WorkingCopy
    changes: dict[str, Any]
    payload: Payload
    answer: Answer
    verdict: breaker.Verdict | None


def not_available(name: str, obstacle: str) -> Failure:
    """The caller gets the same words for every obstacle. The cause is for the console."""
    message = f"No skill named {name} is available to you."
    return Failure(
        NOT_AVAILABLE, message, "parameter", recoverable=False, sent=False, detail=_OBSTACLES[obstacle]
    )


def mark(call: Call, status: Status, failure: Failure) -> None:
    call.status = status
    call.error_class = failure.kind
    call.error_code = jsontext.storable(failure.code, 64)
    call.message = jsontext.storable(failure.message, MAX_MESSAGE)
    call.recoverable = failure.recoverable


def turn_away(call: Call, status: Status, failure: Failure, arguments: Any) -> Answer:
    """Record a call that ends before it is queued."""
    mark(call, status, failure)
    payload = _payload(call, Ending(arguments, detail=failure.detail))
    commits.commit(commits.insert([call]), commits.insert([payload]))
    _log(call)
    return answer(call, retry_after=failure.retry_after)


def finish(work: WorkingCopy, ending: Ending) -> bool:
    return bool(finish_all([closing(work, ending)]))


def closing(work: WorkingCopy, ending: Ending, verdict: breaker.Verdict | None = None) -> Closing:
    call, result, extras, whole = work.call, ending.result, ending.extras, ""
    # The budget is for a model's context. A skill that calls another gets all of the result.
    if call.version and not call.parent_id:
        result, cuts = paging.first_page(result, call.version.rules.max_result_bytes)
        if cuts:
            extras, whole = extras | paging.notice(call.pk, cuts), sealing.seal(ending.result)
    reply = answer(call, result, **extras)
    closed = {
        "stage": WorkingCopy.Stage.DONE,
        "due": timezone.now() + (KEPT_FOR_REPLAY if work.replay_key else KEPT_FOR_POLLING),
        "arguments": "",
        "answer": "" if call.parent_id else sealing.seal(vars(reply)),
        "result": whole,
        # A call that never ran does not use up its idempotency key.
        "replay_key": None if call.status == Status.REFUSED and "fallback" not in extras else work.replay_key,
    }
    return Closing(work, closed, _payload(call, ending), reply, verdict)


def finish_all(closings: Sequence[Closing]) -> list[Closing]:
    """Record these, but for any whose call someone else has taken over since its `work` was read."""
    if not closings:
        return []
    works = [({"pk": c.work.pk, "stage": c.work.stage, "claim": c.work.claim}, c.changes) for c in closings]
    calls = [({"pk": c.work.pk}, {name: getattr(c.work.call, name) for name in _OUTCOME}) for c in closings]
    done, troubled = commits.commit_and_read(
        breaker.TROUBLED,
        commits.update(WorkingCopy, works),
        commits.update(Call, calls),
        commits.insert([each.payload for each in closings]),
    )
    written = [each for each in closings if each.work.pk in done]
    for each in written:
        _log(each.work.call)
    try:
        for caller_id in {each.work.call.caller_id for each in written if each.changes["result"]}:
            paging.note_cut(caller_id)
        breaker.settle([each.verdict for each in written if each.verdict], troubled)
    except OperationalError as error:
        # The calls are on record, so their callers must still be answered.
        logger.warning("The database failed before breakers had counted some calls: %s", error)
    return written


def _log(call: Call) -> None:
    if logger.isEnabledFor(logging.INFO):
        facts = {name: getattr(call, name) for name in ("source", "status", "error_code", "latency_ms")}
        facts |= {"call_id": call.pk, "skill": call.skill_name, "caller_id": call.caller_id}
        logger.info("Call %s ended: %s", call.pk, call.status, extra={"facts": facts})


def _payload(call: Call, ending: Ending) -> Payload:
    return Payload(
        call=call,
        arguments=_capped(ending.arguments),
        result=_capped(ending.result),
        detail=jsontext.storable(ending.detail, MAX_LOGGED_CHARACTERS),
        log=jsontext.storable(ending.log, MAX_LOGGED_CHARACTERS),
    )


def _capped(value: Any) -> Any:
    text = jsontext.dumps(value)
    return value if len(text) <= MAX_LOGGED_CHARACTERS else jsontext.storable(text, MAX_LOGGED_CHARACTERS)
