"""A user's schema as one that every model API takes.

It only ever loosens. The gateway validates against the original, so nothing that is left out goes unchecked.
"""

from collections.abc import Mapping

from jsonschema import Draft202012Validator, SchemaError

from skills.core.portable.root import TooTangled, flatten
from skills.core.portable.translation import Translation
from skills.core.schemas import Schema, dialect, walk


def portable(schema: Schema, stand_ins: Mapping[str, str]) -> Schema:
    """`stand_ins` gives the names under which some properties are declared."""
    try:
        translation = Translation(schema, stand_ins)
        declared = flatten(translation.root, translation.definitions)
        if used := _used(declared, translation.definitions):
            declared["$defs"] = used
            # An older dialect's own check does not look inside `$defs`.
            if dialect(schema) is not Draft202012Validator:
                Draft202012Validator.check_schema(declared)
    except (TooTangled, RecursionError, SchemaError, TypeError, AttributeError, LookupError):
        # One such skill must not cost the caller its whole list.
        names = schema.get("properties", {})
        return {"type": "object", "properties": {stand_ins.get(name, name): {} for name in names}}
    return declared


def _used(schema: Schema, definitions: dict[str, Schema]) -> dict[str, Schema]:
    used, pending = {}, [schema]
    while pending:
        for _path, part in walk(pending.pop()):
            if (name := part.get("$ref", "").removeprefix("#/$defs/")) and name not in used:
                used[name] = definitions[name]
                pending.append(used[name])
    return used
