"""Running a workflow's steps inside its own call."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from django.db import connections

from skills.access.models import Effect
from skills.core import expressions, jsontext
from skills.executors.base import Failure, Job, Outcome
from skills.registry.kinds.workflow import Step, stages
from skills.registry.models import Version

_WITH_RESULT = ("success", "no_data", "partial")


def run(job: Job) -> Outcome:
    return _Flow(job).run()


class _Flow:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.finished: dict[str, Any] = {}
        # The steps that got as far as their skill, and so may have had their effect.
        self.attempted: set[str] = set()
        self.is_partial = False
        self._lock = threading.Lock()

    def run(self) -> Outcome:
        executor = self.job.version.executor
        results: dict[str, Any] = {}
        passed_over = None
        for stage in stages(executor):
            failures = self._stage(stage, {"input": self.job.arguments, "steps": results})
            fatal = [(s["id"], f) for s, f in failures if s.get("on_error") != "continue"]
            if fatal:
                step_id, failure = fatal[0]
                raise self._passed_up(replace(failure, message=f"Step {step_id}: {failure.message}"), step_id)
            if failures and not passed_over:
                step, failure = failures[0]
                passed_over = replace(failure, message=f"Step {step['id']}: {failure.message}")
            results = results | {s["id"]: self.finished.get(s["id"], s.get("default")) for s in stage}
        try:
            output = _evaluate(
                executor.get("output", "steps"), {"input": self.job.arguments, "steps": results}
            )
        except Failure as failure:
            raise self._passed_up(replace(failure, message=f"Output: {failure.message}"), "") from failure
        if passed_over:
            return Outcome("partial", output, self._passed_up(passed_over, ""))
        return Outcome("partial" if self.is_partial else "success", output)

    def _stage(self, stage: list[Step], data: dict[str, Any]) -> list[tuple[Step, Failure]]:
        if len(stage) == 1:
            endings = [self._step(stage[0], data)]
        else:
            # Not the worker's threads: with all of those waiting for steps, no step could start.
            with ThreadPoolExecutor(len(stage), "workflow") as pool:
                endings = list(pool.map(lambda step: self._step_in_thread(step, data), stage))
        return [(step, failure) for step, failure in zip(stage, endings, strict=True) if failure]

    def _step_in_thread(self, step: Step, data: dict[str, Any]) -> Failure | None:
        try:
            return self._step(step, data)
        finally:
            connections.close_all()

    def _step(self, step: Step, data: dict[str, Any]) -> Failure | None:
        try:
            if "when" not in step or expressions.is_true(_evaluate(step["when"], data)):
                self._call(step, _arguments(step, data))
            else:
                self.job.notes.log.append(f"Step {step['id']} was skipped: its condition was not met.")
        except Failure as failure:
            self.job.notes.log.append(f"Step {step['id']} failed with {failure.code}: {failure.message}")
            return failure
        return None

    def _call(self, step: Step, arguments: dict[str, Any]) -> None:
        job, step_id = self.job, step["id"]
        if job.seconds_left <= 0:
            raise Failure("TIMEOUT", "The workflow ran out of time before this step.")
        envelope = job.invoke(
            step["skill"], arguments, step=step_id, version_id=job.version.pins.get(step_id, 0)
        )
        with self._lock:
            if envelope["status"] in _WITH_RESULT or envelope.get("attempts"):
                self.attempted.add(step_id)
            if envelope["status"] not in _WITH_RESULT:
                raise _failure_in(envelope)
            self.is_partial |= envelope["status"] == "partial"
            self.finished[step_id] = envelope["result"]
            job.notes.partial = dict(self.finished)

    def _passed_up(self, failure: Failure, step_id: str) -> Failure:
        """The step has judged whether it may be repeated. Repeating the workflow repeats the others too."""
        pins = self.job.version.pins
        reads = set(
            Version.objects.filter(pk__in=pins.values(), effect=Effect.READ).values_list("pk", flat=True)
        )
        writes = {other for other in self.attempted if pins.get(other) not in reads}
        recoverable = failure.recoverable and not writes - {step_id}
        wait = failure.retry_after if recoverable else None
        return replace(failure, recoverable=recoverable, retry_after=wait, sent=bool(writes))


def _failure_in(envelope: dict[str, Any]) -> Failure:
    if "error_code" not in envelope:
        return Failure("OUTCOME_UNKNOWN", "It has not ended.", recoverable=False, uncertain=True)
    return Failure(
        envelope["error_code"],
        envelope["message"],
        kind=envelope["error_class"],
        recoverable=envelope["recoverable"],
        retry_after=envelope.get("retry_after"),
    )


def _arguments(step: Step, data: dict[str, Any]) -> dict[str, Any]:
    written = step.get("arguments", {})
    if isinstance(written, dict):
        values = {name: _evaluate(expression, data) for name, expression in written.items()}
        # An optional input that was not given comes out as null.
        values = {name: value for name, value in values.items() if value is not None}
    elif not isinstance(values := _evaluate(written, data), dict):
        raise _misfit(f"The expression {written} does not give an object of arguments.")
    return {**values, **step.get("literals", {})}


def _evaluate(expression: str, data: dict[str, Any]) -> Any:
    try:
        return jsontext.tidy(expressions.evaluate(expression, data))
    except ValueError as error:
        raise _misfit(str(error)) from error


def _misfit(message: str) -> Failure:
    return Failure("EXPRESSION_ERROR", message, kind="parameter", recoverable=False)
