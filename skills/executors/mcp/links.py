"""One session with a server. The SDK's client must be entered and left by the same task, which is here."""

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import anyio
from mcp import Client, types

from skills.executors.base import Failure
from skills.executors.mcp import child, exchange, failures, remote
from skills.executors.mcp.endpoints import Command, Endpoint
from skills.executors.mcp.exchange import Exchange

IDLE_SECONDS = 300.0
# A command may first download itself. It goes on starting after its call has timed out, for the next one.
_START_SECONDS, _CONNECT_SECONDS, _CLOSE_SECONDS = 120, 30, 10
# The event loop holds its tasks only weakly.
_owners: set[asyncio.Task[None]] = set()


async def _mend_schemas(message: Any, call_next: Any) -> dict[str, Any]:
    """A tool without parameters may lack a schema or its type. The SDK would refuse the whole list."""
    result = await call_next(message)
    if message.method == "tools/list" and isinstance(result.get("tools"), list):
        for tool in result["tools"]:
            if isinstance(tool, dict) and isinstance(schema := tool.get("inputSchema") or {}, dict):
                tool["inputSchema"] = {"type": "object", **schema}
    return result


class Link:
    def __init__(self, endpoint: Endpoint) -> None:
        self.is_child = isinstance(endpoint, Command)
        self.wire = child.Wire(endpoint) if isinstance(endpoint, Command) else remote.Wire(endpoint)
        self.users = 0
        self.used_at = time.monotonic()
        self.greeting = Exchange(self.used_at + (_START_SECONDS if self.is_child else _CONNECT_SECONDS))
        self._retired = False
        self._done = asyncio.Event()
        self._opened: asyncio.Future[Client | Failure] = asyncio.get_running_loop().create_future()
        self.owner = asyncio.create_task(self._own())
        _owners.add(self.owner)
        self.owner.add_done_callback(_owners.discard)

    @property
    def is_usable(self) -> bool:
        return not (self._retired or self.wire.is_broken)

    def retire(self) -> None:
        """Take no more calls, and close when those under way have ended."""
        self._retired = True
        if not self.users:
            self._done.set()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self.users += 1
        try:
            yield
        finally:
            self.users -= 1
            self.used_at = time.monotonic()
            if not self.is_usable:
                self.retire()

    async def client(self) -> Client:
        opened = await asyncio.shield(self._opened)
        if isinstance(opened, Failure):
            # A copy, because each waiting call goes on to change its own.
            raise replace(opened)
        return opened

    def explain(self, error: BaseException, seen: Exchange) -> Failure:
        seen.fault = seen.fault or self.wire.fault
        failure = failures.of(error, seen)
        return (
            replace(failure, detail=self.wire.last_words or failure.detail)
            if self.wire.is_broken
            else failure
        )

    async def _own(self) -> None:
        exchange.current.set(self.greeting)
        try:
            with anyio.fail_after(self.greeting.seconds_left) as limit:
                async with Client(
                    self.wire.open(),
                    client_info=types.Implementation(name="skillyard", version="1"),
                    cache=None,
                    middleware=[_mend_schemas],
                    # The pipeline checks results, against the approved schema.
                    validate_tool_results=False,
                ) as client:
                    limit.deadline = math.inf
                    self._opened.set_result(client)
                    await self._until_unwanted()
                    limit.deadline = anyio.current_time() + _CLOSE_SECONDS
        except Exception as error:
            if not self._opened.done():
                failure = self.explain(error, self.greeting)
                self._opened.set_result(replace(failure, kind="environment", sent=False, uncertain=False))
        finally:
            self._retired = True

    async def _until_unwanted(self) -> None:
        while not self._done.is_set():
            idle = 0 if self.users else time.monotonic() - self.used_at
            if idle >= IDLE_SECONDS:
                self.retire()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._done.wait(), IDLE_SECONDS - idle)
