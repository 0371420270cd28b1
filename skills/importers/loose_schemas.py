"""Turning the schemas that people really write into JSON Schema."""

import copy
import re
from contextlib import suppress
from typing import Any

from django.utils.translation import gettext as _

from skills.core import jsontext
from skills.core.schemas import Schema, place, walk

_TYPE_NAMES = {
    "object": "dict dictionary map hashmap hashtable mapping record json",
    "array": "list tuple set arraylist linkedlist hashset sequence vector queue stack",
    "string": "str char character text date datetime time uuid enum",
    "integer": "int long short byte bigint int32 int64",
    "number": "float double decimal float32 float64",
    "boolean": "bool",
    "null": "none nonetype",
}
_TYPES = {name: kind for kind, names in _TYPE_NAMES.items() for name in (kind, *names.split())}
_ANYTHING = ("", "any", "unknown", "mixed")
_ROOT_KEYWORDS = {"$ref", "$schema", "allOf", "anyOf", "oneOf"}
_BOUND = re.compile(r"(min|max)(imum|Length|Items|Properties)|exclusiveM(in|ax)imum|multipleOf")
_NUMBER = r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?"


def object_schema(loose: Any, field: str) -> tuple[Any, list[str]]:
    """A schema for named parameters, and a note for each change that could alter its meaning."""
    if isinstance(loose, str):
        # Exports from databases and data sets often hold the schema as text.
        with suppress(ValueError):
            loose = jsontext.loads(loose, lenient=True)
    if isinstance(loose, list) and all(isinstance(p, dict) and isinstance(p.get("name"), str) for p in loose):
        loose = {
            "type": "object",
            "properties": {p["name"]: {k: p[k] for k in p if k != "name"} for p in loose},
        }
    if isinstance(loose, dict) and _is_map_of_parameters(loose):
        required = {"required": loose["required"]} if isinstance(loose.get("required"), list) else {}
        loose = {
            "type": "object",
            "properties": {k: loose[k] for k in loose if k not in required},
            **required,
        }
    return standard_schema(loose, field)


def _is_map_of_parameters(loose: dict[str, Any]) -> bool:
    # A parameter may itself be named "type" or "properties".
    is_shorthand = loose.get("type") in ("string", "str") and len(loose.keys() - {"description"}) > 1
    if (isinstance(loose.get("type"), str | list) and not is_shorthand) or loose.keys() & _ROOT_KEYWORDS:
        return False
    inner = loose.get("properties")
    return not isinstance(inner, dict) or isinstance(inner.get("type"), str)


def standard_schema(loose: Any, field: str) -> tuple[Any, list[str]]:
    if not isinstance(loose, dict):
        return loose, []
    root, notes = copy.deepcopy(loose), []
    # The walk reads a schema's children only after the schema has been mended.
    for path, schema in walk(root):
        if note := mend(schema):
            notes.append(f"{place((field, *path))}: {note}")
    return root, notes


def mend(schema: Schema) -> str:
    """Mend one level in place. Returns a note if that could alter its meaning."""
    _mend_type(schema)
    _mend_properties(schema)
    _mend_keywords(schema)
    return _mend_enum(schema)


def _mend_type(schema: Schema) -> None:
    declared = schema.get("type")
    names = declared if isinstance(declared, list) else [declared]
    if not all(isinstance(name, str) for name in names):
        return
    kinds = []
    for name in (str(name).strip() for name in names):
        if optional := re.fullmatch(r"optional\[(.*)\]", name, re.IGNORECASE):
            name = optional[1]
            schema["nullable"] = True
        # List[str], Array<String> and string[]
        if generic := re.fullmatch(r"(\w+)[\[<](.*)[\]>]", name):
            name, inner = (generic[1], generic[2]) if generic[2] else ("array", generic[1])
            if _TYPES.get(name.lower()) == "array" and inner.lower() in _TYPES:
                schema.setdefault("items", {"type": inner})
        if name.lower() in _ANYTHING:
            del schema["type"]
            return
        kinds.append(_TYPES.get(name.lower(), name))
    if schema.pop("nullable", None) is True:
        kinds.append("null")
        if isinstance(schema.get("enum"), list) and None not in schema["enum"]:
            schema["enum"].append(None)
    kinds = list(dict.fromkeys(kinds))
    schema["type"] = kinds[0] if len(kinds) == 1 and isinstance(declared, str) else kinds


def _mend_properties(schema: Schema) -> None:
    properties = schema.get("properties")
    for name, child in properties.items() if isinstance(properties, dict) else ():
        if isinstance(child, str):
            schema["properties"][name] = {"type": child}
        elif isinstance(child, dict) and child.get("required") in (True, "true", "True"):
            if not isinstance(schema.get("required"), list):
                schema["required"] = []
            if name not in schema["required"]:
                schema["required"].append(name)


def _mend_keywords(schema: Schema) -> None:
    # The parent has already taken note of a property's own `required`.
    if schema.get("required") in (True, False, None, "true", "True", "false", "False"):
        schema.pop("required", None)
    for keyword in ("description", "properties", "items", "enum", "format"):
        if schema.get(keyword, "") is None:
            del schema[keyword]
    for keyword, rule in schema.items():
        if isinstance(rule, str) and _BOUND.fullmatch(keyword) and re.fullmatch(_NUMBER, rule):
            schema[keyword] = jsontext.loads(rule)
    if isinstance(schema.get("items"), str):
        schema["items"] = {"type": schema["items"]}
    if not isinstance(schema.get("examples", []), list):
        schema["examples"] = [schema["examples"]]


def _mend_enum(schema: Schema) -> str:
    """Two common enums that no value could ever meet."""
    values, kind = schema.get("enum"), schema.get("type")
    if not isinstance(values, list) or not values:
        return ""
    if (
        kind == "array"
        and not any(isinstance(v, list) for v in values)
        and isinstance(schema.get("items", {}), dict)
    ):
        schema.setdefault("items", {}).setdefault("enum", schema.pop("enum"))
        return _("The enum was moved from the array to its items.")
    if kind in ("integer", "number", "boolean") and all(isinstance(value, str) for value in values):
        literal = r"true|false" if kind == "boolean" else _NUMBER
        schema["enum"] = [
            jsontext.loads(v.lower()) if re.fullmatch(literal, v.lower()) else v for v in values
        ]
        if any(isinstance(value, str) for value in schema["enum"]):
            del schema["type"]
        return _("The enum's values were written as text, and were converted to the declared type.")
    return ""
