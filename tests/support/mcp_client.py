"""The official client, against a running server."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client

ERAS = ("legacy", "auto")


def with_client(server, caller, use, *, era="auto", path="/mcp", headers=None):
    """The value of `await use(client)`. In a thread of its own, since Playwright may hold this one's loop."""
    sent = {"Authorization": server.api(caller).headers["Authorization"], **(headers or {})}

    async def run():
        async with (
            httpx2.AsyncClient(headers=sent, trust_env=False, timeout=60) as http,
            mcp.Client(
                streamable_http_client(server.url + path, http_client=http), mode=era, cache=None
            ) as client,
        ):
            return await use(client)

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, run()).result()
