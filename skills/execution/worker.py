"""A worker's way into calls: find them, check access again, and claim them."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from django.db import OperationalError
from django.utils import timezone

from skills.access import policy, principals
from skills.access.generation import TOKEN, Snapshot, snapshot_at
from skills.access.models import Principal
from skills.calls.models import Call, Status, WorkingCopy
from skills.core import rows, sealing
from skills.core.turns import writing
from skills.execution import breaker, records, schemas, trials
from skills.execution.running import Run, claim
from skills.executors.base import Failure
from skills.registry.models import Version
from skills.rollout import serving

logger = logging.getLogger(__name__)

Execution = Callable[[], records.Closing]


def take(call_ids: Sequence[str]) -> dict[str, Execution]:
    """For each of these calls that is now ours, the function that runs it or turns it down."""
    taken: dict[str, Execution] = {}
    runs: dict[Run, bool] = {}
    for work, cached, is_troubled in _queued(call_ids):
        try:
            checked = _check(work, cached)
        except OperationalError:
            raise
        except Exception:
            # Such as arguments sealed with a lost key. The sweep ends this call, and the others go on.
            logger.exception("Call %s cannot be started", work.pk, extra={"facts": {"call_id": work.pk}})
            continue
        if isinstance(checked, Run):
            runs[checked] = is_troubled
        else:
            taken[str(work.pk)] = partial(records.closing, work, checked)
    for ours in claim(list(runs)):
        taken[str(ours.work.pk)] = partial(ours.execute, is_troubled=runs[ours])
    return taken


def _queued(call_ids: Sequence[str]) -> Iterator[tuple[WorkingCopy, Snapshot, bool]]:
    """Each call that still waits, the state of things now, and whether its skill has a breaker to ask."""
    test, keys = rows.among(WorkingCopy, call_ids)
    # Of its skill, since the call may yet be diverted to another version.
    troubled = f"SELECT skill_id FROM skills_version WHERE id IN ({breaker.TROUBLED})"
    query = (
        f"SELECT {rows.columns(WorkingCopy).qualified}, {rows.columns(Call).qualified}, "
        f"({TOKEN}), skill_id IN ({troubled}) "
        f"FROM skills_workingcopy JOIN skills_call ON id = call_id WHERE {test}"
    )
    for row in map(iter, rows.select(query, keys)):
        work = rows.instance(WorkingCopy, row)
        work.call, (token, is_troubled) = rows.instance(Call, row), row
        if work.stage == WorkingCopy.Stage.QUEUED:
            yield work, snapshot_at(token), bool(is_troubled)


def _check(work: WorkingCopy, cached: Snapshot) -> Run | records.Ending:
    call = work.call
    caller = principals.current(call.caller_id, cached)
    if trials.is_trial(work):
        return _try(work, caller, cached)
    version = call.version = serving.version(call.version_id or 0, cached)

    # The call may have waited in the queue while its grant was removed or its skill disabled.
    reach, offer = policy.reach(caller, cached), serving.find(version.skill.name, cached)
    obstacle = offer.obstacle(reach) if offer else "unknown"
    if offer and offer.rollout and offer.rollout.candidate_id == version.pk and not obstacle:
        version = _diverted(work, version, offer.skill.live) or version
    running = Run(work, caller)
    if obstacle or not reach.covers(version):
        refusal = records.not_available(call.skill_name, obstacle or "not_granted")
        records.mark(call, Status.REFUSED, refusal)
        running.ending.detail = refusal.detail
        return running.ending
    return running


def _diverted(work: WorkingCopy, candidate: Version, stable: Version | None) -> Version | None:
    """The stable version, for a call whose candidate's breaker opened while it was queued."""
    until = breaker.open_until(candidate)
    if stable is None or until is None or until <= timezone.now() or stable.executor["type"] == "external":
        return None
    if work.claim or schemas.of_arguments(stable).problems(sealing.unseal(work.arguments)):
        return None
    # Only while it is queued: a second copy of the message may have started it.
    with writing():
        queued = Call.objects.filter(pk=work.pk, work__stage=WorkingCopy.Stage.QUEUED)
        queued.update(version=stable, rollout=None, share=None)
    work.call.version = stable
    return stable


def _try(work: WorkingCopy, caller: Principal, cached: Snapshot) -> Run | records.Ending:
    call = work.call
    version = call.version = trials.find(call.version_id, cached)
    try:
        if version is None or trials.mark(version) != work.request_digest:
            raise trials.changed()
        trial = trials.admit(caller, version, cached)
    except Failure as refusal:
        records.mark(call, Status.REFUSED, refusal)
        # Without the arguments: only the definition that they were sent to says which of them to mask.
        return records.Ending(None, detail=refusal.detail)
    call.version = trial.version
    return Run(work, caller, trial=trial)
