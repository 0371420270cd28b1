"""Skills as MCP tools, for every revision that the SDK speaks. Stateless, and answered as JSON."""

from typing import Any
from urllib.parse import parse_qsl

import mcp.types as wire
from django.conf import settings
from mcp import MCPError
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings

from console import __version__
from console.mcp import calling, direct, replies, tools
from console.runtime.threads import in_thread
from console.wire import Receive, Scope
from skills.core import jsontext
from skills.core.errors import Refusal


class Application:
    def __init__(self) -> None:
        security = _security()
        self._guard = TransportSecurityMiddleware(security)
        self.sdk = StreamableHTTPSessionManager(
            _server(), stateless=True, json_response=True, security_settings=security
        )

    async def __call__(self, scope: Scope, body: bytes, receive: Receive, send: Any) -> None:
        if asked := await direct.read(scope, body, self._guard):
            return await direct.answer(scope, asked, send)
        return await self.sdk.handle_request(scope, receive, send)


def _server() -> Server[Any]:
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
    # In place of the SDK's own spans, which would go nowhere, and cost time on each request.
    server.middleware[:] = [_fill_list]
    return server


def _security() -> TransportSecuritySettings:
    hosts = [host + port for host in settings.ALLOWED_HOSTS for port in ("", ":*")]
    local = [f"http://{host}:*" for host in ("localhost", "127.0.0.1", "[::1]")]
    return TransportSecuritySettings(
        allowed_hosts=hosts,
        allowed_origins=[*settings.CSRF_TRUSTED_ORIGINS, *local],
        validate_host="*" not in hosts,
    )


async def _list_tools(context: Any, params: wire.PaginatedRequestParams | None) -> wire.ListToolsResult:
    if params and params.cursor:
        raise MCPError(wire.INVALID_PARAMS, "The list has one page, and no cursor.")
    return wire.ListToolsResult(tools=[])


async def _fill_list(ctx: Any, call_next: Any) -> Any:
    """Each tool was checked when it was first declared. The SDK would check them all again on each list."""
    result = await call_next(ctx)
    if ctx.method == "tools/list":
        result["tools"] = await in_thread(tools.listed, ctx.request.scope["caller"], ctx.protocol_version)
    return result


async def _call_tool(context: Any, params: wire.CallToolRequestParams) -> wire.CallToolResult:
    return await calling.call(context.request.scope, context.protocol_version, params)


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
        page = await in_thread(tools.page, context.request.scope["caller"], place)
    except Refusal as refusal:
        raise MCPError(wire.INVALID_PARAMS, str(refusal), {"uri": params.uri}) from None
    text = wire.TextResourceContents(uri=params.uri, mime_type="application/json", text=jsontext.dumps(page))
    return wire.ReadResourceResult(contents=[text])
