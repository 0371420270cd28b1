"""The first half of a call: authorise, replay, choose a version, repair, validate, check limits, record."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple, TypeVar

from django.db import IntegrityError, OperationalError
from django.utils import timezone
from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.generation import Snapshot
from skills.access.models import ApiKey, Effect, Principal
from skills.calls import routes
from skills.calls.models import Call, Source, Status, WorkingCopy
from skills.core import jsontext, rows, sealing
from skills.core.errors import Invalid
from skills.core.redaction import Redactor
from skills.execution import admission, breaker, records, schemas, trials
from skills.execution.answers import Answer, answer, stored
from skills.execution.outlook import Outlook, outlook
from skills.executors.base import MAX_DEPTH, Failure
from skills.registry.models import Version
from skills.rollout import serving

T = TypeVar("T")

# A long request text is no reason to refuse a call: the log keeps its first MAX_QUERY characters.
TEXT_LIMITS = {"session": 256, "query": 100_000, "route_id": 64, "idempotency_key": 255}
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
    key: ApiKey | None = None
    trace: dict[str, str] = field(default_factory=dict)
    # For a call that another call makes: those above it, outermost first, and their secrets.
    ancestors: tuple[Call, ...] = ()
    redactor: Redactor | None = None
    step: str = ""
    version_id: int = 0
    # The version to try out, live or not, and the digest that it had when the runner last saw it.
    trial: int = 0
    trial_digest: str = ""


@dataclass(frozen=True)
class Ticket:
    """A final answer, or a `pending` one. With `work`, the call is new and must now be run."""

    answer: Answer
    timeout_seconds: float = 0
    work: WorkingCopy | None = field(default=None, repr=False)


def text_fault(name: str, value: Any) -> str:
    """Why this cannot be the text of that name in a request."""
    if not isinstance(value, str):
        return _("Must be a string.")
    if len(value) > TEXT_LIMITS[name]:
        return _("Must have at most %(rule)s characters.") % {"rule": TEXT_LIMITS[name]}
    return _("Remove the NUL character.") if "\x00" in value else ""


class Asked(NamedTuple):
    actor: Principal
    request: Request
    # Taken after the request arrived.
    now: Outlook


class _Checked(NamedTuple):
    """A call that only its write can still refuse."""

    entry: admission.Entry
    request: Request
    arguments: Any


def accept(actor: Principal, request: Request) -> Ticket:
    checked = _check(actor, request, outlook())
    return checked if isinstance(checked, Ticket) else _record(checked)


def accept_all(asked: Sequence[Asked]) -> list[Ticket | Exception]:
    """Calls under the same limits share a commit. The error of one is its own, and the others go on."""
    tickets: dict[int, Ticket | Exception] = {}
    groups: dict[Hashable, dict[int, _Checked]] = defaultdict(dict)
    try:
        for place, each in enumerate(asked):
            checked = _or_error(partial(_check, *each))
            if isinstance(checked, _Checked):
                groups[checked.entry.limits][place] = checked
            else:
                tickets[place] = checked
        for group in groups.values():
            is_written = len(group) > 1 and admission.write_together([c.entry for c in group.values()])
            for place, checked in group.items():
                tickets[place] = (
                    _pending(checked.entry) if is_written else _or_error(partial(_record, checked))
                )
    except OperationalError as error:
        return [tickets.get(place, error) for place in range(len(asked))]
    return [tickets[place] for place in range(len(asked))]


def _or_error(act: Callable[[], T]) -> T | Exception:
    """Only a database that is down concerns the other calls too."""
    try:
        return act()
    except OperationalError:
        raise
    except Exception as error:
        return error


def _check(actor: Principal, request: Request, now: Outlook) -> Ticket | _Checked:
    call = Call(
        skill_name=jsontext.storable(request.skill, 128),
        caller=actor,
        source=Source.PLAYGROUND if request.trial else request.source,
        session=request.session,
        route_id=request.route_id,
        parent=request.ancestors[-1] if request.ancestors else None,
        step=jsontext.storable(request.step, 64),
    )
    work = WorkingCopy(call=call, trace=request.trace, due=timezone.now() + REPUBLISH_AFTER)
    arguments = schemas.as_sent(request.arguments)
    try:
        version = (_authorise_trial if request.trial else _authorise)(call, request, now.cached)
        if route := routes.leading_to(call, request.query):
            call.route_id, request = str(route.pk), replace(request, query=request.query or route.query)
        if request.trial:
            work.request_digest = trials.mark(version)
        elif request.idempotency_key:
            work.replay_key = jsontext.digest([actor.pk, request.idempotency_key])
            work.request_digest = jsontext.digest([version.skill_id, arguments])
            if replayed := _replay(work):
                return replayed
        _check_runnable(version, request.ancestors)
        arguments, repairs = schemas.repaired(version, request.arguments)
        call.repairs += repairs
        if problems := schemas.of_arguments(version).problems(arguments):
            raise Invalid(problems)
        if request.query:
            _note_query(call, request, schemas.redactor_for(version, arguments))
        if version.pk in now.troubled:
            _check_breaker(call, version)
        work.arguments = sealing.seal(arguments)
        return _Checked(admission.Entry(work, version, request.key), request, arguments)
    except Invalid as invalid:
        call.errors = invalid.problems
        failure = Failure("INVALID_PARAMS", str(invalid), kind="parameter")
        return _turn_away(call, request, arguments, failure, Status.INVALID_PARAMS)
    except Failure as refusal:
        return _turn_away(call, request, arguments, refusal)


def _turn_away(
    call: Call, request: Request, arguments: Any, failure: Failure, status: Status = Status.REFUSED
) -> Ticket:
    known = call.version or (call.skill.live if call.skill else None)
    redactor = schemas.redactor_for(known, arguments, request.redactor)
    _note_query(call, request, redactor)
    shape = schemas.of_arguments(known).shape
    return Ticket(records.turn_away(call, status, failure, redactor.value(arguments, shape)))


def _note_query(call: Call, request: Request, redactor: Redactor) -> None:
    call.query = jsontext.storable(redactor.text(request.query), MAX_QUERY)


def _authorise(call: Call, request: Request, cached: Snapshot) -> Version:
    """Find the skill and choose the version, noting both on the call."""
    reach = policy.reach(call.caller, cached)
    offer, repairs = serving.find(request.skill, cached), []
    if offer is None and (meant := request.skill.strip().removeprefix("functions.").strip()) != request.skill:
        offer = serving.find(meant, cached)
        if offer and offer.skill.live and not offer.skill.live.rules.repair:
            offer = None
        repairs = [{"field": "skill", "kind": "name", "note": "Removed spaces or a prefix from the name."}]
    if offer is None:
        raise records.not_available(call.skill_name, "unknown")
    call.skill = offer.skill
    if obstacle := offer.obstacle(reach):
        raise records.not_available(call.skill_name, obstacle)
    if request.version_id:
        version = serving.version(request.version_id, cached)
        if not reach.covers(version):
            raise records.not_available(call.skill_name, "not_granted")
    else:
        version, call.rollout = offer.choose(call.caller, reach, request.session)
        call.share = call.rollout.percent if call.rollout else None
    call.skill_name, call.version, call.repairs = offer.skill.name, version, repairs
    return version


def _authorise_trial(call: Call, request: Request, cached: Snapshot) -> Version:
    version = trials.find(request.trial, cached) if policy.may(call.caller, policy.Action.READ) else None
    if version is None or request.skill not in (version.skill.name, version.skill.alias):
        raise records.not_available(call.skill_name, "unknown")
    call.skill, call.skill_name, call.version = version.skill, version.skill.name, version
    if request.trial_digest not in ("", version.digest):
        raise trials.changed()
    call.version = trials.admit(call.caller, version, cached).version
    return call.version


def _check_runnable(version: Version, ancestors: tuple[Call, ...]) -> None:
    is_guess = any(repair["kind"] == "truncated" for call in ancestors for repair in call.repairs)
    if version.executor["type"] == "external":
        code, message = "EXTERNAL_SKILL", "This skill runs in the agent, not in the gateway."
    elif any(ancestor.skill_id == version.skill_id for ancestor in ancestors):
        code, message = "CYCLE", "A skill cannot call itself, directly or through others."
    elif is_guess and version.effect != Effect.READ:
        code, message = "TRUNCATED_ARGUMENTS", "The first call's JSON was cut off, so nothing may be written."
    elif len(ancestors) > MAX_DEPTH:
        code, message = "TOO_DEEP", f"Skills may call each other {MAX_DEPTH} levels deep at most."
    else:
        return
    raise Failure(code, message, kind="parameter", recoverable=False, sent=False)


def _check_breaker(call: Call, version: Version) -> None:
    """With a fallback, or a stable version to turn to, an open breaker is for the worker to deal with."""
    if not version.rules.fallback and not (call.rollout and call.rollout.candidate_id == version.pk):
        breaker.check(version)


def _record(checked: _Checked) -> Ticket:
    work = checked.entry.work
    try:
        try:
            admission.write([checked.entry])
        except (IntegrityError, Failure):
            # The same key may have arrived twice at once, and the other request won.
            if work.replay_key and (replayed := _replay(work)):
                return replayed
            raise
    except Failure as refusal:
        return _turn_away(work.call, checked.request, checked.arguments, refusal)
    return _pending(checked.entry)


def _pending(entry: admission.Entry) -> Ticket:
    return Ticket(answer(entry.work.call), entry.version.rules.timeout_seconds, entry.work)


def _replay(work: WorkingCopy) -> Ticket | None:
    # Nearly every key is new, and this says so for a tenth of the ORM's cost.
    if not rows.select("SELECT 1 FROM skills_workingcopy WHERE replay_key = %s", [work.replay_key]):
        return None
    first = WorkingCopy.objects.filter(replay_key=work.replay_key).select_related("call__version").first()
    if first is None:
        return None
    if first.request_digest != work.request_digest:
        message = "This Idempotency-Key was used for another skill or other arguments."
        raise Failure("IDEMPOTENCY_CONFLICT", message, kind="parameter", recoverable=False, sent=False)
    assert first.call.version is not None
    return Ticket(stored(first.pk) or answer(first.call), first.call.version.rules.timeout_seconds)
