"""Classing what the SDK raised, by what the transport saw."""

import re
from dataclasses import replace

import httpx2
from mcp import MCPError, types
from mcp.shared.exceptions import ConnectionClosedError
from pydantic import ValidationError

from skills.executors.base import Failure
from skills.executors.mcp.exchange import Exchange

_PASSING = (408, 425, 429)
_OUR_FAULT = (types.INVALID_REQUEST, types.METHOD_NOT_FOUND, types.PARSE_ERROR)
# How the SDKs word a 400 for a session or a revision that they do not know.
_UNKNOWN_PEER = re.compile(r"Bad Request: .*(session|protocol version|not initialized)", re.IGNORECASE)


def is_turned_away(error: BaseException, seen: Exchange) -> bool:
    """The server no longer knows this link, as after a restart, and so ran nothing."""
    return isinstance(error, MCPError) and (
        (seen.status == 404 and seen.had_session)
        or (seen.status == 400 and bool(_UNKNOWN_PEER.match(error.message)))
        or error.code == types.UNSUPPORTED_PROTOCOL_VERSION
    )


def of(error: BaseException, seen: Exchange) -> Failure:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, Failure):
        return error
    if seen.fault:
        return replace(seen.fault, sent=seen.sent)
    if isinstance(error, TimeoutError) or isinstance(error.__cause__, httpx2.TimeoutException):
        return seen.abandon()
    if is_turned_away(error, seen):
        return Failure("UPSTREAM_ERROR", f"The MCP server refused the session: {error}", sent=False)
    if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError):
        return _refusal(error, seen)
    if isinstance(error, ValidationError):
        fault = error.errors(include_input=False)[0]
        message = f"The answer is not valid MCP. {'.'.join(map(str, fault['loc']))}: {fault['msg']}"
        return Failure("INVALID_RESULT", message, recoverable=False, uncertain=True)
    cause = error.__cause__ or error
    message = "The MCP server broke off." if seen.sent else f"Cannot reach the MCP server: {cause}"
    return Failure("UPSTREAM_ERROR", message, sent=seen.sent, uncertain=seen.sent, detail=repr(cause))


def _refusal(error: MCPError, seen: Exchange) -> Failure:
    status, code = seen.status, error.code
    # Where an HTTP error has no JSON-RPC body, the SDK makes up a message that says nothing.
    is_bare = status >= 400 and error.message in ("Server returned an error response", "Not Found")
    message = f"The MCP server answered {status if status >= 300 else f'with error {code}'}."
    failure = Failure(
        "UPSTREAM_ERROR",
        message if is_bare else f"{message} {error.message}",
        retry_after=seen.retry_after,
        detail=repr(error.error),
    )
    if code == types.INVALID_PARAMS or status == 413:
        return replace(failure, kind="parameter")
    if status in (401, 403):
        return replace(failure, recoverable=False, sent=False)
    if status in _PASSING or status == 503:
        return failure
    if status >= 500 or (code == types.INTERNAL_ERROR and status < 300):
        return replace(failure, uncertain=True)
    if status >= 300 or code in _OUR_FAULT:
        # An answer that cannot be read may still follow a tool that ran.
        return replace(failure, recoverable=False, uncertain=status < 300 and code != types.METHOD_NOT_FOUND)
    return replace(failure, kind="business", recoverable=False)
