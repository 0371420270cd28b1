"""Reading what a skill returned: a plain value, or a status of its own."""

import re
from typing import Any

from skills.executors.base import Failure, Outcome

_SUCCESSES = {"success": "success", "ok": "success", "no_data": "no_data", "partial": "partial"}
_FAILURES = {"failed": "business", "error": "business", "invalid_params": "parameter"}
_KEYS = {"status", "result", "message", "error", "errors", "error_code", "error_class", "recoverable"}


def interpret(value: Any) -> Any:
    """An order's `{"status": "failed", "id": 7}` is data. Only the shape of an answer makes it one."""
    if not isinstance(value, dict) or not isinstance(status := value.get("status"), str):
        return value
    has_nothing_else = value.keys() <= _KEYS
    if status in _FAILURES and (has_nothing_else or value.keys() & {"error_code", "recoverable"}):
        raise _failure(value)
    if status in _SUCCESSES and ("result" in value or (status == "no_data" and has_nothing_else)):
        return Outcome(_SUCCESSES[status], value.get("result"))
    return value


def _failure(value: dict[str, Any]) -> Failure:
    kind = value.get("error_class")
    if kind not in ("parameter", "environment", "business"):
        kind = _FAILURES[value["status"]]
    code = re.sub(r"[^\w.-]+", "_", str(value.get("error_code") or ""))
    return Failure(
        code if 0 < len(code) <= 64 else "SKILL_FAILED",
        str(
            value.get("message")
            or value.get("error")
            or value.get("errors")
            or "The skill reported a failure."
        ),
        kind=kind,
        recoverable=value.get("recoverable", kind == "parameter") is True,
    )
