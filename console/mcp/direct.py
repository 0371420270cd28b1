"""Calls and lists in the revisions with a handshake, answered without the SDK's transport.

For each such request that transport starts streams and tasks, which cost as much as the rest of a call.
Only a request without a fault is answered here. Every other goes on to the SDK, which words the refusal.
"""

from typing import Any, NamedTuple

import mcp.types as wire
import pydantic_core
from mcp import MCPError
from mcp.server.streamable_http import check_accept_headers
from mcp.server.transport_security import TransportSecurityMiddleware
from mcp_types.methods import validate_client_request
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.requests import Request

from console.mcp import calling, replies, tools
from console.runtime.threads import in_thread
from console.wire import Scope, Send, send_encoded_json


class Asked(NamedTuple):
    id: str | int
    revision: str
    # None for a list.
    call: wire.CallToolRequestParams | None


async def read(scope: Scope, body: bytes, guard: TransportSecurityMiddleware) -> Asked | None:
    request = Request(scope)
    revision = request.headers.get("mcp-protocol-version", wire.DEFAULT_NEGOTIATED_VERSION)
    if (
        request.method != "POST"
        or revision not in HANDSHAKE_PROTOCOL_VERSIONS
        or request.headers.get("content-type", "").partition(";")[0] != "application/json"
        or not check_accept_headers(request)[0]
        or await guard.validate_request(request, is_post=True)
    ):
        return None
    try:
        sent = pydantic_core.from_json(body)
        message = wire.JSONRPCRequest.model_validate(sent, by_name=False)
        params = message.params or {}
        if message.method not in ("tools/call", "tools/list") or sent.keys() & {"result", "error"}:
            return None
        validate_client_request(message.method, revision, message.params)
        if message.method == "tools/call":
            return Asked(
                message.id, revision, wire.CallToolRequestParams.model_validate(params, by_name=False)
            )
    except ValueError:
        return None
    return None if params.get("cursor") else Asked(message.id, revision, None)


async def answer(scope: Scope, asked: Asked, send: Send) -> None:
    reply: dict[str, Any] = {"jsonrpc": "2.0", "id": asked.id}
    try:
        if asked.call:
            result = await calling.call(scope, asked.revision, asked.call)
            reply["result"] = replies.on_the_wire(result, "tools/call", asked.revision)
        else:
            reply["result"] = {"tools": await in_thread(tools.listed, scope["caller"], asked.revision)}
    except MCPError as error:
        reply["error"] = error.error.model_dump(exclude_none=True)
    await send_encoded_json(send, 200, pydantic_core.to_json(reply))
