"""The front door. Calls, MCP and health checks are answered on the event loop, and the rest by Django."""

import asyncio
import logging
import re
from tempfile import SpooledTemporaryFile
from typing import Any

from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import OperationalError

from console import background, gateway
from console.api import invoke
from console.mcp import endpoint as mcp
from console.runtime import health
from console.runtime.threads import in_thread
from console.wire import Receive, Scope, Send, header, send_error, send_json
from skills.routing import keeper

logger = logging.getLogger(__name__)

# Under Django's own ASGI handler each request gets a new thread, and so a new database connection.
_django: Any = WSGIMiddleware(get_wsgi_application(), workers=16)  # type: ignore[arg-type]
_INVOKE = re.compile(r"/api/v1/skills/([^/]+)/invoke")
_UPLOADS = re.compile(r"(/api/v1/imports|/import)(/preview)?|(/api/v1)?/calls/import|/v1/traces")
_CHUNK = 256 * 1024
# The connection pool waits much longer than a probe does for a database that is down.
_HEALTH_SECONDS = 5


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "lifespan":
        await receive()
        gateway.start_listening()
        keeper.start()
        background.start()
        serving_mcp = mcp.start()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        serving_mcp.cancel()
        return await send({"type": "lifespan.shutdown.complete"})

    path = scope["path"]
    if path == "/healthz":
        return await _report_health(send)
    if "\x00" in path or b"%00" in scope["query_string"] or not scope["query_string"].isascii():
        return await send_error(send, 400, "The address holds a NUL or an unescaped character.")

    # The body is read here, so that a slow sender cannot hold one of Django's threads.
    limit = settings.MAX_UPLOAD_BYTES if _UPLOADS.fullmatch(path) else settings.MAX_BODY_BYTES
    with SpooledTemporaryFile(settings.MAX_BODY_BYTES) as body:
        more = int(header(scope, b"content-length") or 0) <= limit
        while more and body.tell() <= limit:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body.write(message.get("body", b""))
            if not message.get("more_body") and body.tell() <= limit:
                try:
                    return await _dispatch(scope, body, receive, send)
                except OperationalError as error:
                    logger.warning("A call was turned away, because the database is down: %s", error)
                    return await send_error(send, 503, "The database is not available.", {"retry-after": "5"})
        # The last MiB of an upload is room for the form around its file.
        stated = (limit >> 20) - (limit == settings.MAX_UPLOAD_BYTES)
        return await send_error(send, 413, f"The request is larger than {stated} MiB.")


async def _report_health(send: Send) -> None:
    try:
        checks = await asyncio.wait_for(in_thread(health.checks), _HEALTH_SECONDS)
    except TimeoutError:
        checks = {"database": False, "worker": False}
    await send_json(send, 200 if all(checks.values()) else 503, checks)


async def _dispatch(scope: Scope, body: SpooledTemporaryFile[bytes], receive: Receive, send: Send) -> None:
    size = body.tell()
    body.seek(0)
    if match := _INVOKE.fullmatch(scope["path"]):
        return await invoke.handle(scope, match[1], body.read(), send)

    is_read = False

    async def replay() -> dict[str, Any]:
        nonlocal is_read
        if is_read:
            # Whoever reads on is waiting for the client to leave.
            return await receive()
        chunk = body.read(_CHUNK)
        is_read = body.tell() >= size
        return {"type": "http.request", "body": chunk, "more_body": not is_read}

    if scope["path"] in ("/mcp", "/mcp/"):
        whole = body.read()
        body.seek(0)
        return await mcp.handle(scope, whole, replay, send)
    # WSGI reads a chunked body only if it is told the length. It also confuses _ and - in header names.
    headers = [
        (name, value) for name, value in scope["headers"] if name != b"content-length" and b"_" not in name
    ]
    return await _django({**scope, "headers": [*headers, (b"content-length", b"%d" % size)]}, replay, send)
