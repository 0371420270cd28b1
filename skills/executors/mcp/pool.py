"""The links of this process, one for each server and caller, on an event loop of their own."""

import asyncio
import logging
import threading
from collections.abc import Coroutine, Hashable
from dataclasses import replace
from typing import Any, TypeVar

from mcp import Client
from mcp.shared.exceptions import ConnectionClosedError

from skills.core import jsontext
from skills.executors.base import Failure
from skills.executors.mcp import exchange, failures
from skills.executors.mcp.endpoints import Endpoint, Remote
from skills.executors.mcp.exchange import Exchange
from skills.executors.mcp.links import Link

T = TypeVar("T")

MAX_CHILDREN, MAX_SESSIONS = 32, 1000
MAX_PAGES, MAX_TOOLS, MAX_LIST_BYTES = 1000, 10_000, 32 * 1024 * 1024

# The SDK logs what upstreams send, secrets and all. Our failures tell the same, redacted.
logging.getLogger("mcp.client").setLevel(logging.CRITICAL)
_loop = asyncio.SelectorEventLoop()
threading.Thread(target=_loop.run_forever, name="mcp", daemon=True).start()
# Touched only on the loop.
_links: dict[Hashable, Link] = {}


def call(
    endpoint: Endpoint,
    holder: Hashable,
    tool: str,
    arguments: dict[str, Any],
    deadline: float,
    trace: Any = None,
) -> dict[str, Any]:
    """Calls with different holders never share a session or a process."""
    seen = Exchange(deadline)
    return _wait(_call(endpoint, holder, tool, arguments, seen, trace), seen)


def list_tools(endpoint: Endpoint, deadline: float) -> list[dict[str, Any]]:
    seen = Exchange(deadline)
    return _wait(_list(endpoint, seen), seen)


def _wait(work: Coroutine[Any, Any, T], seen: Exchange) -> T:
    future = asyncio.run_coroutine_threadsafe(work, _loop)
    try:
        return future.result(seen.seconds_left)
    except TimeoutError:
        failure = seen.abandon()
        future.cancel()
        raise failure from None


async def _call(
    endpoint: Endpoint, holder: Hashable, tool: str, arguments: dict[str, Any], seen: Exchange, trace: Any
) -> dict[str, Any]:
    exchange.current.set(seen)
    for is_last in (False, True):
        link = _link((endpoint, holder), endpoint)
        with link.in_use():
            try:
                result = await (await link.client()).call_tool(tool, arguments, meta=trace or None)
                break
            except asyncio.CancelledError:
                # A process that hangs would otherwise time out every later call too.
                if link.is_child and seen.sent:
                    link.retire()
                raise
            except Exception as error:
                closed_unsent = link.is_child and isinstance(error, ConnectionClosedError) and not seen.sent
                if closed_unsent or failures.is_turned_away(error, seen):
                    link.retire()
                    if not is_last:
                        seen.sent, seen.status = False, 0
                        continue
                failure = link.explain(error, seen)
                # It may speak another revision now, and not say so. The next call asks again.
                if seen.status in (400, 404) and failure.kind == "environment":
                    link.retire()
                if isinstance(endpoint, Remote) and 401 in (seen.status, link.greeting.status):
                    failure = replace(failure, recoverable=endpoint.forget_token())
                raise failure from None
    return {
        "content": [
            block.model_dump(mode="json", by_alias=True, exclude_none=True) for block in result.content
        ],
        "structuredContent": result.structured_content,
        "isError": result.is_error,
    }


def _link(key: Hashable, endpoint: Endpoint) -> Link:
    if link := _links.get(key):
        if link.is_usable:
            return link
        link.retire()
    link = _links[key] = Link(endpoint)
    link.owner.add_done_callback(lambda _task: _links.pop(key) if _links.get(key) is link else None)
    others = [o for o in _links.values() if o is not link and o.is_child == link.is_child and o.is_usable]
    others.sort(key=lambda other: (other.users > 0, other.used_at), reverse=True)
    for other in others[(MAX_CHILDREN if link.is_child else MAX_SESSIONS) - 1 :]:
        other.retire()
    return link


async def _list(endpoint: Endpoint, seen: Exchange) -> list[dict[str, Any]]:
    exchange.current.set(seen)
    link = Link(endpoint)
    with link.in_use():
        link.retire()
        try:
            return await _pages(await link.client())
        except Exception as error:
            if isinstance(endpoint, Remote) and 401 in (seen.status, link.greeting.status):
                endpoint.forget_token()
            raise link.explain(error, seen) from None


async def _pages(client: Client) -> list[dict[str, Any]]:
    tools: list[dict[str, Any]] = []
    cursors: set[str] = set()
    cursor, size = None, 0
    while len(cursors) < MAX_PAGES and len(tools) <= MAX_TOOLS and size <= MAX_LIST_BYTES:
        page = await client.list_tools(cursor=cursor)
        found = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in page.tools]
        tools += found
        size += len(jsontext.dumps(found))
        # An empty cursor is a cursor.
        if (cursor := page.next_cursor) is None:
            if len(tools) > MAX_TOOLS:
                break
            return tools
        if cursor in cursors:
            raise Failure("INVALID_RESULT", "The server's list of tools never ends: it repeats a cursor.")
        cursors.add(cursor)
    limits = f"{MAX_TOOLS} tools, {MAX_PAGES} pages or {MAX_LIST_BYTES >> 20} MiB"
    raise Failure("RESULT_TOO_LARGE", f"The server's list of tools is longer than {limits}.")
