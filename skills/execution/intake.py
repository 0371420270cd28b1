"""The first half of a call: authorise, replay, choose a version, validate, record."""

from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from typing import Any

from django.db import IntegrityError
from django.utils import timezone

from skills.access import policy
from skills.access.generation import snapshot
from skills.access.models import Principal
from skills.calls.models import Call, Source, Status, WorkingCopy
from skills.core import jsontext, sealing
from skills.core.errors import Invalid
from skills.core.validation import Checker
from skills.execution import records
from skills.execution.answers import Answer, answer, stored
from skills.execution.turns import writing
from skills.executors.base import Failure
from skills.registry.models import Version
from skills.rollout import serving

MAX_QUERY = 4000
REPUBLISH_AFTER = timedelta(seconds=10)


@dataclass(frozen=True)
class Request:
    skill: str
    arguments: Any = None
    session: str = ""
    query: str = ""
    route_id: str = ""
    idempotency_key: str = ""
    source: str = Source.REST


@dataclass(frozen=True)
class Ticket:
    """A final answer, or a `pending` one. `is_new` means that the surface must now enqueue the call."""

    answer: Answer
    is_new: bool = False
    timeout_seconds: float = 0


def accept(actor: Principal, request: Request) -> Ticket:
    cached = snapshot()
    reach = policy.reach(actor, cached)
    offer = serving.find(request.skill, cached)
    call = Call(
        skill=offer.skill if offer else None,
        skill_name=jsontext.storable(request.skill, 128),
        caller=actor,
        source=request.source,
        session=request.session,
        query=jsontext.storable(request.query, MAX_QUERY),
        route_id=request.route_id,
    )
    obstacle = offer.obstacle(reach) if offer else "unknown"
    if offer is None or obstacle:
        return _refuse(call, request, records.not_available(call.skill_name, obstacle))
    call.skill_name = offer.skill.name
    version, call.rollout = offer.choose(actor, reach, request.session)
    call.version = version

    work = WorkingCopy(call=call, due=timezone.now() + REPUBLISH_AFTER)
    if request.idempotency_key:
        work.replay_key = jsontext.digest([actor.pk, request.idempotency_key])
        work.request_digest = jsontext.digest([offer.skill.pk, _as_sent(request.arguments)])
        if replayed := _replay(call, work, request):
            return replayed
    if version.executor["type"] == "external":
        message = "This skill runs in the agent, not in the gateway."
        return _refuse(call, request, Failure("EXTERNAL_SKILL", message, kind="parameter", recoverable=False))
    try:
        work.arguments = sealing.seal(_valid_arguments(version, request.arguments))
    except Invalid as invalid:
        call.errors = invalid.problems
        failure = Failure("INVALID_PARAMS", str(invalid), kind="parameter")
        return Ticket(records.turn_away(call, Status.INVALID_PARAMS, failure, _as_sent(request.arguments)))
    try:
        with writing():
            call.save(force_insert=True)
            work.save(force_insert=True)
    except IntegrityError:
        # The same key arrived twice at once, and the other request won.
        if work.replay_key and (replayed := _replay(call, work, request)):
            return replayed
        raise
    return Ticket(answer(call), is_new=True, timeout_seconds=version.rules.timeout_seconds)


def _refuse(call: Call, request: Request, failure: Failure) -> Ticket:
    return Ticket(records.turn_away(call, Status.REFUSED, failure, _as_sent(request.arguments)))


def _replay(call: Call, work: WorkingCopy, request: Request) -> Ticket | None:
    first = WorkingCopy.objects.filter(replay_key=work.replay_key).select_related("call__version").first()
    if first is None:
        return None
    if first.request_digest != work.request_digest:
        message = "This Idempotency-Key was used for another skill or other arguments."
        return _refuse(
            call, request, Failure("IDEMPOTENCY_CONFLICT", message, kind="parameter", recoverable=False)
        )
    assert first.call.version is not None
    return Ticket(
        stored(first.pk) or answer(first.call), timeout_seconds=first.call.version.rules.timeout_seconds
    )


def _parsed(arguments: Any) -> Any:
    if isinstance(arguments, str):
        return jsontext.loads(arguments) if arguments.strip() else {}
    return {} if arguments is None else arguments


def _as_sent(arguments: Any) -> Any:
    try:
        return _parsed(arguments)
    except ValueError:
        return arguments


def _valid_arguments(version: Version, arguments: Any) -> dict[str, Any]:
    try:
        parsed = _parsed(arguments)
    except ValueError as error:
        raise Invalid.at("arguments", str(error)) from None
    if problems := _checker(jsontext.dumps(version.parameters)).problems(parsed):
        raise Invalid(problems)
    return parsed


@lru_cache(maxsize=4096)
def _checker(schema: str) -> Checker:
    return Checker(jsontext.loads(schema), subject="arguments")
