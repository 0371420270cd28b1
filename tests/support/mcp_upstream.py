"""An MCP server on the official SDK: on loopback in a thread, or over stdio when run as a script.

In the legacy era it refuses `server/discover`, as servers before 2026 do, and keeps sessions.
"""

import json
import os
import socket
import subprocess
import sys
import threading
from collections import Counter

import anyio
import uvicorn
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

ERAS = ("legacy", "modern")
OPEN = {"type": "object", "additionalProperties": True}


def tool(name, **fields):
    return {"name": name, "description": f"The tool {name}.", "inputSchema": OPEN, **fields}


def stdio(era):
    return {"command": sys.executable, "args": ["-P", __file__, era]}


class Tools:
    def __init__(self):
        self.tools = [tool("echo"), tool("count"), tool("answer")]
        self.repeats_cursor = self.never_lists = False
        self.ran = []
        self._counts = Counter()

    def sdk_server(self):
        return Server("upstream", version="1", on_list_tools=self._list, on_call_tool=self._call)

    async def _list(self, ctx, params):
        if self.never_lists:
            await anyio.sleep_forever()
        start = int(params.cursor or 0) if params else 0
        cursor = "2" if self.repeats_cursor else str(start + 2) if start + 2 < len(self.tools) else None
        return types.ListToolsResult.model_validate(
            {"tools": self.tools[start : start + 2], "nextCursor": cursor}
        )

    async def _call(self, ctx, params):
        name, arguments = params.name, params.arguments or {}
        headers = dict(ctx.request.headers) if ctx.request else {}
        self.ran.append(name)
        if name == "answer":
            return types.CallToolResult.model_validate(arguments)
        if name == "raise":
            raise MCPError(arguments["code"], "No.")
        if name == "hang":
            await anyio.sleep_forever()
        if name == "exit":
            print("Out of luck.", file=sys.stderr, flush=True)
            os._exit(1)
        value = {"arguments": arguments, "era": ctx.protocol_version, "pid": os.getpid()}
        if name == "count":
            holder = headers.get("mcp-session-id") or headers.get("cookie")
            self._counts[holder] += 1
            value = {"count": self._counts[holder]}
        elif name == "surroundings":
            value = {"headers": list(headers.items()), "env": [] if headers else list(os.environ.items())}
        elif name == "flood":
            value = "x" * 9 * 1024 * 1024
        elif name == "spawn":
            value["helper"] = subprocess.Popen(["sleep", "600"], stdout=subprocess.DEVNULL).pid
        return types.CallToolResult(content=[types.TextContent(text=json.dumps(value))])


class McpUpstream(Tools):
    def __init__(self, era="modern"):
        super().__init__()
        self.era, self.port = era, 0
        # An HTTP status to answer everything with.
        self.status = None
        self.requests = []

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/mcp"

    def start(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port = listener.getsockname()[1]
        self._app = self.sdk_server().streamable_http_app()
        config = uvicorn.Config(
            self._serve, interface="asgi3", ws="none", log_config=None, timeout_graceful_shutdown=0.2
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        return self

    def stop(self):
        self._server.should_exit = True
        self._thread.join()

    async def _serve(self, scope, receive, send):
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = {name.decode(): value.decode() for name, value in scope["headers"]}
        self.requests.append({"verb": scope["method"], **headers})
        is_too_new = self.era == "legacy" and headers.get("mcp-protocol-version", "") > "2026"
        if self.status or is_too_new:
            await send({"type": "http.response.start", "status": self.status or 400, "headers": []})
            return await send({"type": "http.response.body", "body": b""})

        async def send_with_cookie(message):
            if message["type"] == "http.response.start" and "cookie" not in headers:
                cookie = (b"set-cookie", f"visitor={len(self.requests)}".encode())
                message = {**message, "headers": [*message["headers"], cookie]}
            await send(message)

        return await self._app(scope, receive, send_with_cookie)


async def _over_stdio(era):
    server = Tools().sdk_server()
    print("Starting up.", flush=True)
    async with stdio_server() as (read, write):
        if era == "legacy":
            probe = (await read.receive()).message
            error = types.ErrorData(code=types.METHOD_NOT_FOUND, message="Method not found")
            await write.send(SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=probe.id, error=error)))
        await server.run(read, write, server.create_initialization_options())


if __name__ == "__main__":
    anyio.run(_over_stdio, sys.argv[1])
