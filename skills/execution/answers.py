"""The envelope that a caller gets for a call."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from skills.calls.models import Call, Status, WorkingCopy
from skills.core import rows, sealing

NOT_AVAILABLE = "NOT_AVAILABLE"
WITH_RESULT = (Status.SUCCESS, Status.NO_DATA, Status.PARTIAL)
_REFUSAL_STATUS = {
    "TRIAL_REFUSED": 403,
    NOT_AVAILABLE: 404,
    **dict.fromkeys(
        (
            "EXTERNAL_SKILL",
            "IDEMPOTENCY_CONFLICT",
            "TOO_DEEP",
            "CYCLE",
            "TRUNCATED_ARGUMENTS",
            "DRAFT_CHANGED",
        ),
        409,
    ),
    **dict.fromkeys(("RATE_LIMITED", "CONCURRENCY_LIMITED", "QUEUE_FULL"), 429),
    **dict.fromkeys(("CIRCUIT_OPEN", "EXPIRED"), 503),
}
_ASK_USER = (
    "This skill has failed twice in a row in this conversation. "
    "Do not call it again now: tell the user what went wrong, and ask the user how to go on."
)


@dataclass(frozen=True)
class Answer:
    body: dict[str, Any]
    http_status: int


def answer(call: Call, result: Any = None, retry_after: float | None = None, **extras: Any) -> Answer:
    status = call.public_status
    body: dict[str, Any] = {
        "call_id": str(call.pk),
        "skill": call.skill_name,
        "version": call.version.label if call.version else None,
        "status": status,
    }
    if status == Status.INVALID_PARAMS:
        body["errors"] = call.errors
    elif status in WITH_RESULT:
        body["result"] = result
    if call.error_code and not call.fallback_status:
        body |= {
            "error_code": call.error_code,
            "error_class": call.error_class,
            "message": call.message,
            "recoverable": call.recoverable,
        }
        if retry_after is not None:
            body["retry_after"] = max(1, math.ceil(retry_after))
    body["repairs"] = call.repairs
    if call.attempts:
        body["attempts"] = call.attempts
    if recovery := _recovery(call):
        body["recovery"] = recovery
    if _is_second_failure(call):
        body |= {"ask_user": True, "hint": _ASK_USER}
    if call.status == Status.REFUSED and not call.fallback_status:
        return Answer(body | extras, _REFUSAL_STATUS[call.error_code])
    return Answer(body | extras, {"pending": 202, "invalid_params": 422}.get(status, 200))


def _recovery(call: Call) -> str:
    if call.fallback_status:
        return "fallback"
    if call.status == Status.PARTIAL and call.error_code:
        return "partial_result"
    return "retry" if call.status in WITH_RESULT and call.attempts > 1 else ""


def _is_second_failure(call: Call) -> bool:
    if not call.session or call.parent_id or call.public_status in (*WITH_RESULT, Status.PENDING):
        return False
    # By name, so that a hidden skill and one that does not exist get the same answers.
    same = Call.objects.filter(session=call.session, caller=call.caller_id, skill_name=call.skill_name)
    earlier = same.filter(parent=None, at__lte=call.at).exclude(pk=call.pk).exclude(status=Status.PENDING)
    previous = earlier.only("status", "fallback_status").first()
    return previous is not None and previous.public_status not in WITH_RESULT


def stored(call_id: UUID | str) -> Answer | None:
    """The complete answer of a call that has ended, for as long as its working copy is kept."""
    return all_stored([str(call_id)])[0]


def all_stored(call_ids: Sequence[str]) -> list[Answer | None]:
    kept = {str(pk): sealed for pk, sealed in rows.values(WorkingCopy, ("pk", "answer"), call_ids)}
    return [unsealed(kept.get(pk, "")) for pk in call_ids]


def unsealed(sealed: str) -> Answer | None:
    return Answer(**sealing.unseal(sealed)) if sealed else None
