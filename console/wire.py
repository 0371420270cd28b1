"""The little that the routes outside Django need of ASGI."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from skills.core import jsontext, tracing

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]


def header(scope: Scope, name: bytes) -> str:
    return next((value.decode("latin-1") for key, value in scope["headers"] if key == name), "")


def trace_of(scope: Scope) -> dict[str, str]:
    return tracing.context(header(scope, b"traceparent"), header(scope, b"tracestate"))


async def send_json(send: Send, status: int, value: Any, headers: Mapping[str, str] | None = None) -> None:
    await send_encoded_json(send, status, jsontext.dumps(value).encode(), headers)


async def send_encoded_json(
    send: Send, status: int, body: bytes, headers: Mapping[str, str] | None = None
) -> None:
    fields = {"content-type": "application/json", "content-length": str(len(body)), **(headers or {})}
    await send(
        {
            "type": "http.response.start",
            "status": status,
            "headers": [(k.encode(), v.encode()) for k, v in fields.items()],
        }
    )
    await send({"type": "http.response.body", "body": body})


async def send_error(send: Send, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
    await send_json(send, status, {"message": message}, headers)
