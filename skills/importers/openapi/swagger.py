"""The parameters of a Swagger 2.0 operation, as OpenAPI 3 writes them."""

from typing import Any

from skills.importers.openapi.source import listed, text

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
_STYLES = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}
_NOT_SCHEMA = ("name", "in", "required", "description")


def upgraded(given: list[dict[str, Any]], consumes: Any) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The parameters, and the request body."""
    media = [text(kind) for kind in listed(consumes)[:20]]
    parameters = [_parameter(p) for p in given if p["in"] != "body"]
    fields = [p for p in parameters if p["in"] == "formData"]
    body = next((p for p in given if p["in"] == "body"), {})
    if body:
        content = {kind: {"schema": body.get("schema", {})} for kind in media or ["application/json"]}
        body = body | {"content": content}
    elif fields:
        body = _form(fields, media)
    return [p for p in parameters if p["in"] != "formData"], body


def _parameter(given: dict[str, Any]) -> dict[str, Any]:
    if "schema" in given or "content" in given:
        return given
    parameter = given | {"schema": {key: value for key, value in given.items() if key not in _NOT_SCHEMA}}
    if given.get("type") == "array":
        layout = text(given.get("collectionFormat"))
        parameter |= {"explode": layout == "multi"} | (
            {"style": _STYLES[layout]} if layout in _STYLES else {}
        )
    return parameter


def _form(fields: list[dict[str, Any]], media: list[str]) -> dict[str, Any]:
    required = [p["name"] for p in fields if p.get("required") is True]
    has_files = any("file" in (p.get("type"), _item_type(p)) for p in fields)
    properties = {
        p["name"]: {"allOf": [p.get("schema")], "description": p.get("description")} for p in fields
    }
    form = {
        "schema": {"type": "object", "properties": properties, "required": required},
        "encoding": {p["name"]: p for p in fields},
    }
    is_multipart = has_files or (MULTIPART in media and FORM not in media)
    return {"required": bool(required), "content": {MULTIPART if is_multipart else FORM: form}}


def _item_type(parameter: dict[str, Any]) -> Any:
    return parameter["items"].get("type") if isinstance(parameter.get("items"), dict) else None
