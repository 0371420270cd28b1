"""A version as the tool declaration that each model API expects."""

from collections.abc import Callable, Sequence
from typing import Any

from skills.access.models import Effect
from skills.core import jsontext
from skills.core.portable import keys, portable
from skills.core.schemas import Schema
from skills.registry.models import Version

Declaration = dict[str, Any]

_HOW_TO_CALL = (
    "You can call the tools below. To call one, answer with only this JSON, and wait for its result:\n"
    '{"name": "<tool name>", "arguments": {<arguments that meet its JSON Schema>}}\n'
    "If no tool is needed, answer in plain text. Never invent a result."
)


def _named(version: Version) -> Declaration:
    return {"name": version.skill.alias, "description": version.model_text}


def _schema(version: Version, *, plain_keys: bool = False) -> Schema:
    return portable(version.parameters, keys.stand_ins(version.parameters) if plain_keys else {})


def _openai(version: Version) -> Declaration:
    return {"type": "function", "function": {**_named(version), "parameters": _schema(version)}}


def _openai_responses(version: Version) -> Declaration:
    # This API's type requires `strict`, and strict mode refuses a schema with optional parameters.
    return {"type": "function", **_named(version), "parameters": _schema(version), "strict": False}


def _anthropic(version: Version) -> Declaration:
    return {**_named(version), "input_schema": _schema(version, plain_keys=True)}


def _gemini(version: Version) -> Declaration:
    # `parameters` takes only a subset of OpenAPI.
    return {**_named(version), "parameters_json_schema": _schema(version)}


def _mcp(version: Version) -> Declaration:
    hints = {
        "readOnlyHint": version.effect == Effect.READ,
        "destructiveHint": version.effect == Effect.DESTRUCTIVE,
        "idempotentHint": version.effect == Effect.READ or version.rules.idempotent,
    }
    # A client may forward this to any provider, so the strictest one's rules apply.
    return {**_named(version), "inputSchema": _schema(version, plain_keys=True), "annotations": hints}


def _prompt(version: Version) -> str:
    return f"## {version.skill.alias}\n{version.model_text}\nArguments: {jsontext.dumps(_schema(version))}"


FORMATS: dict[str, Callable[[Version], Declaration | str]] = {
    "openai": _openai,
    "openai-responses": _openai_responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "mcp": _mcp,
    "prompt": _prompt,
}
DEFAULT_FORMAT = "openai"


def declare(version: Version, format: str = DEFAULT_FORMAT) -> Any:
    """A dict, or text for `prompt`. Every caller gets the same object: copy it before changing it."""
    # Kept on the instance, which requests share through the snapshot. The digest covers an edited draft.
    made = vars(version).setdefault("_declarations", {})
    if (key := (format, version.digest)) not in made:
        made[key] = FORMATS[format](version)
    return made[key]


def listing(versions: Sequence[Version], format: str) -> dict[str, Any]:
    tools = [declare(version, format) for version in versions]
    if format == "prompt":
        return {"tools": tools, "prompt": "\n\n".join([_HOW_TO_CALL, *tools]) if tools else ""}
    return {"tools": tools}
