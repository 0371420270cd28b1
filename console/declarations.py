"""A version as the tool declaration that each model API expects."""

from collections.abc import Callable
from typing import Any

from skills.access.models import Effect
from skills.registry.models import Version

Declaration = dict[str, Any]


def _named(version: Version) -> Declaration:
    return {"name": version.skill.alias, "description": version.model_text}


def _openai(version: Version) -> Declaration:
    return {"type": "function", "function": {**_named(version), "parameters": version.parameters}}


def _openai_responses(version: Version) -> Declaration:
    # This API's type requires `strict`, and strict mode refuses a schema with optional parameters.
    return {"type": "function", **_named(version), "parameters": version.parameters, "strict": False}


def _anthropic(version: Version) -> Declaration:
    return {**_named(version), "input_schema": version.parameters}


def _mcp(version: Version) -> Declaration:
    hints = {
        "readOnlyHint": version.effect == Effect.READ,
        "destructiveHint": version.effect == Effect.DESTRUCTIVE,
    }
    return {**_named(version), "inputSchema": version.parameters, "annotations": hints}


FORMATS: dict[str, Callable[[Version], Declaration]] = {
    "openai": _openai,
    "openai-responses": _openai_responses,
    "anthropic": _anthropic,
    "mcp": _mcp,
}
DEFAULT_FORMAT = "openai"


def declare(version: Version, format: str = DEFAULT_FORMAT) -> Declaration:
    return FORMATS[format](version)
