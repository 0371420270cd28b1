"""A claimed call from start to end: breaker, attempts, fallback, partial result, redaction, record."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any

from django.utils import timezone

from skills.access import principals
from skills.access.models import Effect, Principal
from skills.calls.models import Call, Source, Status, WorkingCopy
from skills.core import commits, jsontext, sealing
from skills.core.redaction import Redactor
from skills.core.turns import release_connection, writing
from skills.execution import attempts, breaker, intake, records, schemas
from skills.execution.answers import WITH_RESULT, answer
from skills.execution.trials import Trial
from skills.executors.base import Failure, Job, Notes

# Time to record the outcome after the deadline, before the sweep takes the worker for dead.
LEASE_GRACE_SECONDS = 20
MAX_INNER_CALLS = 200
Stage = WorkingCopy.Stage


class Run:
    def __init__(
        self,
        work: WorkingCopy,
        caller: Principal,
        outer: "Run | None" = None,
        limit: float = math.inf,
        trial: Trial | None = None,
    ) -> None:
        """`limit` is when the calls above this one run out of time."""
        assert work.call.version is not None
        self.work, self.call, self.version = work, work.call, work.call.version
        self.caller, self.outer, self.limit = caller, outer, limit
        self.lineage: tuple[Call, ...] = (*(outer.lineage if outer else ()), self.call)
        self.arguments = sealing.unseal(work.arguments)
        self.redactor: Redactor = schemas.redactor_for(
            self.version, self.arguments, outer.redactor if outer else None
        )
        self.ending = records.Ending(
            self.redactor.value(self.arguments, schemas.of_arguments(self.version).shape)
        )
        self.trial = trial
        if trial and trial.confined:
            self.ending.extras["confined"] = True
        self.notes = Notes()
        # Whether a write has gone out through a skill that this one called.
        self.wrote_below = False
        # Whether such a write took effect, or may have, so that the caller must not call again.
        self.is_spent = False
        self._wrote = False
        self._inner_calls = 0

    def execute(self, *, is_troubled: bool = True) -> records.Closing:
        """Run the claimed call. `is_troubled` is false if its breaker is known to be closed."""
        verdict = None
        try:
            is_probe = is_troubled and breaker.admit(self.version)
        except Failure as refusal:
            self._recover(Status.REFUSED, refusal)
        else:
            if (failed := self._attempt()) is not None:
                verdict = breaker.Verdict(self.version, failed, is_probe)
        is_safe_again = self.call.status not in WITH_RESULT and self.call.recoverable
        if self.outer and (self.is_spent or (self._wrote and not is_safe_again)):
            self.outer.is_spent = True
        self.ending.log = self.redactor.text("\n".join(self.notes.log))
        return records.closing(self.work, self.ending, verdict)

    def _attempt(self) -> bool | None:
        """Whether the call counts against the breaker. None if it says nothing about the upstream."""
        started = time.monotonic()
        deadline = min(started + self.version.rules.timeout_seconds, self.limit)
        job = Job(
            call_id=str(self.call.pk),
            version=self.version,
            arguments=self.arguments,
            deadline=deadline,
            caller=self.caller,
            session=self.call.session,
            invoke=partial(self._invoke_counted, deadline),
            redactor=self.redactor,
            notes=self.notes,
            trace=self.work.trace,
            secrets_of=self.trial.secrets_of if self.trial else (),
            confined=bool(self.trial and self.trial.confined),
        )
        release_connection()
        try:
            outcome = attempts.run(job, self.call, self._may_repeat)
        except Failure as failure:
            self.call.latency_ms = _since(started)
            self._recover(Status.FAILED, failure)
            is_misconfigured = not failure.sent and not failure.recoverable
            # A skill below that is busy, or behind its own breaker, is no fault of this one.
            is_passed_up = failure.code in ("CONCURRENCY_LIMITED", "CIRCUIT_OPEN")
            if is_misconfigured or is_passed_up or (failure.code == "TIMEOUT" and deadline == self.limit):
                return None
            return failure.kind == "environment"
        if cause := outcome.cause:
            records.mark(self.call, Status.PARTIAL, replace(cause, message=self.redactor.text(cause.message)))
        self.call.status, self.call.latency_ms = outcome.status, _since(started)
        shape, result = schemas.result_shape(self.version), outcome.result
        self.ending.result = result if outcome.is_approved_text else self.redactor.value(result, shape)
        self._note_write()
        return False

    def _may_repeat(self) -> bool:
        return not self.wrote_below and (self.version.rules.idempotent or self.version.effect == Effect.READ)

    def _note_write(self) -> bool:
        wrote = self._wrote = self.wrote_below or self.version.effect != Effect.READ
        if wrote and self.outer:
            self.outer.wrote_below = True
        return wrote

    def _recover(self, status: Status, failure: Failure) -> None:
        wrote = (failure.sent or self.wrote_below) and self._note_write()
        message, rules = self.redactor.text(failure.message), self.version.rules
        if wrote and failure.uncertain and not rules.idempotent:
            warning = " It may have taken effect: check before repeating it."
            message = jsontext.storable(message, records.MAX_MESSAGE - len(warning)) + warning
            failure = replace(failure, recoverable=False)
        if self.is_spent:
            failure = replace(failure, recoverable=False, retry_after=None)
        records.mark(
            self.call, status, replace(failure, code=self.redactor.text(failure.code), message=message)
        )
        self.ending.detail = self.redactor.text(failure.detail)
        self.ending.extras["retry_after"] = failure.retry_after
        if rules.fallback and failure.kind == "environment" and not wrote and self._fall_back():
            return
        if rules.on_error == "return_partial_result" and self.notes.partial not in (None, [], {}):
            # One that is nested too deeply to keep leaves the plain failure.
            with suppress(ValueError):
                so_far = jsontext.tidy(self.notes.partial, lenient=True)
                self.ending.result = self.redactor.value(so_far, schemas.result_shape(self.version))
                self.call.status = Status.PARTIAL

    def _fall_back(self) -> bool:
        other = self._invoke(self.limit, self.version.rules.fallback, self.arguments, step="fallback")
        self.ending.extras["fallback"] = {
            **{name: other[name] for name in ("call_id", "skill", "version", "status")},
            "because": self.call.error_code,
        }
        if other["status"] in WITH_RESULT:
            self.call.fallback_status = other["status"]
            self.ending.result = self.redactor.value(other["result"], schemas.result_shape(self.version))
        elif self.is_spent:
            # Calling again would send the fallback's write a second time.
            self.call.recoverable = False
        return bool(self.call.fallback_status)

    def _invoke_counted(self, limit: float, skill: str, arguments: Any, **how: Any) -> dict[str, Any]:
        self._inner_calls += 1
        if self._inner_calls > MAX_INNER_CALLS:
            message = f"One call may make {MAX_INNER_CALLS} other calls at most."
            raise Failure("TOO_MANY_CALLS", message, kind="parameter", recoverable=False)
        return self._invoke(limit, skill, arguments, **how)

    def _invoke(
        self, limit: float, skill: str, arguments: Any, *, step: str = "", version_id: int = 0
    ) -> dict[str, Any]:
        """In this thread: a task that waited for other tasks could deadlock the pool."""
        request = intake.Request(
            jsontext.storable(skill, 256),
            arguments,
            session=self.call.session,
            source=Source.PLAYGROUND if self.call.source == Source.PLAYGROUND else Source.SKILL,
            trace=self.work.trace,
            ancestors=self.lineage,
            redactor=self.redactor,
            step=step,
            version_id=version_id,
        )
        try:
            caller = principals.current(self.caller.pk)
            ticket = intake.accept(caller, request)
            if ticket.work is None:
                return ticket.answer.body
            inner = Run(ticket.work, caller, self, limit)
            if claim([inner]) and (ended := records.finish_all([inner.execute()])):
                return ended[0].answer.body
            return answer(Call.objects.get(pk=ticket.work.pk)).body
        finally:
            release_connection()


def claim(runs: Sequence[Run]) -> list[Run]:
    """Those that are now ours. Another worker, or the sweep, has the others."""
    if not runs:
        return []
    done = commits.commit(commits.update(WorkingCopy, [_lease(run) for run in runs]))
    claimed = [run for run in runs if run.work.pk in done]
    for run in claimed:
        # Each earlier claim was an attempt whose worker died.
        run.call.attempts = run.work.claim
        run.work.stage, run.work.claim = Stage.RUNNING, run.work.claim + 1
    return claimed


def _lease(run: Run) -> tuple[dict[str, Any], dict[str, Any]]:
    seconds = min(run.version.rules.timeout_seconds, run.limit - time.monotonic())
    due = timezone.now() + timedelta(seconds=seconds + LEASE_GRACE_SECONDS)
    if run.outer:
        # A fallback runs after its parent's own time is up.
        above = WorkingCopy.objects.filter(pk__in=[call.pk for call in run.outer.lineage])
        with writing(one_statement=True):
            above.filter(stage=Stage.RUNNING, due__lt=due).update(due=due)
    queued = {"pk": run.work.pk, "stage": Stage.QUEUED, "claim": run.work.claim}
    return queued, {"stage": Stage.RUNNING, "claim": run.work.claim + 1, "due": due}


def _since(started: float) -> float:
    return round((time.monotonic() - started) * 1000, 2)
