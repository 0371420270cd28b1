"""A tool with which a model reads on in a result that was cut. It has the same name over MCP."""

import json
from typing import Any
from uuid import UUID

from skillyard_client.dialects import Answer, dumps
from skillyard_client.gateway import Gateway, GatewayError
from skillyard_client.loop import failure

NAME = "skillyard_read_result"
_NAMED = {"name": NAME, "description": "Read more of a result that was cut."}
_SCHEMA = {
    "type": "object",
    "required": ["call_id"],
    "properties": {
        "call_id": {"type": "string", "description": "From the hint that came with the result."},
        "path": {"type": "string", "description": "Which part to read on in, from the same hint."},
        "offset": {"type": "integer", "minimum": 0},
    },
}
DECLARATIONS: dict[str, Any] = {
    "openai": {"type": "function", "function": {**_NAMED, "parameters": _SCHEMA}},
    "anthropic": {**_NAMED, "input_schema": _SCHEMA},
}


def with_hint(answer: Answer) -> Answer:
    """The gateway's own hint gives an address, which a model cannot open."""
    if not (cuts := answer.get("truncated")):
        return answer
    return answer | {"hint": _hint(answer["call_id"], cuts[0]["path"], cuts[0]["next_offset"])}


def read(gateway: Gateway, arguments: str) -> Answer:
    try:
        given = json.loads(arguments)
        call_id = str(UUID(given["call_id"]))
        place = {name: str(given[name]) for name in ("path", "offset") if given.get(name) is not None}
        page = gateway.get(f"/calls/{call_id}/result", **place)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return failure(NAME, "INVALID_PARAMS", "Copy the arguments from the result's hint.", recoverable=True)
    except GatewayError as error:
        return failure(NAME, "GATEWAY_ERROR", str(error), recoverable=error.status != 404)
    answer = {"call_id": call_id, "skill": NAME, "status": "success", **page}
    # An item of this page that was itself cut comes before the next page.
    if page["truncated"] or page["next_offset"] is None:
        return with_hint(answer)
    return answer | {"hint": _hint(call_id, page["path"], page["next_offset"])}


def _hint(call_id: str, path: str, offset: int) -> str:
    place = {"call_id": call_id, "path": path, "offset": offset}
    return f"The result was cut. For more, call {NAME} with {dumps(place)}"
