"""Running a skill's cases against one version, and keeping how it did."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.generation import governed_change
from skills.access.models import Effect, Principal
from skills.audit import log as audit
from skills.calls.models import SUCCEEDED, Call, Payload, Status
from skills.checks import cases
from skills.checks.models import Case, CaseResult, Verdict
from skills.core.errors import Conflict, Forbidden
from skills.core.turns import writing
from skills.execution import dispatch, intake
from skills.registry.models import Skill, Version
from skills.routing import catalogue, whatif
from skills.routing.meaning import vectors

OPEN = (Version.State.DRAFT, Version.State.PENDING)
_COPIED = ("request", "should_reach", "arguments", "expected_status", "expected_result", "created_by_id")
_OUTCOME = ("execution", "call_id", "status", "error_code")


def run(actor: Principal, version: Version, *, side_effects: bool = False) -> list[CaseResult]:
    """On request. Calls go on in the background, and `of` tells how they ended."""
    if not policy.may_try(actor, version.skill):
        raise Forbidden(_("Only the skill's authors and reviewers can run its cases."))
    planned = plan([version], budget=vectors.ALL, side_effects=side_effects)
    with governed_change():
        if not Version.objects.filter(pk=version.pk, digest=version.digest, state__in=OPEN).exists():
            raise Conflict(_("Cases run on a draft or a pending version. A decided one keeps its results."))
        keep([version], planned)
        facts = {"cases": len(planned), "side_effects": side_effects}
        audit.record(actor, "case.run", version, after=facts, skill_id=version.skill_id)
    start(actor, planned)
    return of(version)


def plan(versions: Sequence[Version], *, budget: int, side_effects: bool = False) -> list[CaseResult]:
    """Unsaved results, with the routing done. It embeds, so call it outside a transaction."""
    by_skill: dict[int, list[Case]] = {}
    for case in Case.objects.filter(skill__in={version.skill_id for version in versions}):
        by_skill.setdefault(case.skill_id, []).append(case)
    return [
        result
        for version in versions
        if version.skill_id in by_skill
        for result in _plan(version, by_skill[version.skill_id], budget, side_effects)
    ]


def keep(versions: Sequence[Version], planned: Sequence[CaseResult]) -> None:
    CaseResult.objects.filter(version__in=[version.pk for version in versions]).delete()
    remaining = set(
        Case.objects.filter(pk__in={r.case_id or 0 for r in planned}).values_list("pk", flat=True)
    )
    for result in planned:
        result.case_id = result.case_id if result.case_id in remaining else None
    CaseResult.objects.bulk_create(planned, batch_size=500)


def start(actor: Principal, kept: Sequence[CaseResult]) -> None:
    """Hand the calls to the workers, as playground calls: they are counted apart."""
    for result in kept:
        if result.execution == Verdict.RUNNING and not result.call_id:
            version = result.version
            request = intake.Request(
                version.skill.name, result.arguments, trial=version.pk, trial_digest=result.digest
            )
            ticket = intake.accept(actor, request)
            call_id = ticket.answer.body["call_id"]
            with writing():
                CaseResult.objects.filter(pk=result.pk).update(call_id=call_id)
            if ticket.work:
                dispatch.send(call_id)


def of(version: Version) -> list[CaseResult]:
    results = list(version.case_results.filter(digest=version.digest))
    for result in results:
        if result.execution == Verdict.RUNNING and result.call_id:
            _settle(result)
    return results


def has_side_effects(version: Version) -> bool:
    """A draft's own word is not enough: nobody has reviewed its `effect` yet."""
    if version.effect != Effect.READ:
        return True
    writers = Version.objects.filter(state=Version.State.APPROVED).exclude(effect=Effect.READ)
    own = _target(version.executor, version.skill.name)
    return any(_target(*writer) == own for writer in writers.values_list("executor", "skill__name"))


def _target(executor: dict[str, Any], name: str) -> Any:
    if executor["type"] == "mcp":
        return executor.get("url") or executor["command"], executor.get("tool", name)
    if executor["type"] == "http":
        return executor.get("method", "POST").upper(), executor.get("url")
    return executor.get("package") or executor


def _plan(version: Version, own: list[Case], budget: int, side_effects: bool) -> list[CaseResult]:
    change = whatif.Change(catalogue.document(version), budget=budget)
    replays, _waiting = change.replay(list({case.request for case in own}))
    first = {replay.request: replay.after for replay in replays}
    names = dict(Skill.objects.filter(pk__in={pk or 0 for pk in first.values()}).values_list("pk", "name"))
    execution = Verdict.RUNNING
    if version.executor["type"] == "external":
        execution = Verdict.NOT_RUN
    elif not side_effects and any(case.arguments is not None for case in own) and has_side_effects(version):
        execution = Verdict.ON_REQUEST
    earlier = {
        result.case_id: result
        for result in of(version)
        if result.call_id and result.execution != Verdict.NOT_RUN
    }
    planned = []
    for case in own:
        result = CaseResult(version=version, case_id=case.pk, digest=version.digest, routing=Verdict.NOT_RUN)
        _copy(case, result, _COPIED)
        if case.request in first:
            winner = first[case.request]
            result.routing = Verdict.PASSED if cases.holds(case, case.skill_id, winner) else Verdict.FAILED
            result.reached = names.get(winner or 0, "")
        if case.arguments is not None:
            result.execution = execution
            # What someone asked to run once still stands, while the version is unchanged.
            if execution == Verdict.ON_REQUEST and case.pk in earlier:
                _copy(earlier[case.pk], result, _OUTCOME)
        planned.append(result)
    return planned


def _copy(source: object, target: object, names: Sequence[str]) -> None:
    for name in names:
        setattr(target, name, getattr(source, name))


def _settle(result: CaseResult) -> None:
    call = Call.objects.filter(pk=result.call_id).first() if result.call_id else None
    if call and call.status == Status.PENDING:
        return
    if call:
        result.status, result.error_code = call.status, call.error_code
    if call is None or call.status == Status.REFUSED:
        result.execution = Verdict.NOT_RUN
    else:
        answer = Payload.objects.filter(call=call).values_list("result", flat=True).first()
        as_expected = call.status in ((result.expected_status,) if result.expected_status else SUCCEEDED)
        fits = result.expected_result is None or contains(answer, result.expected_result)
        result.execution = Verdict.PASSED if as_expected and fits else Verdict.FAILED
    with writing():
        CaseResult.objects.filter(pk=result.pk).update(**{name: getattr(result, name) for name in _OUTCOME})


def contains(actual: Any, expected: Any) -> bool:
    """An object may have more keys, and a list more items. All else must be equal."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(
            key in actual and contains(actual[key], value) for key, value in expected.items()
        )
    if isinstance(expected, list):
        return isinstance(actual, list) and all(any(contains(a, item) for a in actual) for item in expected)
    return actual == expected and isinstance(actual, bool) == isinstance(expected, bool)
