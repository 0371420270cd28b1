"""Function declarations: a JSON array or JSON Lines, in bare, OpenAI, Anthropic, Gemini or MCP shape."""

import json
import re
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from skills.core import jsontext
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
_LINE_END = re.compile(r"\r\n?|\n")


def read(data: bytes) -> Iterator[Item | Unreadable]:
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        yield Unreadable("", _("The file is not UTF-8 text. Save it as UTF-8."))
        return
    try:
        document = jsontext.loads(text, lenient=True)
    except ValueError as error:
        yield from _read_lines(text, str(error))
        return
    for number, entry in enumerate(_entries(document), 1):
        yield _item(entry, _("entry %(number)d") % {"number": number})


def _read_lines(text: str, fault_as_document: str) -> Iterator[Item | Unreadable]:
    # Not splitlines(), which also splits at the U+2028 that a JSON string may hold.
    lines = [(number, line) for number, line in enumerate(_LINE_END.split(text), 1) if line.strip()]
    # An indented document that is broken somewhere gets one message, not one for each of its lines.
    if not _look_like_records([line.strip() for _number, line in lines[:3]]):
        yield Unreadable("", fault_as_document if lines else _("The file is empty."))
        return
    for number, line in lines:
        place = _("line %(number)d") % {"number": number}
        try:
            document = jsontext.loads(line, lenient=True, first_line=number)
        except ValueError as error:
            yield Unreadable(place, str(error))
        else:
            yield from (_item(entry, place) for entry in _entries(document))


def _look_like_records(lines: list[str]) -> bool:
    whole = any(line[0] + line[-1] in ("{}", "[]") for line in lines)
    return whole and not lines[0].endswith(("[", "{", ","))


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


def _item(entry: Any, place: str) -> Item | Unreadable:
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
