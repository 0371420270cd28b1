"""An operation's request body as arguments: an object's fields, or else one argument for all of it."""

from typing import Any

from skills.core.schemas import Schema
from skills.importers.openapi import keywords, schemas
from skills.importers.openapi.inputs import Inputs, layout, noted
from skills.importers.openapi.source import Source, mapping, text
from skills.importers.openapi.swagger import FORM
from skills.registry.kinds.http import DEFAULT_MEDIA

_PREFERENCE = ("json", "form", "multipart", "xml", "raw")
# Among the other arguments, these would judge them too.
_ABOUT_THE_WHOLE = {
    *("anyOf", "oneOf", "not", "if", "enum", "const", "dependentSchemas", "patternProperties"),
    *("propertyNames", "minProperties", "maxProperties", "unevaluatedProperties"),
}
_STRING: Schema = {"type": "string"}
_FILE: Schema = {
    "anyOf": [
        {"type": "string", "description": "The file's content, as text."},
        {
            "type": "object",
            "properties": {
                "text": {"type": "string", "description": "The content, if it is text."},
                "base64": {"type": "string", "description": "The content in Base64, if it is not text."},
                "filename": {"type": "string", "description": "The file's name."},
                "content_type": {"type": "string", "description": "Its media type, such as image/png."},
            },
            "oneOf": [{"required": ["text"]}, {"required": ["base64"]}],
        },
    ],
    "description": "A file.",
}


def add(source: Source, inputs: Inputs, body: dict[str, Any], method: str) -> None:
    content = {name: mapping(media) for name, media in mapping(body.get("content")).items()}
    if not content:
        inputs.settings["body"] = "none"
        return
    kinds = {name: _kind(source, name, media) for name, media in content.items()}
    media_type = min(content, key=lambda name: _rank(source, name, kinds[name], content[name]))
    kind, node = kinds[media_type], content[media_type].get("schema", {})
    inputs.settings["body"] = kind
    if "*" not in media_type and media_type != DEFAULT_MEDIA[kind]:
        inputs.settings["content_type"] = media_type
    if kind in ("form", "multipart"):
        node = _form(source, inputs, content[media_type], kind)
    elif kind == "xml":
        node = _xml(source, node)
    elif kind == "raw":
        is_text = media_type.startswith("text/") and not _is_file(source.flat(node))
        node = (node if source.flat(node).get("type") == "string" else _STRING) if is_text else _FILE

    schema = schemas.writable(source, source.flat(node))
    is_required = body.get("required") in (True, "true")
    if _can_spread(schema, inputs, method) and kind not in ("xml", "raw"):
        _spread(schema, inputs, is_required)
    else:
        name = inputs.add(
            text(body.get("name")) or "body", noted(node, body), "request", required=is_required
        )
        inputs.mapping[name] = "whole_body"
        inputs.in_body = {name}


def _kind(source: Source, media_type: str, media: dict[str, Any]) -> str:
    name = media_type.partition(";")[0].strip().lower()
    schema = source.flat(media.get("schema"))
    if name == FORM or name.startswith("multipart/"):
        return "form" if name == FORM else "multipart"
    if _is_file(schema):
        return "raw"
    is_structured = "properties" in schema or schema.get("type") in ("object", "array")
    if name.endswith(("/json", "+json")) or name in ("*/*", "application/*"):
        return "json"
    # JSON is also YAML.
    if name.endswith("yaml") and is_structured:
        return "json"
    return "xml" if name.endswith(("/xml", "+xml")) else "raw"


def _rank(source: Source, name: str, kind: str, media: dict[str, Any]) -> tuple[bool, int, bool, bool]:
    # Only multipart can carry a file, and a JSON Patch is harder to write than the fields themselves.
    has_files = kind == "multipart" and bool(_files(source, source.flat(media.get("schema"))))
    is_awkward = "json-patch" in name or "yaml" in name or "*" in name
    return not has_files, _PREFERENCE.index(kind), is_awkward, name != DEFAULT_MEDIA[kind]


def _is_file(schema: Schema) -> bool:
    is_unencoded = "contentMediaType" in schema and "contentEncoding" not in schema
    return schema.get("format") == "binary" or (is_unencoded and "json" not in schema["contentMediaType"])


def _branches(source: Source, schema: Schema) -> list[Schema]:
    return [schema, *(source.flat(b) for keyword in ("anyOf", "oneOf") for b in schema.get(keyword, ()))]


def _files(source: Source, form: Schema) -> dict[str, Schema]:
    """The fields that hold a file or several, each with the schema that says how to give them."""
    found: dict[str, Schema] = {}
    for variant in _branches(source, form):
        for name, rule in variant.get("properties", {}).items():
            for option in _branches(source, source.flat(rule)):
                source.spend()
                if _is_file(option):
                    found[name] = noted(_FILE, source.flat(rule))
                elif "items" in option and _is_file(source.flat(option["items"])):
                    found[name] = noted({"type": "array", "items": _FILE}, source.flat(rule))
    return found


def _form(source: Source, inputs: Inputs, media: dict[str, Any], kind: str) -> Schema:
    schema = source.flat(media.get("schema"))
    files = _files(source, schema) if kind == "multipart" else {}
    encoding: dict[str, dict[str, Any]] = {name: {"file": True} for name in files}
    for name, given in mapping(media.get("encoding")).items():
        media_type = text(mapping(given).get("contentType")).partition(",")[0]
        if name not in files and mapping(given).keys() & {"style", "explode"}:
            encoding[name] = layout(given, "form")
        elif name not in files and "json" in media_type:
            encoding[name] = {"style": "json"}
        if kind == "multipart" and media_type and "*" not in media_type:
            encoding.setdefault(name, {})["content_type"] = media_type
    if encoding:
        inputs.settings["encoding"] = encoding

    def with_files(variant: Schema) -> Schema:
        fields = {name: files.get(name, rule) for name, rule in variant.get("properties", {}).items()}
        return variant | {"properties": fields} if fields else variant

    choices: Schema = {
        k: [with_files(source.flat(b)) for b in schema[k]] for k in ("anyOf", "oneOf") if k in schema
    }
    return {"type": "object", **with_files(schema), **choices}


def _xml(source: Source, node: Any) -> Schema:
    document = {"type": "string", "description": "The XML document, as text."}
    schema = source.flat(node)
    if not schema.keys() & {"properties", "items"}:
        return document
    return {
        "anyOf": [node, document],
        "xml": {"name": source.alias(node)[1] or "root", **schema.get("xml", {})},
    }


def _can_spread(schema: Schema, inputs: Inputs, method: str) -> bool:
    fields = {*schema.get("properties", ()), *schema.get("required", ())}
    is_open = schema.get("additionalProperties", False) is not False
    return (
        bool(schema.get("properties"))
        and "object" in (keywords.types(schema) or ["object"])
        and not schema.keys() & _ABOUT_THE_WHOLE
        and not fields & inputs.properties.keys()
        # There, arguments without a mapping go to the query.
        and not (is_open and method in ("GET", "HEAD"))
    )


def _spread(schema: Schema, inputs: Inputs, is_required: bool) -> None:
    needed = schema.get("required", [])
    fields = schema["properties"] | {name: {} for name in needed if name not in schema["properties"]}
    inputs.properties |= fields
    inputs.in_body = set(fields)
    inputs.mapping |= dict.fromkeys(fields, "body")
    kept = ("additionalProperties", "dependentRequired", keywords.WARNINGS)
    inputs.rules = {keyword: schema[keyword] for keyword in kept if keyword in schema}
    if is_required:
        inputs.required += needed
    elif needed:
        # The body may be left out, but not be half given.
        inputs.settings["omit_empty_body"] = True
        is_given = {"anyOf": [{"required": [name]} for name in fields]}
        inputs.rules |= {"if": is_given, "then": {"required": needed}}
