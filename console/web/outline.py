"""A definition laid out for reading."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.utils.translation import gettext_lazy as _

from skills.core import jsontext
from skills.core.shapes import Shape
from skills.registry import workflows
from skills.registry.kinds import http
from skills.registry.kinds.workflow import Step, stages
from skills.registry.models import Version

KINDS = {
    "http": _("HTTP request"),
    "mcp": _("Tool of an MCP server"),
    "instructions": _("Instructions for the model"),
    "workflow": _("Workflow of other skills"),
    "python": _("Python package"),
    "external": _("External: the agent runs it"),
}
PLACES = {
    "path": _("Path"),
    "query": _("Query"),
    "header": _("Header"),
    "cookie": _("Cookie"),
    "body": _("Body"),
    "whole_body": _("The whole body"),
}
BODIES = {
    "json": _("JSON"),
    "form": _("Form"),
    "multipart": _("Multipart form"),
    "xml": _("XML"),
    "raw": _("Raw"),
    "none": _("No body"),
}
AUTH_TYPES = {
    "bearer": _("Bearer token"),
    "header": _("Key in a header"),
    "query": _("Key in the query"),
    "cookie": _("Key in a cookie"),
    "basic": _("User name and password"),
    "oauth_client_credentials": _("OAuth client credentials"),
}
# The settings that the templates put into words. Any other is shown raw, so that a reviewer misses none.
_IN_WORDS = {
    *("type", "method", "url", "mapping", "body", "headers", "auth", "more_auth", "result", "error"),
    *("tool", "command", "args", "steps", "output", "instructions", "package", "entry"),
    *("require_network", "read_paths", "secrets", "shared_stores"),
}
# The raw schema stands beside the table, so a huge or recursive one may be cut here.
_MAX_DEPTH = 3
_MAX_ROWS = 200
_BLANKS: dict[str, Any] = {"integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}


@dataclass(frozen=True)
class Parameter:
    name: str
    types: list[str]
    required: bool
    description: str
    choices: list[Any]
    defaults: list[Any]


@dataclass(frozen=True)
class StepRow:
    stage: int
    is_parallel: bool
    step: Step
    child: Version | None
    arguments: list[str]


def of(version: Version) -> dict[str, Any]:
    return {
        "version": version,
        "parameters": list(islice(_rows(Shape(version.parameters), "", 1), _MAX_ROWS)),
        "steps": list(_steps(version)) if workflows.is_workflow(version.executor) else [],
        "running": _running(version),
    }


def _running(version: Version) -> dict[str, Any]:
    executor = version.executor
    is_http = executor["type"] == "http"
    command = [executor["command"], *executor.get("args", [])] if "command" in executor else []
    details = ("header", "query", "cookie", "username", "token_url", "client_id")
    return {
        "kind": KINDS[executor["type"]],
        "command": shlex.join(command),
        "arguments": _sent(version) if is_http else [],
        "body": BODIES.get(executor.get("body", "")),
        "credentials": [
            (AUTH_TYPES[auth["type"]], auth["secret"], [auth[key] for key in details if key in auth])
            for auth in http.credentials(executor)
        ],
        "rest": [(key, value) for key, value in executor.items() if key not in _IN_WORDS],
    }


def _sent(version: Version) -> list[tuple[str, Any, str]]:
    """Each argument, where it goes, and under what name."""
    usual = "query" if version.executor.get("method", "").upper() in ("GET", "HEAD") else "body"
    places = {name: (usual, name) for name in Shape(version.parameters).properties}
    places |= http.places(version.executor)
    return [(name, PLACES[place], sent_as) for name, (place, sent_as) in islice(places.items(), _MAX_ROWS)]


def curl(version: Version, url: str) -> str:
    required = (p for p in _rows(Shape(version.parameters), "", _MAX_DEPTH) if p.required)
    arguments = {
        p.name: [*p.defaults, *p.choices, _BLANKS.get(p.types[0] if p.types else "", "...")][0]
        for p in required
    }
    return (
        f"curl {shlex.quote(url)} \\\n"
        '  -H "Authorization: Bearer $SKILLYARD_KEY" \\\n'
        f"  --json {shlex.quote(jsontext.dumps({'arguments': arguments}))}"
    )


def _steps(version: Version) -> Iterator[StepRow]:
    children = {step["id"]: child for step, child in workflows.children(version)}
    for number, stage in enumerate(stages(version.executor), 1):
        for step in stage:
            given = step.get("arguments", {})
            lines = (
                [given] if isinstance(given, str) else [f"{name} ← {text}" for name, text in given.items()]
            )
            for name, value in step.get("literals", {}).items():
                lines.append(f"{name} = {jsontext.storable(jsontext.dumps(value), 120)}")
            yield StepRow(number, len(stage) > 1, step, children[step["id"]], lines)


def _rows(shape: Shape, prefix: str, depth: int) -> Iterator[Parameter]:
    required = set(shape.listed("required"))
    for name, member in shape.properties.items():
        yield Parameter(
            prefix + name,
            list(dict.fromkeys(member.listed("type"))),
            name in required,
            next(iter(member.values("description")), ""),
            member.listed("enum"),
            member.values("default")[:1],
        )
        if depth < _MAX_DEPTH:
            yield from _rows(member, f"{prefix}{name}.", depth + 1)
            yield from _rows(member.item(0), f"{prefix}{name}[].", depth + 1)
