"""The envelope that a caller gets for a call."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from skills.calls.models import Call, Status, WorkingCopy
from skills.core import sealing

NOT_AVAILABLE = "NOT_AVAILABLE"
_REFUSAL_STATUS = {NOT_AVAILABLE: 404, "EXTERNAL_SKILL": 409, "IDEMPOTENCY_CONFLICT": 409, "EXPIRED": 503}


@dataclass(frozen=True)
class Answer:
    body: dict[str, Any]
    http_status: int


def answer(call: Call, result: Any = None) -> Answer:
    body: dict[str, Any] = {
        "call_id": str(call.pk),
        "skill": call.skill_name,
        "version": call.version.label if call.version else None,
        "status": call.public_status,
    }
    if call.status == Status.INVALID_PARAMS:
        body["errors"] = call.errors
    elif call.status in (Status.SUCCESS, Status.NO_DATA, Status.PARTIAL):
        body["result"] = result
    if call.error_code:
        body |= {
            "error_code": call.error_code,
            "error_class": call.error_class,
            "message": call.message,
            "recoverable": call.recoverable,
        }
    body["repairs"] = call.repairs
    if call.status == Status.REFUSED:
        return Answer(body, _REFUSAL_STATUS[call.error_code])
    return Answer(body, {Status.PENDING.value: 202, Status.INVALID_PARAMS.value: 422}.get(call.status, 200))


def stored(call_id: UUID | str) -> Answer | None:
    """The complete answer of a call that has ended, for as long as its working copy is kept."""
    for sealed in WorkingCopy.objects.filter(call__pk=call_id).values_list("answer", flat=True):
        return Answer(**sealing.unseal(sealed)) if sealed else None
    return None
