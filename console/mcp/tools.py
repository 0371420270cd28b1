"""What a caller is offered, and the work behind the gateway's own tools. All of it reads the database."""

import logging
from typing import Any
from uuid import UUID

import mcp.types as wire

from console import declarations
from console.mcp import own_tools, replies
from console.mcp.endpoint import Caller
from skills.access.generation import snapshot
from skills.calls import lookup
from skills.calls.models import Source, Status
from skills.core import jsontext
from skills.core.errors import NotFound
from skills.core.portable import keys
from skills.core.schemas import Schema
from skills.execution import answers, paging
from skills.registry.models import Version
from skills.rollout import serving
from skills.routing import router

logger = logging.getLogger(__name__)

_FULL_SCHEMAS_SINCE = "2026-07-28"
_DIALECT = "https://json-schema.org/draft/2020-12/schema"


def listed(caller: Caller, revision: str) -> list[wire.Tool]:
    if caller.searches:
        return [own_tools.FIND, own_tools.CALL]
    tools = _declared(
        serving.versions_for(caller.key.principal, caller.session), revision >= _FULL_SCHEMAS_SINCE
    )
    # An agent whose results always fit is spared a tool that it would never use.
    return [*tools, own_tools.READ] if tools and paging.has_been_cut(caller.key.principal) else tools


def _declared(versions: list[Version], full_schemas: bool = False) -> list[wire.Tool]:
    known: dict[int, wire.Tool | None] = snapshot().get(("mcp tools", full_schemas), dict)
    for version in versions:
        if version.pk not in known:
            known[version.pk] = _tool(version, full_schemas)
    return [tool for version in versions if (tool := known[version.pk])]


def _tool(version: Version, full_schemas: bool) -> wire.Tool | None:
    if version.executor["type"] == "external" or version.skill.alias == own_tools.READ.name:
        return None
    try:
        tool = wire.Tool.model_validate(declarations.declare(version, "mcp"))
        if full_schemas and _asks_to_stay_whole(version.parameters):
            tool.input_schema = version.parameters
        tool.model_dump_json()
    except (ValueError, RecursionError):
        # The SDK would fail the whole list for this one tool.
        logger.exception("%s cannot be declared over MCP, and is left out", version)
        return None
    return tool


def _asks_to_stay_whole(schema: Schema) -> bool:
    """Most schemas are simplified for the provider behind the client. One that names the dialect is not."""
    return (
        schema.get("$schema") == _DIALECT
        and not keys.stand_ins(schema)
        and "x-mcp-header" not in jsontext.dumps(schema)
    )


def find(caller: Caller, arguments: Any) -> dict[str, Any]:
    given = own_tools.checked(own_tools.FIND, arguments)
    ranking = router.route(
        caller.key.principal,
        given["query"],
        # More than is shown, since external skills drop out.
        limit=router.MAX_LIMIT,
        domain=given.get("domain", ""),
        session=caller.session,
        source=Source.MCP,
    )
    found = _declared([result.version for result in ranking.results])[: int(given.get("limit", 5))]
    return {
        "route_id": str(ranking.route.pk),
        "matched": ranking.route.matched,
        "skills": [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in found],
    }


def read(caller: Caller, arguments: Any, revision: str) -> wire.CallToolResult:
    given = own_tools.checked(own_tools.READ, arguments)
    if "path" in given or given.get("offset"):
        return replies.plain(page(caller, given))
    call = lookup.get_call(caller.key.principal, _call_id(given))
    answer = answers.answer(call) if call.status == Status.PENDING else answers.stored(call.pk)
    if answer is None or call.caller_id != caller.key.principal.pk:
        raise NotFound("No result of yours is kept for this call.")
    return replies.of(answer.body, revision, searches=caller.searches)


def page(caller: Caller, place: Any) -> dict[str, Any]:
    given = own_tools.checked(own_tools.READ, place)
    return paging.page(caller.key.principal, _call_id(given), given.get("path"), int(given.get("offset", 0)))


def _call_id(given: dict[str, Any]) -> UUID:
    try:
        return UUID(given["call_id"])
    except ValueError:
        raise NotFound("There is no call with this id.") from None
