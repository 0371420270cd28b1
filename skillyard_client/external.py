"""Running an `external` skill here. The gateway checks the call before, and is told of it after."""

import asyncio
import inspect
import json
import logging
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from skillyard_client.dialects import Answer
from skillyard_client.gateway import Gateway, GatewayError
from skillyard_client.loop import failure

Handler = Callable[..., Any]
logger = logging.getLogger("skillyard_client")


def run(gateway: Gateway, handler: Handler, prepared: dict[str, Any], known: dict[str, str]) -> Answer:
    """`known` is what the report says besides the outcome: its id, the session and the request."""
    at, started = datetime.now(UTC).isoformat(), time.monotonic()
    named = {"skill": prepared["skill"], "version": prepared["version"]}
    answer = named | _outcome(handler, prepared) | {"repairs": prepared["repairs"]}
    report = named | known | {"at": at, "status": answer["status"]}
    report["latency_ms"] = round((time.monotonic() - started) * 1000, 2)
    if answer["status"] == "failed":
        # Without the message, which may quote an argument that only the schema knows to be secret.
        report["error_code"] = answer["error_code"]
    try:
        faults = gateway.post("/calls/import", [report]).get("errors")
    except GatewayError as error:
        faults = error
    # The skill has run, so the model must hear its result whatever became of the report.
    if faults:
        logger.warning("A call of %s was not recorded: %s", prepared["skill"], faults)
    return answer


def _outcome(handler: Handler, prepared: dict[str, Any]) -> Answer:
    if prepared["errors"]:
        return {"status": "invalid_params", "errors": prepared["errors"]}
    try:
        result = handler(**prepared["arguments"])
        if inspect.iscoroutine(result):
            result = asyncio.run(result)
    except Exception as error:
        logger.exception("The handler of %s failed.", prepared["skill"])
        return failure(prepared["skill"], "SKILL_ERROR", f"{type(error).__name__}: {error}")
    try:
        result = json.loads(json.dumps(result, default=str))
    except (TypeError, ValueError):
        result = str(result)
    return {"status": "no_data" if result in (None, "", [], {}) else "success", "result": result}
