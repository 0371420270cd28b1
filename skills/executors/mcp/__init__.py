"""Skills that are a tool of an MCP server.

The SDK is slow to import, so only `pool` and the modules below it do, at the first use.
"""

import time
from dataclasses import replace
from typing import Any

from skills.access.models import Principal
from skills.core.redaction import Redactor
from skills.core.validation import Checker
from skills.executors.base import Failure, Job
from skills.executors.mcp import endpoints, results
from skills.registry.models import Version


def run(job: Job) -> Any:
    from skills.executors.mcp import pool

    spec = job.version.executor
    holder = (job.caller.pk, job.session if spec.get("per_session") else "")
    tool = spec.get("tool") or job.version.skill.name
    answer = pool.call(endpoints.of(job), holder, tool, job.arguments, job.deadline, job.trace)
    return results.read(answer, job.redactor)


def list_tools(actor: Principal, spec: dict[str, Any], seconds: float) -> list[dict[str, Any]]:
    """Every tool, in wire shape, over a connection of its own. Raises Failure. Secrets are masked in both."""
    from skills.executors.mcp import pool

    job = Job("", Version(executor=spec), {}, time.monotonic() + seconds, actor, "", _no_calls, Redactor())
    try:
        return _masked(pool.list_tools(endpoints.of(job), job.deadline), job.redactor)
    except Failure as failure:
        last_words = failure.detail.strip().rpartition("\n")[2] if "command" in spec else ""
        raise replace(failure, message=job.redactor.text(f"{failure.message} {last_words}".strip())) from None


def _no_calls(skill: str, arguments: Any, *, step: str = "", version_id: int = 0) -> dict[str, Any]:
    raise AssertionError


_VALUES_ONLY = Checker({"x-sensitive": False}, subject="text").shape


def _masked(value: Any, redactor: Redactor) -> Any:
    """Only the secrets' own values: a parameter named `password` is no secret."""
    if isinstance(value, dict):
        return {key: _masked(item, redactor) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, redactor) for item in value]
    return redactor.value(value, _VALUES_ONLY) if isinstance(value, str) else value
