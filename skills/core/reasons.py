"""Validation errors in words that a model can act on. They never repeat a value: it may be secret."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from jsonschema import ValidationError
from jsonschema._utils import find_additional_properties

from skills.core import jsontext
from skills.core.schemas import Path, Schema, place
from skills.core.shapes import Shape

_MAX_LISTED = 50
_RULES = {
    "const": gettext_lazy("Must be %(rule)s."),
    "minimum": gettext_lazy("Must be at least %(rule)s."),
    "maximum": gettext_lazy("Must be at most %(rule)s."),
    "exclusiveMinimum": gettext_lazy("Must be more than %(rule)s."),
    "exclusiveMaximum": gettext_lazy("Must be less than %(rule)s."),
    "multipleOf": gettext_lazy("Must be a multiple of %(rule)s."),
    "minLength": gettext_lazy("Must have at least %(rule)s characters."),
    "maxLength": gettext_lazy("Must have at most %(rule)s characters."),
    "minItems": gettext_lazy("Must have at least %(rule)s items."),
    "maxItems": gettext_lazy("Must have at most %(rule)s items."),
    "minProperties": gettext_lazy("Must have at least %(rule)s fields."),
    "maxProperties": gettext_lazy("Must have at most %(rule)s fields."),
    "pattern": gettext_lazy("Must match the pattern %(rule)s."),
}


def _listed(values: Iterable[Any]) -> str:
    texts = list(dict.fromkeys(map(jsontext.dumps, values)))
    return ", ".join(texts[:_MAX_LISTED]) + (", …" if len(texts) > _MAX_LISTED else "")


def unknown_name(known: Iterable[str]) -> str:
    if names := _listed(known):
        return _("Unknown field. Allowed: %(names)s.") % {"names": names}
    return _("Unknown field. No fields are allowed here.")


def explain(error: ValidationError, root: Schema) -> Iterator[tuple[Path, str]]:
    path = tuple(error.absolute_path)
    rule: Any = error.validator_value
    value: Any = error.instance
    schema: Any = error.schema
    if error.validator == "required":
        for name in rule:
            if name not in value:
                yield (*path, name), _missing(Shape(root, [schema.get("properties", {}).get(name)]))
    elif error.validator == "additionalProperties":
        for name in find_additional_properties(value, schema):
            yield (*path, name), unknown_name(schema.get("properties", {}))
    elif error.validator in ("anyOf", "oneOf") and error.context:
        yield from _explain_alternatives(error, path, root)
    else:
        yield path, _reason(str(error.validator), rule, schema)


def _missing(shape: Shape) -> str:
    if allowed := shape.listed("enum") + shape.values("const"):
        return _("Required. Allowed: %(values)s.") % {"values": _listed(allowed)}
    return _("Required.")


def _explain_alternatives(error: ValidationError, path: Path, root: Schema) -> Iterator[tuple[Path, str]]:
    branches: dict[Any, list[ValidationError]] = {}
    for cause in error.context or ():
        branches.setdefault(next(iter(cause.relative_schema_path), None), []).append(cause)
    # A branch of another type is not what the sender meant.
    meant = [
        causes
        for causes in branches.values()
        if not any(cause.validator == "type" and not cause.relative_path for cause in causes)
    ]
    if len(meant) == 1:
        for cause in meant[0]:
            yield from explain(cause, root)
        return
    if meant and all(c.validator == "const" and not c.relative_path for causes in meant for c in causes):
        allowed = _listed(causes[0].validator_value for causes in meant)
        yield path, _("Must be one of: %(values)s.") % {"values": allowed}
        return
    options = []
    for causes in (meant or list(branches.values()))[:5]:
        where, reason = next(explain(causes[0], root))
        options.append(f"{place(where[len(path) :])}: {reason}".removeprefix(": "))
    yield path, _("Meet one of these: %(options)s") % {"options": " | ".join(dict.fromkeys(options))}


def _reason(keyword: str, rule: Any, schema: Any) -> str:
    if keyword in ("type", "enum") and "enum" in schema:
        return _("Must be one of: %(values)s.") % {"values": _listed(schema["enum"])}
    if keyword == "type":
        return _("Must be of type %(type)s.") % {"type": rule if isinstance(rule, str) else " | ".join(rule)}
    if keyword == "format" and rule == "date":
        return _("Must be a date written as YYYY-MM-DD.")
    if keyword == "format":
        return _("Must be a time written as YYYY-MM-DDTHH:MM:SSZ.")
    if keyword == "uniqueItems":
        return _("Must not repeat an item.")
    if keyword == "oneOf":
        return _("Fits more than one of the alternatives, and must fit exactly one.")
    if keyword in _RULES:
        return _RULES[keyword] % {"rule": rule if keyword == "pattern" else jsontext.dumps(rule)}
    if rule is None or (keyword, rule) == ("not", {}):
        return _("Not allowed.")
    return _("Breaks the schema's rule %(rule)s.") % {"rule": jsontext.dumps({keyword: rule})[:200]}
