"""Function declarations: a JSON array or JSON Lines, in bare, OpenAI, Anthropic, Gemini or MCP shape."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from skills.importers import records
from skills.importers.items import Item, Unreadable
from skills.importers.loose_schemas import object_schema, standard_schema
from skills.registry.definition import GUIDANCE

_WRAPPERS = (
    "result",
    "tools",
    "functions",
    "function",
    "skills",
    "function_declarations",
    "functionDeclarations",
)
_PARAMETERS = (
    "parameters",
    "input_schema",
    "inputSchema",
    "parameters_json_schema",
    "parametersJsonSchema",
    "arguments",
)
_RESULT = ("result_schema", "output_schema", "outputSchema")
_OWN_FIELDS = (*GUIDANCE, "domain", "effect", "executor", "policy")


def read(data: bytes) -> Iterator[Item | Unreadable]:
    for record in records.read(data, _entries):
        yield record if isinstance(record, Unreadable) else _item(*record)


def read_document(document: Any) -> Iterator[Item | Unreadable]:
    return (_item(*record) for record in records.numbered(_entries(document)))


def holds_entries(document: Any) -> bool:
    """False for what can only be one entry itself."""
    return next(_entries(document), None) is not document


def _entries(document: Any) -> Iterator[Any]:
    if isinstance(document, list):
        for element in document:
            yield from _entries(element)
        return
    if isinstance(document, dict) and not ("name" in document and "description" in document):
        for key in _WRAPPERS:
            if isinstance(document.get(key), list | dict):
                yield from _entries(document[key])
                return
    yield document


def _item(place: str, entry: Any) -> Item | Unreadable:
    if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
        return Unreadable(place, _("A declaration must be an object with a name and a description."))
    fields = {name: entry[name] for name in _OWN_FIELDS if name in entry}
    fields["description"] = entry.get("description") or entry.get("title") or ""
    fields["parameters"], warnings = object_schema(_first(entry, _PARAMETERS) or {}, "parameters")
    if result := _first(entry, _RESULT):
        fields["result_schema"] = standard_schema(result, "result_schema")[0]
    elif entry.get("output_parameters"):
        fields["result_schema"] = object_schema(entry["output_parameters"], "result_schema")[0]
    if _is_texts(entry.get("examples")):
        fields["examples"] = entry["examples"]
    if isinstance(hints := entry.get("annotations"), dict):
        if hints.get("readOnlyHint") is True:
            fields.setdefault("effect", "read")
        elif hints.get("destructiveHint") is True:
            fields.setdefault("effect", "destructive")
    tags = entry["tags"] if _is_texts(entry.get("tags")) else []
    label = str(entry["version"]) if isinstance(entry.get("version"), str | int | float) else ""
    return Item(place, entry["name"].strip(), fields, tags, label, warnings)


def _first(entry: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((entry[key] for key in keys if entry.get(key) is not None), None)


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
