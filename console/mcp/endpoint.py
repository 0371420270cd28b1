"""/mcp: checks the key, and hands the request to the SDK."""

import asyncio
from importlib import import_module
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from console import gateway
from console.wire import Receive, Scope, Send, header, send_error
from skills.access import keys
from skills.access.models import ApiKey
from skills.execution.intake import TEXT_LIMITS

_manager: asyncio.Future[Any]


class Caller(NamedTuple):
    key: ApiKey
    session: str
    searches: bool


def start() -> asyncio.Task[None]:
    """The SDK takes a second to import, so the rest of the server does not wait for it."""
    global _manager
    _manager = asyncio.Future()

    async def run() -> None:
        manager = (await asyncio.to_thread(import_module, "console.mcp.server")).manager()
        async with manager.run():
            _manager.set_result(manager)
            await asyncio.Future()

    return asyncio.create_task(run())


async def handle(scope: Scope, receive: Receive, send: Send) -> None:
    key = await gateway.in_thread(keys.authenticate, header(scope, b"authorization"))
    if key is None:
        message = "Send a valid API key as Authorization: Bearer KEY."
        return await send_error(send, 401, message, {"www-authenticate": "Bearer"})
    # As UTF-8, so that a session has the same name here as over REST.
    session = header(scope, b"x-skillyard-session").encode("latin-1").decode(errors="replace")
    if len(session) > (limit := TEXT_LIMITS["session"]):
        return await send_error(send, 400, f"X-Skillyard-Session may have {limit} characters at most.")
    mode = parse_qs(scope["query_string"].decode()).get("mode", ["list"])[-1]
    if mode not in ("list", "search"):
        return await send_error(send, 400, "mode must be list or search.")
    manager = await asyncio.shield(_manager)
    return await manager.handle_request(
        {**scope, "caller": Caller(key, session, mode == "search")}, receive, send
    )
