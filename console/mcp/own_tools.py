"""The gateway's own tools: finding skills, calling what was found, and reading on in a result."""

from functools import cache
from typing import Any

import mcp.types as wire

from skills.core.errors import Invalid
from skills.core.repair import repair
from skills.core.validation import Checker
from skills.execution.intake import TEXT_LIMITS

MOST_FOUND = 20
_READ_ONLY = wire.ToolAnnotations(read_only_hint=True, open_world_hint=False)


def _object(required: str, **properties: Any) -> dict[str, Any]:
    return {"type": "object", "required": [required], "properties": properties}


def _text(description: str, limit: int = 256) -> dict[str, Any]:
    return {"type": "string", "maxLength": limit, "description": description}


_REQUEST = _text("What the user asked for, in their own words and language.", TEXT_LIMITS["query"])
FIND = wire.Tool(
    name="find_skills",
    description="Find the skills that can do what the user asks, with their parameters. "
    "Use it before each new task, then run one with call_skill.",
    input_schema=_object(
        "query",
        query=_REQUEST,
        domain=_text("Search only this domain."),
        limit={"type": "integer", "minimum": 1, "maximum": MOST_FOUND, "default": 5},
    ),
    annotations=_READ_ONLY,
)
CALL = wire.Tool(
    name="call_skill",
    description="Run a skill that find_skills returned.",
    input_schema=_object(
        "name",
        name=_text("The skill's name."),
        arguments={"type": "object", "additionalProperties": True, "description": "As its inputSchema says."},
        route_id=_text("From the answer of find_skills. Always pass it on.", TEXT_LIMITS["route_id"]),
        query=_REQUEST,
    ),
)
READ = wire.Tool(
    name="skillyard_read_result",
    description="Read more of a result that was cut, or get the result of a call that was still running.",
    input_schema=_object(
        "call_id",
        call_id=_text("From the note that came with the result."),
        path=_text("Which part to read on in, from the same note.", 4096),
        offset={"type": "integer", "minimum": 0, "maximum": 2**31},
    ),
    annotations=_READ_ONLY,
)


@cache
def _checker(name: str) -> Checker:
    return Checker(
        next(tool for tool in (FIND, CALL, READ) if tool.name == name).input_schema, subject="arguments"
    )


def checked(tool: wire.Tool, arguments: Any) -> dict[str, Any]:
    mended, _repairs = repair(arguments, _checker(tool.name), may_complete=False)
    if problems := _checker(tool.name).problems(mended):
        raise Invalid(problems)
    return mended


def unwrapped(arguments: dict[str, Any]) -> tuple[str, Any, dict[str, str]]:
    """The skill that call_skill names, its arguments as they were sent, and the rest of the request."""
    given = checked(CALL, {name: value for name, value in arguments.items() if name != "arguments"})
    more = {name: given[name].replace("\x00", "") for name in ("route_id", "query") if given.get(name)}
    return given["name"], arguments.get("arguments", given.get("arguments")), more
