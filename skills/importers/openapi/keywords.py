"""One level of an OpenAPI schema as JSON Schema 2020-12, without the keywords that are malformed."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

from django.utils.translation import gettext as _

from skills.core import jsontext
from skills.core.schemas import Schema, schema_problems
from skills.importers.loose_schemas import mend

# Carries what the draft should say about a schema to each operation that uses it.
WARNINGS = "x-import-warnings"
NULL: Schema = {"type": "null"}
_TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")
_COUNTS = tuple(
    f"{end}{what}" for end in ("min", "max") for what in ("Length", "Items", "Properties", "Contains")
)
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
ONE = (
    *("items", "contains", "additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("not", "if", "then", "else"),
)
SEVERAL = ("anyOf", "oneOf", "prefixItems")
BY_NAME = ("properties", "patternProperties", "dependentSchemas")
_KINDS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("title", "description", "format", "pattern"), (str,)),
    **dict.fromkeys(("contentMediaType", "contentEncoding"), (str,)),
    **dict.fromkeys(("uniqueItems", "deprecated", "readOnly", "writeOnly", "x-sensitive"), (bool,)),
    **dict.fromkeys(("enum", "required", "examples", "x-aliases", WARNINGS, *SEVERAL), (list,)),
    **dict.fromkeys(("dependentRequired", "xml", "x-synonyms", *BY_NAME), (dict,)),
    **dict.fromkeys(ONE, (dict, bool)),
    **dict.fromkeys(_COUNTS, (int,)),
    **dict.fromkeys(_BOUNDS, (int, float)),
    "type": (str, list),
}
_ANY_VALUE = ("const", "default")
KNOWN = {*_KINDS, *_ANY_VALUE, "$ref", "allOf", "nullable", "x-nullable", "discriminator"}


def standard(given: Schema) -> Schema:
    # Mending works in place, and other schemas share these parts.
    schema = {key: value.copy() if isinstance(value, dict | list) else value for key, value in given.items()}
    is_nullable = True in (schema.pop("nullable", None), schema.pop("x-nullable", None))
    _modernise(schema)
    _retype(schema)
    note = mend(schema)
    schema = {k: v for k, v in schema.items() if k in _ANY_VALUE or type(v) in _KINDS.get(k, ())}
    if warnings := [*filter(None, [note]), *_drop_unenforceable(schema)]:
        schema[WARNINGS] = [*schema.get(WARNINGS, []), *warnings]
    is_choice = "anyOf" in schema or "oneOf" in schema
    is_free_form = schema.get("type") == "object" and not schema.keys() & {*BY_NAME, "unevaluatedProperties"}
    # Unknown names are refused here, yet a subtype or a free-form object must be able to bring its own.
    if (is_free_form or "discriminator" in given) and not is_choice:
        schema.setdefault("additionalProperties", True)
    # A discriminator's branches may overlap, and so may a null that is added to them.
    if (is_nullable or "discriminator" in given) and "oneOf" in schema and "anyOf" not in schema:
        schema["anyOf"] = schema.pop("oneOf")
    if is_nullable:
        _allow_null(schema)
    return schema


def types(schema: Schema) -> list[Any]:
    declared = schema.get("type", [])
    return declared if isinstance(declared, list) else [declared]


def _modernise(schema: Schema) -> None:
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if schema.get(exclusive) is True and bound in schema:
            schema[exclusive] = schema.pop(bound)
    if schema.get("type") == "file":
        schema |= {"type": "string", "format": "binary"}
    if isinstance(schema.get("items"), list):
        schema["prefixItems"], schema["items"] = schema["items"], schema.get("additionalItems")
    if not isinstance(schema.get("examples"), list):
        schema["examples"] = [schema.get("example")]
    # Whole sample objects would crowd out the schema.
    schema["examples"] = [e for e in schema["examples"][:3] if isinstance(e, str | int | float)]
    for keyword in ("anyOf", "oneOf"):
        if isinstance(schema.get(keyword), list):
            # This is how generators spell null in 3.0, which has no such type.
            schema[keyword] = [NULL if branch == {"nullable": True} else branch for branch in schema[keyword]]


def _retype(schema: Schema) -> None:
    """Values whose type is plainly not the one that their author meant."""
    for keyword in _COUNTS:
        if isinstance(count := schema.get(keyword), float) and count.is_integer():
            schema[keyword] = int(count)
    if schema.get("type") in ("integer", "number", "boolean") and isinstance(schema.get("default"), str):
        with suppress(ValueError):
            schema["default"] = jsontext.loads(schema["default"].lower())
    if schema.get("type") == "string" and isinstance(schema.get("enum"), list):
        schema["enum"] = [jsontext.dumps(v) if isinstance(v, int | float) else v for v in schema["enum"]]


def _drop_unenforceable(schema: Schema) -> list[str]:
    warnings = []
    names = [str(name) for name in schema.get("required", []) if isinstance(name, str | int)]
    schema["required"] = list(dict.fromkeys(names))
    for keyword in ("required", "enum", "examples", "type", *SEVERAL):
        if schema.get(keyword) == []:
            del schema[keyword]
    for keyword in (*_COUNTS, "multipleOf"):
        if schema.get(keyword, 1) <= 0 and (keyword == "multipleOf" or schema[keyword] < 0):
            del schema[keyword]
    if isinstance(schema.get("type"), list):
        schema["type"] = list(dict.fromkeys("null" if kind is None else str(kind) for kind in schema["type"]))
    if any(kind not in _TYPES for kind in types(schema)):
        warnings.append(_("The unknown type %(type)s was left out.") % {"type": str(schema.pop("type"))[:64]})
    if "pattern" in schema and not _is_pattern(schema["pattern"]):
        warning = _("The pattern %(pattern)s cannot be checked, and was left out.")
        warnings.append(warning % {"pattern": schema.pop("pattern")[:100]})
    return warnings


@lru_cache(maxsize=4096)
def _is_pattern(pattern: str) -> bool:
    return not schema_problems({"pattern": pattern}, "")


def _allow_null(schema: Schema) -> None:
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if "type" in schema and "null" not in types(schema):
        schema["type"] = [*types(schema), "null"]
    for keyword, null in (("enum", None), ("anyOf", NULL)):
        if keyword in schema and null not in schema[keyword]:
            schema[keyword] = [*schema[keyword], null]
