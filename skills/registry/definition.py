"""What a version holds, and the checks that it passes before it is stored."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.utils.translation import gettext as _

from skills.access.models import Effect
from skills.core import jsontext
from skills.core.errors import Invalid, Problem
from skills.core.schemas import Schema, schema_problems
from skills.core.validation import Checker
from skills.registry.kinds import executor_problems

MAX_BYTES = 512 * 1024
MAX_TIMEOUT_SECONDS = 600

_TEXT: Schema = {"type": "string", "maxLength": 16_000}
GUIDANCE = {
    "when_to_use": ("Use when: ", "适用场景："),
    "when_not_to_use": ("Do not use when: ", "不适用场景："),
    "preconditions": ("Preconditions: ", "前置条件："),
    "on_failure": ("On failure: ", "失败时："),
}


@dataclass(frozen=True)
class Policy:
    timeout_seconds: float = 10
    retries: int = 2
    # Whether a write may be sent again.
    idempotent: bool = False
    # Zero turns each of these two off.
    concurrency_limit: int = 0
    breaker_failures: int = 5
    breaker_seconds: float = 30
    fallback: str = ""
    on_error: str = "fail"
    repair: bool = True
    max_result_bytes: int = 64 * 1024


POLICY: Schema = {
    "type": "object",
    "properties": {
        "timeout_seconds": {"type": "number", "exclusiveMinimum": 0, "maximum": MAX_TIMEOUT_SECONDS},
        "retries": {"type": "integer", "minimum": 0, "maximum": 10},
        "idempotent": {"type": "boolean"},
        "concurrency_limit": {"type": "integer", "minimum": 0, "maximum": 10_000},
        "breaker_failures": {"type": "integer", "minimum": 0, "maximum": 1000},
        "breaker_seconds": {"type": "number", "exclusiveMinimum": 0, "maximum": 3600},
        "fallback": {"type": "string", "maxLength": 128, "pattern": "^[^\\x00]*$"},
        "on_error": {"enum": ["fail", "return_partial_result"]},
        "repair": {"type": "boolean"},
        "max_result_bytes": {"type": "integer", "minimum": 256, "maximum": 8 * 1024 * 1024},
    },
}
FIELDS: dict[str, Schema] = {
    "description": _TEXT,
    **dict.fromkeys(GUIDANCE, _TEXT),
    "domain": {"type": "string", "maxLength": 128},
    "effect": {"type": "string", "enum": Effect.values},
    "parameters": {"type": "object"},
    "result_schema": {"type": ["object", "null"]},
    "examples": {
        "type": "array",
        "maxItems": 200,
        "items": {"type": "string", "minLength": 1, "maxLength": 2000},
    },
    "executor": {"type": "object"},
    "policy": POLICY,
}


def defaults() -> dict[str, Any]:
    return {
        **dict.fromkeys(("description", *GUIDANCE, "domain"), ""),
        "effect": Effect.WRITE.value,
        "parameters": {"type": "object", "properties": {}},
        "result_schema": None,
        "examples": [],
        "executor": {"type": "external"},
        "policy": {},
    }


@cache
def _checker() -> Checker:
    return Checker({"type": "object", "properties": FIELDS}, subject="definition")


def checked(fields: Mapping[str, Any], base: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The whole definition: `fields` over `base`. A null field goes back to its default."""
    blank = defaults()
    whole = {**blank, **(base or {}), **{k: blank.get(k) if v is None else v for k, v in fields.items()}}
    if len(jsontext.dumps(whole).encode()) > MAX_BYTES:
        raise Invalid.at(
            "definition", _("A version may hold %(limit)d KiB at most.") % {"limit": MAX_BYTES >> 10}
        )
    if problems := _checker().problems(whole) or list(_problems(whole)):
        raise Invalid(problems)
    if "type" not in whole["parameters"]:
        whole["parameters"] = {"type": "object", **whole["parameters"]}
    whole["domain"] = whole["domain"].strip()
    # JSON Schema takes 2.0 for an integer.
    whole["policy"] = {
        name: int(value) if POLICY["properties"][name].get("type") == "integer" else value
        for name, value in whole["policy"].items()
    }
    whole["executor"] = whole["executor"] or blank["executor"]
    return whole


def _problems(whole: dict[str, Any]) -> Iterator[Problem]:
    if not whole["description"].strip():
        yield {"field": "description", "reason": _("Required.")}
    for name in ("description", *GUIDANCE):
        if "\x00" in whole[name]:
            yield {"field": name, "reason": _("Remove the NUL character.")}
    if not whole["domain"].isprintable():
        yield {"field": "domain", "reason": _("Use printable characters only.")}
    yield from _parameter_problems(whole["parameters"])
    if whole["result_schema"]:
        yield from schema_problems(whole["result_schema"], "result_schema")
    if whole["executor"]:
        yield from executor_problems(whole["executor"])


def _parameter_problems(schema: Schema) -> list[Problem]:
    describes_object = not schema or schema.keys() & {"properties", "$ref", "allOf", "anyOf", "oneOf"}
    if schema.get("type", "object" if describes_object else None) != "object":
        reason = _('Must be "object", with each parameter under "properties".')
        return [{"field": "parameters.type", "reason": reason}]
    return schema_problems(schema, "parameters")


def compose(whole: Mapping[str, Any]) -> str:
    """The text that models see. Its headings follow the description's language, never the viewer's."""
    chinese = bool(re.search("[\u4e00-\u9fff]", whole["description"]))
    guidance = [headings[chinese] + whole[name] for name, headings in GUIDANCE.items() if whole[name].strip()]
    return "\n".join([whole["description"], *guidance])
