"""Writing how a call ended. The record is committed before anyone is answered."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from skills.calls.models import Call, Payload, Status, WorkingCopy
from skills.core import jsontext, sealing
from skills.core.redaction import redact
from skills.execution.answers import NOT_AVAILABLE, Answer, answer
from skills.execution.turns import writing
from skills.executors.base import Failure

KEPT_FOR_POLLING = timedelta(hours=1)
KEPT_FOR_REPLAY = timedelta(hours=24)
MAX_LOGGED_CHARACTERS = 32_000
MAX_MESSAGE = 200

_OUTCOME = ("status", "error_class", "error_code", "message", "recoverable", "attempts", "latency_ms")
_OBSTACLES = {
    "unknown": "No skill has this name or alias.",
    "not_granted": "The caller has no grant that covers this skill.",
    "not_live": "The skill has no approved version.",
    "disabled": "The skill is disabled.",
    "archived": "The skill is archived.",
}


def not_available(name: str, obstacle: str) -> Failure:
    """The caller gets the same words for every obstacle. The cause is for the console."""
    message = f"No skill named {name} is available to you."
    return Failure(NOT_AVAILABLE, message, kind="parameter", recoverable=False, detail=_OBSTACLES[obstacle])


def mark(call: Call, status: Status, failure: Failure) -> None:
    call.status = status
    call.error_class = failure.kind
    call.error_code = jsontext.storable(failure.code, 64)
    call.message = jsontext.storable(failure.message, MAX_MESSAGE)
    call.recoverable = failure.recoverable


def turn_away(call: Call, status: Status, failure: Failure, arguments: Any) -> Answer:
    """Record a call that ends before it is queued."""
    mark(call, status, failure)
    with writing():
        call.save(force_insert=True)
        _payload(call, arguments, None, failure.detail).save(force_insert=True)
    return answer(call)


def finish(call: Call, work: WorkingCopy, arguments: Any, result: Any = None, detail: str = "") -> bool:
    """Record the end of a queued call, unless someone else has taken it over since `work` was read."""
    sealed = sealing.seal(vars(answer(call, result)))
    payload = _payload(call, arguments, result, detail)
    due = timezone.now() + (KEPT_FOR_REPLAY if work.replay_key else KEPT_FOR_POLLING)
    # A call that never ran does not use up its idempotency key.
    replay_key = None if call.status == Status.REFUSED else work.replay_key
    with writing():
        ours = WorkingCopy.objects.filter(pk=call.pk, stage=work.stage, claim=work.claim)
        if not ours.update(
            stage=WorkingCopy.Stage.DONE, due=due, answer=sealed, arguments="", replay_key=replay_key
        ):
            return False
        Call.objects.filter(pk=call.pk).update(**{name: getattr(call, name) for name in _OUTCOME})
        payload.save(force_insert=True)
    return True


def _payload(call: Call, arguments: Any, result: Any, detail: str) -> Payload:
    return Payload(
        call=call,
        arguments=_capped(redact(arguments)),
        result=_capped(redact(result)),
        detail=jsontext.storable(detail, MAX_LOGGED_CHARACTERS),
    )


def _capped(value: Any) -> Any:
    text = jsontext.dumps(value)
    return value if len(text) <= MAX_LOGGED_CHARACTERS else jsontext.storable(text, MAX_LOGGED_CHARACTERS)
