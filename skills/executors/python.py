"""Skills that are uploaded code: one sandboxed child for each call, and the requests of its `context`."""

from contextlib import suppress
from typing import Any

from skills.access import options
from skills.core.turns import release_connection
from skills.executors import scratch
from skills.executors.base import Failure, Job
from skills.executors.sandbox import answers, levels
from skills.executors.sandbox.child import MAX_MESSAGE_BYTES, MAX_OUTPUT_BYTES, Child, Ended, TooLarge
from skills.executors.sandbox.launch import Level, Terms
from skills.packages import contents
from skills.packages.store import Namespace
from skills.vault import secrets

_STORE_METHODS = ("get", "set", "delete", "increment", "page")


def run(job: Job) -> Any:
    spec = job.version.executor
    allowed = {} if job.confined else spec
    terms = Terms(_level(job), allowed.get("require_network", False), allowed.get("read_paths", ()))
    call = {
        "entry": spec["entry"],
        "arguments": job.arguments,
        "call_id": str(job.call_id),
        "caller": job.caller.name,
        "session": job.session,
        "secrets": {name: _secret(job, name) for name in allowed.get("secrets", ())},
        "withheld": spec.get("secrets", []) if job.confined else [],
    }
    files = contents.load(spec["package"])
    release_connection()
    child, started = Child(job.deadline), False
    try:
        with child.running(terms, files):
            started = True
            child.send(call)
            return _converse(job, child)
    except TimeoutError:
        raise Failure(
            "TIMEOUT", "The skill did not finish in time.", sent=started, uncertain=started
        ) from None
    except TooLarge:
        message = f"The skill's result is over {MAX_MESSAGE_BYTES >> 20} MiB. Ask for less."
        raise Failure("RESULT_TOO_LARGE", message, recoverable=False) from None
    except (Ended, OSError) as error:
        if started:
            raise Failure("SKILL_ERROR", str(error), recoverable=False) from None
        message = "The sandbox could not be started."
        raise Failure("SANDBOX_UNAVAILABLE", message, sent=False, detail=repr(error)) from None
    finally:
        job.notes.log.extend(_log(job, child.output))
        if job.confined:
            scratch.erase(job.call_id)


def _level(job: Job) -> Level:
    if (level := levels.active()) is Level.NONE and job.confined:
        message = "This host has no sandbox, so only someone who may approve this code can run it."
        raise Failure("SANDBOX_UNAVAILABLE", message, recoverable=False, sent=False)
    if level is Level.NONE and not options.current().allow_unsandboxed_code:
        message = "This host has no sandbox. An admin can install bubblewrap, or allow code without one."
        raise Failure("SANDBOX_UNAVAILABLE", message, recoverable=False, sent=False)
    return level


def _secret(job: Job, name: str) -> str:
    try:
        value = _bound(name, job)
    except secrets.Withheld as withheld:
        raise Failure("SECRET_UNAVAILABLE", str(withheld), recoverable=False, sent=False) from None
    job.redactor.add(value)
    return value


def _bound(name: str, job: Job) -> str:
    for version_id in job.secrets_of:
        with suppress(secrets.Withheld):
            return secrets.for_version(name, version_id)
    return secrets.for_version(name, job.version.pk)


def _converse(job: Job, child: Child) -> Any:
    while True:
        match request := child.receive():
            case {"op": "return", "result": result}:
                return answers.interpret(result)
            case {"op": "raise", "message": str(message), "trace": str(trace)}:
                # A library's message may go on with a trace of its own.
                summary = job.redactor.text(message).partition("\n")[0]
                raise Failure("SKILL_ERROR", summary, recoverable=False, detail=trace)
        try:
            answer = {"value": _serve(job, request)}
        except (ValueError, TypeError) as error:
            answer = {"error": str(error)}
        release_connection()
        child.send(answer)


def _serve(job: Job, request: dict[str, Any]) -> Any:
    match request:
        case {"op": "partial", "result": result}:
            job.notes.partial = result
            return None
        case {"op": "invoke", "skill": str(skill), "arguments": dict(arguments)}:
            return job.invoke(skill, arguments)
        case {"op": "store", "name": name, "method": method, "arguments": list(given)} if (
            method in _STORE_METHODS
        ):
            return getattr(_namespace(job, name), method)(*given)
    raise ValueError("The context does not understand this request.")


def _namespace(job: Job, name: Any) -> Namespace:
    if name is not None and name not in job.version.executor.get("shared_stores", ()):
        raise ValueError(f"The store {name} is not declared under shared_stores in skill.yaml.")
    if job.confined:
        return scratch.namespace(job.call_id, name)
    return Namespace.of_skill(job.version.skill_id) if name is None else Namespace.shared(name)


def _log(job: Job, output: bytearray) -> list[str]:
    # Masked whole, because a secret may span lines.
    text = job.redactor.text(output.decode(errors="replace"))
    if len(output) < MAX_OUTPUT_BYTES:
        return text.splitlines()
    # The limit may have cut a secret in two, and its first half would not be recognised.
    return [*text[: -secrets.MAX_VALUE_LENGTH].splitlines(), "[The rest of the output was dropped.]"]
