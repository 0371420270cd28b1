"""tools/call: a call of a skill, or of one of the gateway's own tools."""

from typing import Any

import mcp.types as wire
from mcp import MCPError

from console import gateway
from console.mcp import own_tools, replies, tools
from console.mcp.endpoint import Caller
from console.runtime.threads import in_thread
from console.wire import Scope, trace_of
from skills.calls.models import Source
from skills.core import jsontext, tracing
from skills.core.errors import Invalid, Refusal
from skills.execution import intake
from skills.execution.answers import NOT_AVAILABLE

# What REST takes beside the arguments, a client may send in `_meta`.
_META = ("session", "query", "route_id", "idempotency_key")


async def call(scope: Scope, revision: str, params: wire.CallToolRequestParams) -> wire.CallToolResult:
    caller: Caller = scope["caller"]
    name = params.name
    try:
        arguments, given = _arguments(params), _meta(params)
        is_by_search = caller.searches and name == own_tools.CALL.name
        if caller.searches and name == own_tools.FIND.name:
            return replies.plain(await in_thread(tools.find, caller, arguments))
        if is_by_search:
            name, arguments, more = own_tools.unwrapped(arguments)
            given |= more
        if name == own_tools.READ.name:
            return await in_thread(tools.read, caller, arguments, revision)
    except Refusal as refusal:
        return replies.refused(refusal)
    meta: dict[str, Any] = dict(params.meta or {})
    trace = tracing.context(meta.get("traceparent"), meta.get("tracestate")) or trace_of(scope)
    fields = {"session": caller.session, "trace": trace, **given}
    request = intake.Request(
        jsontext.storable(name, 256), arguments, source=Source.MCP, key=caller.key, **fields
    )
    answer = await gateway.call(gateway.Pass(caller.key, caller.now), request, caller.body_size)
    if (
        answer.body.get("error_code") in (NOT_AVAILABLE, "EXTERNAL_SKILL")
        and answer.http_status >= 400
        and not is_by_search
    ):
        raise MCPError(wire.INVALID_PARAMS, f"Unknown tool. {answer.body['message']}")
    return replies.of(answer.body, revision, searches=caller.searches)


def _arguments(params: wire.CallToolRequestParams) -> dict[str, Any]:
    try:
        return jsontext.tidy(params.arguments or {})
    except ValueError as error:
        raise Invalid.at("arguments", str(error)) from None


def _meta(params: wire.CallToolRequestParams) -> dict[str, Any]:
    sent: dict[str, Any] = dict(params.meta or {})
    given = {name: sent[key] for name in _META if sent.get(key := f"skillyard/{name}") is not None}
    for name, value in given.items():
        if fault := intake.text_fault(name, value):
            raise Invalid.at(f"_meta.skillyard/{name}", fault)
    return given
