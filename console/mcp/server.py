"""Skills as MCP tools, for every revision that the SDK speaks. Stateless, and answered as JSON."""

from typing import Any
from urllib.parse import parse_qsl

import mcp.types as wire
from django.conf import settings
from mcp import MCPError
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings

from console import __version__, gateway
from console.mcp import own_tools, replies, tools
from console.mcp.endpoint import Caller
from console.wire import trace_of
from skills.calls.models import Source
from skills.core import jsontext, tracing
from skills.core.errors import Invalid, Refusal
from skills.execution import intake
from skills.execution.answers import NOT_AVAILABLE

# What REST takes beside the arguments, a client may send in `_meta`.
_META = ("session", "query", "route_id", "idempotency_key")


def manager() -> StreamableHTTPSessionManager:
    server = Server(
        "skillyard",
        version=__version__,
        # No served schema has x-mcp-header. Without this, the SDK would list all tools before each call.
        get_tool_input_schema=lambda name: None,
        on_list_tools=_list_tools,
        on_call_tool=_call_tool,
        on_list_resources=_list_resources,
        on_list_resource_templates=_list_resource_templates,
        on_read_resource=_read_resource,
    )
    # The SDK's own spans would go nowhere, and cost time on each request.
    server.middleware.clear()
    hosts = [host + port for host in settings.ALLOWED_HOSTS for port in ("", ":*")]
    local = [f"http://{host}:*" for host in ("localhost", "127.0.0.1", "[::1]")]
    security = TransportSecuritySettings(
        allowed_hosts=hosts,
        allowed_origins=[*settings.CSRF_TRUSTED_ORIGINS, *local],
        validate_host="*" not in hosts,
    )
    return StreamableHTTPSessionManager(
        server, stateless=True, json_response=True, security_settings=security
    )


async def _list_tools(context: Any, params: wire.PaginatedRequestParams | None) -> wire.ListToolsResult:
    if params and params.cursor:
        raise MCPError(wire.INVALID_PARAMS, "The list has one page, and no cursor.")
    caller = context.request.scope["caller"]
    return wire.ListToolsResult(tools=await gateway.in_thread(tools.listed, caller, context.protocol_version))


async def _call_tool(context: Any, params: wire.CallToolRequestParams) -> wire.CallToolResult:
    caller: Caller = context.request.scope["caller"]
    name, revision = params.name, context.protocol_version
    try:
        arguments, given = _arguments(params), _meta(params)
        is_by_search = caller.searches and name == own_tools.CALL.name
        if caller.searches and name == own_tools.FIND.name:
            return replies.plain(await gateway.in_thread(tools.find, caller, arguments))
        if is_by_search:
            name, arguments, more = own_tools.unwrapped(arguments)
            given |= more
        if name == own_tools.READ.name:
            return await gateway.in_thread(tools.read, caller, arguments, revision)
    except Refusal as refusal:
        return replies.refused(refusal)
    meta: dict[str, Any] = dict(params.meta or {})
    trace = tracing.context(meta.get("traceparent"), meta.get("tracestate")) or trace_of(
        context.request.scope
    )
    fields = {"session": caller.session, "trace": trace, **given}
    request = intake.Request(
        jsontext.storable(name, 256), arguments, source=Source.MCP, key=caller.key, **fields
    )
    answer = await gateway.call(caller.key.principal, request)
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


async def _list_resources(context: Any, params: Any) -> wire.ListResourcesResult:
    return wire.ListResourcesResult(resources=[])


async def _list_resource_templates(context: Any, params: Any) -> wire.ListResourceTemplatesResult:
    template = wire.ResourceTemplate(
        name="result",
        uri_template=replies.RESULTS + "{call_id}{?path,offset}",
        description="More of a result that was cut.",
        mime_type="application/json",
    )
    return wire.ListResourceTemplatesResult(resource_templates=[template])


async def _read_resource(context: Any, params: wire.ReadResourceRequestParams) -> wire.ReadResourceResult:
    address, _mark, query = params.uri.partition("?")
    place = {
        **dict(parse_qsl(query, keep_blank_values=True)),
        "call_id": address.removeprefix(replies.RESULTS),
    }
    try:
        page = await gateway.in_thread(tools.page, context.request.scope["caller"], place)
    except Refusal as refusal:
        raise MCPError(wire.INVALID_PARAMS, str(refusal), {"uri": params.uri}) from None
    text = wire.TextResourceContents(uri=params.uri, mime_type="application/json", text=jsontext.dumps(page))
    return wire.ReadResourceResult(contents=[text])
