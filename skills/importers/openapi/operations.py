"""One operation as the definition of an HTTP skill."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from skills.core import jsontext
from skills.core.schemas import Schema
from skills.importers.items import Item
from skills.importers.openapi import bodies, inputs, schemas, security, servers, swagger
from skills.importers.openapi.source import Source, Unusable, listed, mapping, text

_EFFECTS = {"DELETE": "destructive", **dict.fromkeys(("GET", "HEAD", "OPTIONS", "TRACE", "QUERY"), "read")}
_MAX_DESCRIPTION = 8000
_MAX_WARNINGS = 20
_MAX_TAGS = 10


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    own: dict[str, Any]
    path_item: dict[str, Any]

    @property
    def place(self) -> str:
        return f"{self.method} {jsontext.storable(self.path, 300)}"


def item(source: Source, operation: Operation, name: str, base_url: str) -> Item:
    source.spend()
    own = operation.own
    base, warnings = servers.base(source, [own, operation.path_item, source.document], base_url)
    auths, advice = security.credentials(source, own, base)
    # Some documents tell two operations on one path apart by a fragment.
    path = "/" + operation.path.partition("#")[0].removeprefix("/")

    parameters = inputs.declared(source, operation.path_item, own)
    # Swagger's way of writing parameters also turns up in documents that claim to be OpenAPI 3.
    parameters, body = swagger.upgraded(parameters, own.get("consumes", source.document.get("consumes")))
    given = inputs.from_parameters(source, path, parameters, security.supplied(auths))
    bodies.add(source, given, source.follow(own.get("requestBody")) or body, operation.method)
    schema, notes = schemas.arguments(
        source, given.schema, given.in_body, xml=given.settings["body"] == "xml"
    )
    result_schema, accept = _response(source, own)

    settings = {
        "mapping": given.mapping,
        **given.settings,
        "headers": {"Accept": accept} if accept else None,
        "auth": auths[0] if auths else None,
        "more_auth": auths[1:],
    }
    executor = {"type": "http", "method": operation.method, "url": base + path}
    fields = {
        "description": _description(operation),
        "effect": _EFFECTS.get(operation.method, "write"),
        "parameters": schema,
        "result_schema": result_schema,
        "executor": executor | {key: value for key, value in settings.items() if value},
    }
    tags = [tag[:64] for tag in map(text, listed(own.get("tags"))) if tag and tag.isprintable()]
    warnings = [*warnings, *advice, *given.warnings, *notes]
    return Item(operation.place, name, fields, tags[:_MAX_TAGS], warnings=warnings[:_MAX_WARNINGS])


def _description(operation: Operation) -> str:
    said = operation.own if operation.own.keys() & {"summary", "description"} else operation.path_item
    summary, details = text(said.get("summary")), text(said.get("description"))
    parts = [details] if details.startswith(summary.rstrip(".")) else [summary, details]
    description = "\n\n".join(filter(None, parts)) or summary or operation.place
    prefix = "Deprecated. " if operation.own.get("deprecated") is True else ""
    return jsontext.storable(prefix + description, _MAX_DESCRIPTION)


def _response(source: Source, own: dict[str, Any]) -> tuple[Schema | None, str]:
    """An outline of the first success, and its media type if that is a JSON which must be asked for."""
    responses = mapping(own.get("responses"))
    status = min((code for code in responses if code.startswith("2")), default="default")
    # The outline only informs, so a fault in it is no reason to leave the operation out.
    with suppress(Unusable):
        response = source.follow(responses.get(status))
        content = mapping(response.get("content"))
        kinds = [kind for kind in content if "json" in kind or kind == "*/*"]
        kind = "application/json" if "application/json" in kinds else next(iter(kinds), "")
        outline = schemas.outline(source, mapping(content.get(kind, response)).get("schema"))
        if outline and (said := text(response.get("description"))):
            outline.setdefault("description", jsontext.storable(said, 200))
        is_special = kind.endswith("+json") and "*" not in kind and kind.isascii() and kind.isprintable()
        return outline or None, f"{kind.strip()}, */*;q=0.5" if is_special else ""
    return None, ""
