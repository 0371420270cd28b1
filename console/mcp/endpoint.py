"""/mcp: checks the key, and hands the request to the server."""

import asyncio
from importlib import import_module
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from console import gateway
from console.wire import Receive, Scope, Send, header, send_error
from skills.access.models import ApiKey
from skills.execution.intake import TEXT_LIMITS
from skills.execution.outlook import Outlook

_application: asyncio.Future[Any]


class Caller(NamedTuple):
    key: ApiKey
    now: Outlook
    session: str
    searches: bool
    body_size: int


def start() -> asyncio.Task[None]:
    """The SDK takes a second to import, so the rest of the server does not wait for it."""
    global _application
    _application = asyncio.Future()

    async def run() -> None:
        application = (await asyncio.to_thread(import_module, "console.mcp.server")).Application()
        async with application.sdk.run():
            _application.set_result(application)
            await asyncio.Future()

    return asyncio.create_task(run())


async def handle(scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
    holder = await gateway.authenticate(header(scope, b"authorization"))
    if holder is None:
        message = "Send a valid API key as Authorization: Bearer KEY."
        return await send_error(send, 401, message, {"www-authenticate": "Bearer"})
    # As UTF-8, so that a session has the same name here as over REST.
    session = header(scope, b"x-skillyard-session").encode("latin-1").decode(errors="replace")
    if len(session) > (limit := TEXT_LIMITS["session"]):
        return await send_error(send, 400, f"X-Skillyard-Session may have {limit} characters at most.")
    mode = parse_qs(scope["query_string"].decode()).get("mode", ["list"])[-1]
    if mode not in ("list", "search"):
        return await send_error(send, 400, "mode must be list or search.")
    application = await asyncio.shield(_application)
    caller = Caller(*holder, session, mode == "search", len(body))
    return await application({**scope, "caller": caller}, body, receive, send)
