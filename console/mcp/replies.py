"""A call's answer as a tool result that a model can read."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

import mcp.types as wire
from mcp_types.methods import serialize_server_result
from pydantic import TypeAdapter

from console.mcp.own_tools import CALL, READ
from skills.core import content, jsontext
from skills.core.errors import Refusal
from skills.execution.answers import WITH_RESULT

RESULTS = "skillyard://results/"
_BLOCK: TypeAdapter[wire.ContentBlock] = TypeAdapter(wire.ContentBlock)
# The first revision that knows each kind of block.
_SINCE = {"audio": "2025-03-26", "resource_link": "2025-06-18"}
_FOR_THE_CLIENT = ("call_id", "skill", "version", "status", "repairs")
_FOR_THE_MODEL = (
    "errors",
    "error_code",
    "message",
    "recoverable",
    "retry_after",
    "fallback",
    "truncated",
    "hint",
)


def of(answer: dict[str, Any], revision: str, *, searches: bool) -> wire.CallToolResult:
    note = {name: answer[name] for name in _FOR_THE_MODEL if name in answer}
    if hint := _how_to_go_on(answer, searches):
        note["hint"] = hint
    has_result = answer["status"] in WITH_RESULT
    reply = (
        _result(answer["result"], revision) if has_result else wire.CallToolResult(content=[], is_error=True)
    )
    if note or answer["status"] == "partial":
        reply.content.append(_text({"status": answer["status"], "call_id": answer["call_id"], **note}))
    reply.meta = {"skillyard/call": {name: answer[name] for name in _FOR_THE_CLIENT}}
    return reply


def plain(value: Any) -> wire.CallToolResult:
    reply = wire.CallToolResult(content=[_text("No data." if value in (None, "") else value)])
    # Before 2026-07-28 only an object may be structured content.
    if isinstance(value, dict):
        reply.structured_content = value
    return reply


def refused(refusal: Refusal) -> wire.CallToolResult:
    return wire.CallToolResult(content=[_text(str(refusal))], is_error=True)


def on_the_wire(result: wire.Result, method: str, revision: str) -> dict[str, Any]:
    """With only the fields that this revision knows."""
    return serialize_server_result(
        method, revision, result.model_dump(by_alias=True, mode="json", exclude_none=True)
    )


def _result(result: Any, revision: str) -> wire.CallToolResult:
    if not content.is_content(result):
        return plain(result)
    reply = wire.CallToolResult(content=[_block(block, revision) for block in result["content"]])
    if isinstance(structured := result.get("structuredContent"), dict):
        reply.structured_content = structured
    return reply


def _block(block: dict[str, Any], revision: str) -> wire.ContentBlock:
    if revision >= _SINCE.get(block["type"], ""):
        with suppress(ValueError):
            return _BLOCK.validate_python(block)
    return _text({name: value for name, value in block.items() if name != "data"})


def _text(value: Any) -> wire.TextContent:
    return wire.TextContent(text=value if isinstance(value, str) else jsontext.dumps(value))


def _how_to_go_on(answer: dict[str, Any], searches: bool) -> str:
    tool, call_id = f"{READ.name} through {CALL.name}" if searches else READ.name, answer["call_id"]
    if answer["status"] == "pending":
        return f"It is still running, so do not call it again. Get its result from {tool}, with this call_id."
    if not (cuts := answer.get("truncated")):
        return ""
    place = {"path": cuts[0]["path"], "offset": cuts[0]["next_offset"]}
    return (
        f"The result was cut. For more, call {tool} with {jsontext.dumps({'call_id': call_id, **place})}, "
        f"or read the resource {RESULTS}{call_id}?{urlencode(place)}"
    )
