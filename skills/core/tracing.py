"""What ties a call to the caller's trace, and a log line to its call."""

import re
from contextvars import ContextVar

current_call: ContextVar[str] = ContextVar("current_call", default="")
_PARENT = re.compile(r"(?!ff)[0-9a-f]{2}-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}")
_STATE = re.compile(r"[!-~][ -~]{0,511}")


def context(parent: object, state: object) -> dict[str, str]:
    """The W3C trace headers to pass on. Malformed ones are dropped, as that standard says."""
    if not isinstance(parent, str) or not _PARENT.fullmatch(parent):
        return {}
    has_state = isinstance(state, str) and _STATE.fullmatch(state := state.strip())
    return {"traceparent": parent} | ({"tracestate": str(state)} if has_state else {})
