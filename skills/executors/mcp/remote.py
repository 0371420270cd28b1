"""Streamable HTTP behind the egress guard: the asynchronous twin of `skills.core.outbound`."""

import asyncio
import json
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial
from ipaddress import ip_address
from typing import Any

import httpcore2
import httpx2
from django.conf import settings
from mcp.client.streamable_http import streamable_http_client

from skills.core.egress import Address
from skills.core.outbound import MAX_RESPONSE_BYTES, pool_options
from skills.executors.base import Failure
from skills.executors.mcp import exchange
from skills.executors.mcp.endpoints import Remote
from skills.executors.mcp.exchange import Exchange

# For messages that no call waits on, such as a cancellation or the end of a session.
_COURTESY_SECONDS = 5
_MAX_RETRY_AFTER = 24 * 3600


class Wire:
    """Has what `child.Wire` has. HTTP cannot tell that a server is gone until it is asked something."""

    is_broken = False
    fault = None
    last_words = ""

    def __init__(self, endpoint: Remote) -> None:
        self._endpoint = endpoint

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        # A client for each link, so that cookies stay with their caller. The sockets are shared.
        client = httpx2.AsyncClient(
            transport=_Signing(self._endpoint),
            headers={"User-Agent": "Skillyard"},
            trust_env=False,
            max_redirects=0,
        )
        transport = streamable_http_client(
            self._endpoint.url, http_client=client, max_sse_event_size=None, keep_open_on_network_error=True
        )
        async with client, transport as streams:
            yield streams


class _Signing(httpx2.AsyncBaseTransport):
    def __init__(self, endpoint: Remote) -> None:
        self._endpoint = endpoint

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        resumes = "Last-Event-ID" in request.headers
        if request.method == "GET" and not resumes:
            # We have no use for the server's notifications, and their stream would hold a socket.
            return httpx2.Response(405)
        asks = request.method == "POST" and {"id", "method"} <= json.loads(request.content).keys()
        seen = exchange.current.get()
        if not (asks or resumes):
            seen = Exchange(asyncio.get_running_loop().time() + _COURTESY_SECONDS)
        headers = httpx2.Headers(request.headers)
        headers.update({k: v for k, v in self._endpoint.headers if k not in ("accept", "content-type")})
        extensions = {
            "timeout": dict.fromkeys(("connect", "read", "write", "pool"), seen.seconds_left + 1),
            "trace": partial(_trace, seen),
        }
        if asks:
            seen.status = 0
        response = await _sockets().handle_async_request(
            httpx2.Request(
                request.method,
                self._endpoint.signed_url,
                headers=headers,
                content=request.content,
                extensions=extensions,
            )
        )
        if asks:
            seen.status, seen.had_session = response.status_code, "Mcp-Session-Id" in headers
            wait = response.headers.get("Retry-After", "")
            seen.retry_after = min(float(wait), _MAX_RETRY_AFTER) if wait.isdecimal() else None
        # The body is handed on decoded, so that the limit holds for what it expands to.
        kept = [(k, v) for k, v in response.headers.raw if k.lower() != b"content-encoding"]
        return httpx2.Response(response.status_code, headers=kept, stream=_Bounded(response, seen))


async def _trace(seen: Exchange, event: str, details: dict[str, Any]) -> None:
    if event.endswith("send_request_headers.started") and not seen.begin_sending():
        raise httpcore2.WriteTimeout


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, response: httpx2.Response, seen: Exchange) -> None:
        self._response, self._seen = response, seen

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._response.aiter_bytes():
            if (size := size + len(chunk)) > MAX_RESPONSE_BYTES:
                self._seen.fault = exchange.too_large()
                raise httpx2.ReadError("Too large.")
            if self._seen.abandoned:
                raise httpx2.ReadTimeout("Too late.")
            yield chunk

    async def aclose(self) -> None:
        await self._response.aclose()


class _GuardedBackend(httpcore2.AnyIOBackend):
    """Connects to the very address that it checked, so DNS cannot answer differently in between."""

    async def connect_tcp(
        self, host: str, port: int, timeout: float | None = None, *args: Any, **kwargs: Any
    ) -> httpcore2.AsyncNetworkStream:
        addresses = await _resolve(host, port)
        if not all(settings.EGRESS_ALLOW.permits(host, address) for address in addresses):
            message = f"{host} is not a public address. An admin can add it to SKILLYARD_EGRESS_ALLOW."
            exchange.current.get().fault = Failure("EGRESS_DENIED", message, recoverable=False, sent=False)
            raise httpcore2.ConnectError(message)
        seconds = timeout and timeout / len(addresses)
        while True:
            try:
                return await super().connect_tcp(str(addresses.pop(0)), port, seconds)
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                if not addresses:
                    raise


async def _resolve(host: str, port: int) -> list[Address]:
    try:
        return [ip_address(host)]
    except ValueError:
        lookup = asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    try:
        return list(dict.fromkeys(ip_address(info[4][0]) for info in await lookup))
    except (socket.gaierror, UnicodeError):
        raise httpcore2.ConnectError(f"The host {host} was not found.") from None


@cache
def _sockets() -> httpx2.AsyncHTTPTransport:
    options = pool_options()
    transport = httpx2.AsyncHTTPTransport(verify=options["ssl_context"])
    transport._pool = httpcore2.AsyncConnectionPool(**options, network_backend=_GuardedBackend())
    return transport
