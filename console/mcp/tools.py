"""What a caller is offered, and the work behind the gateway's own tools. All of it reads the database."""

import logging
from typing import Any
from uuid import UUID

import mcp.types as wire

from console import declarations
from console.declarations import Declaration
from console.mcp import own_tools, replies
from console.mcp.endpoint import Caller
from skills.access.generation import Snapshot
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
# What a search finds is read by a model, whatever its client speaks.
_PORTABLE = "2025-11-25"
_DIALECT = "https://json-schema.org/draft/2020-12/schema"


def listed(caller: Caller, revision: str) -> list[Declaration]:
    if caller.searches:
        return [_on_the_wire(tool, revision) for tool in (own_tools.FIND, own_tools.CALL)]
    principal = caller.key.principal
    tools = _declared(
        serving.versions_for(principal, caller.session, caller.now.cached), caller.now.cached, revision
    )
    # An agent whose results always fit is spared a tool that it would never use.
    return (
        [*tools, _on_the_wire(own_tools.READ, revision)]
        if tools and paging.has_been_cut(principal)
        else tools
    )


def _declared(versions: list[Version], cached: Snapshot, revision: str) -> list[Declaration]:
    known: dict[int, Declaration | None] = cached.get(("mcp tools", revision), dict)
    for version in versions:
        if version.pk not in known:
            known[version.pk] = _tool(version, revision)
    return [tool for version in versions if (tool := known[version.pk])]


def _tool(version: Version, revision: str) -> Declaration | None:
    if version.executor["type"] == "external" or version.skill.alias == own_tools.READ.name:
        return None
    try:
        tool = wire.Tool.model_validate(declarations.declare(version, "mcp"))
        if revision >= _FULL_SCHEMAS_SINCE and _asks_to_stay_whole(version.parameters):
            tool.input_schema = version.parameters
        tool.model_dump_json()
        return _on_the_wire(tool, revision)
    except (ValueError, RecursionError):
        # Or this one tool would fail the whole list.
        logger.exception("%s cannot be declared over MCP, and is left out", version)
        return None


def _on_the_wire(tool: wire.Tool, revision: str) -> Declaration:
    return replies.on_the_wire(wire.ListToolsResult(tools=[tool]), "tools/list", revision)["tools"][0]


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
    found = _declared([result.version for result in ranking.results], caller.now.cached, _PORTABLE)
    return {
        "route_id": str(ranking.route.pk),
        "matched": ranking.route.matched,
        "skills": found[: int(given.get("limit", 5))],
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
