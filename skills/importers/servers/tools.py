"""A server's tools as items to import."""

from typing import Any

from django.utils.translation import gettext as _

from skills.access.models import Effect, Principal
from skills.core import jsontext
from skills.core.turns import release_connection
from skills.executors import mcp
from skills.importers.items import Item
from skills.importers.loose_schemas import standard_schema

_LIST_SECONDS = 60


def fetch(actor: Principal, executor: dict[str, Any]) -> list[Item]:
    """Raises Failure. Call it outside a transaction."""
    release_connection()
    return [_item(tool, executor) for tool in mcp.list_tools(actor, executor, _LIST_SECONDS)]


def _item(tool: dict[str, Any], executor: dict[str, Any]) -> Item:
    name, hints = tool["name"], tool.get("annotations", {})
    parameters, warnings = standard_schema(tool["inputSchema"], "parameters")
    description = tool.get("description", "")
    if not description.strip():
        # Not translated: it must not change with the language of whoever syncs.
        description = (tool.get("title") or hints.get("title") or "").strip() or f"Run the tool {name}."
        warnings.append(_("The server gives no description. Write one, so that models can choose the skill."))
    if tool.get("execution", {}).get("taskSupport") == "required":
        warnings.append(_("The server runs this tool only as an MCP task, which Skillyard does not start."))
    fields = {
        "description": description,
        "parameters": parameters,
        "result_schema": standard_schema(tool.get("outputSchema") or None, "result_schema")[0],
        "effect": _effect(hints).value,
        "executor": {**executor, "tool": name},
    }
    return Item(jsontext.storable(name, 128), name.strip(), fields, warnings=warnings)


def _effect(hints: dict[str, Any]) -> Effect:
    if hints.get("readOnlyHint"):
        return Effect.READ
    return Effect.DESTRUCTIVE if hints.get("destructiveHint") else Effect.WRITE
