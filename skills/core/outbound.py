"""The one way out to addresses that users typed: guarded, bounded, and without redirects or cookies."""

import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from ipaddress import ip_address
from typing import Any

import httpcore2
import httpx2
from django.conf import settings

from skills.core.egress import Address

MAX_RESPONSE_BYTES = 8 * 1024 * 1024
# Under the 5 s after which many servers close an idle connection: a write sent into that race is lost.
_KEEPALIVE_SECONDS = 1.5
_PIECE_BYTES = 16384


class OutboundError(Exception):
    """`sent` is false only when the upstream cannot have seen the request."""

    def __init__(self, code: str, message: str, *, sent: bool) -> None:
        super().__init__(message)
        self.code = code
        self.sent = sent


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx2.Headers
    text: str
    content: bytes = b""


@dataclass
class _Exchange:
    deadline: float
    sent: bool = False

    def remaining(self) -> float:
        if (seconds := self.deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return seconds


_exchange: ContextVar[_Exchange] = ContextVar("exchange")
_resolver = ThreadPoolExecutor(16, thread_name_prefix="dns")


class _DeadlineStream(httpcore2.NetworkStream):
    """Gives each read only the time that is left, so that a slow drip cannot outlast the deadline."""

    def __init__(self, stream: httpcore2.NetworkStream) -> None:
        self._stream = stream
        self._unsent = b""

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        self._flush()
        return self._stream.read(max_bytes, _exchange.get().remaining())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        """A short request is held until its answer is read, so that head and body leave as one packet."""
        self._unsent += buffer
        if len(self._unsent) > _PIECE_BYTES:
            self._flush()

    def _flush(self) -> None:
        exchange, buffer, self._unsent = _exchange.get(), self._unsent, b""
        for start in range(0, len(buffer), _PIECE_BYTES):
            seconds = exchange.remaining()
            exchange.sent = True
            self._stream.write(buffer[start : start + _PIECE_BYTES], seconds)

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore2.NetworkStream:
        return _DeadlineStream(
            self._stream.start_tls(ssl_context, server_hostname, _exchange.get().remaining())
        )

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)


class _GuardedBackend(httpcore2.SyncBackend):
    """Connects to the very address that it checked, so DNS cannot answer differently in between."""

    def connect_tcp(self, host: str, port: int, *args: Any, **kwargs: Any) -> httpcore2.NetworkStream:
        addresses = _resolve(host, port)
        if not all(settings.EGRESS_ALLOW.permits(host, address) for address in addresses):
            message = f"{host} is not a public address. An admin can add it to SKILLYARD_EGRESS_ALLOW."
            raise OutboundError("EGRESS_DENIED", message, sent=False)
        while True:
            seconds = _exchange.get().remaining() / len(addresses)
            try:
                return _DeadlineStream(super().connect_tcp(str(addresses.pop(0)), port, seconds))
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                if not addresses:
                    raise


def _resolve(host: str, port: int) -> list[Address]:
    try:
        return [ip_address(host)]
    except ValueError:
        # getaddrinfo has no timeout of its own.
        lookup = _resolver.submit(socket.getaddrinfo, host, port, type=socket.SOCK_STREAM)
    try:
        found = lookup.result(_exchange.get().remaining())
    except (socket.gaierror, UnicodeError):
        raise OutboundError("UPSTREAM_ERROR", f"The host {host} was not found.", sent=False) from None
    finally:
        lookup.cancel()
    return list(dict.fromkeys(ip_address(info[4][0]) for info in found))


def trusted() -> ssl.SSLContext | bool:
    """The `verify` of an HTTP client."""
    return ssl.create_default_context(cafile=settings.CA_BUNDLE) if settings.CA_BUNDLE else True


def pool_options() -> dict[str, Any]:
    return {
        "ssl_context": httpx2.create_ssl_context(verify=trusted()),
        "max_connections": None,
        "max_keepalive_connections": 64,
        "keepalive_expiry": _KEEPALIVE_SECONDS,
    }


@cache
def _transport() -> httpx2.HTTPTransport:
    # A bare transport, not a client: a client would carry one caller's cookies into the next call.
    options = pool_options()
    transport = httpx2.HTTPTransport(verify=options["ssl_context"])
    transport._pool = httpcore2.ConnectionPool(**options, network_backend=_GuardedBackend())
    return transport


def send(request: httpx2.Request, deadline: float) -> Reply:
    """Make one request, which ends by `deadline` on the monotonic clock."""
    _exchange.set(exchange := _Exchange(deadline))
    try:
        response = _transport().handle_request(request)
        try:
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_RESPONSE_BYTES:
                    message = f"The upstream sent more than {MAX_RESPONSE_BYTES >> 20} MiB."
                    raise OutboundError("RESULT_TOO_LARGE", message, sent=True)
        finally:
            response.close()
    except (TimeoutError, httpx2.TimeoutException) as error:
        raise OutboundError("TIMEOUT", "The upstream did not answer in time.", sent=exchange.sent) from error
    except httpx2.HTTPError as error:
        message = (
            "The upstream broke off its answer." if exchange.sent else f"Cannot reach the upstream: {error}"
        )
        raise OutboundError("UPSTREAM_ERROR", message, sent=exchange.sent) from error
    text = body.decode(response.encoding or "utf-8", "replace")
    return Reply(response.status_code, response.headers, text.removeprefix("\ufeff"), bytes(body))
