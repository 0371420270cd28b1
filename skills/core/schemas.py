"""Reading users' JSON Schemas, and refusing those that could not be enforced."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, TypeGuard
from urllib.parse import unquote

import regex
from django.utils.translation import gettext as _
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for

from skills.core import jsontext
from skills.core.errors import Problem

Schema = dict[str, Any]
Path = tuple[str | int, ...]

REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_BY_NAME = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies")
_IN_PLACE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")
_NESTED = (
    *_IN_PLACE,
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
)
_MAX_PATTERN_REPEATS = 100_000


def place(path: Sequence[str | int]) -> str:
    """("a", 0, "b") as a[0].b"""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def children(schema: Schema) -> Iterator[tuple[Path, Schema]]:
    """The subschemas directly inside. A property that is named like a keyword is not mistaken for one."""
    for keyword, value in schema.items():
        found: list[tuple[Path, Any]] = []
        if keyword in _BY_NAME and isinstance(value, dict):
            found = [((keyword, name), child) for name, child in value.items()]
        elif keyword in _NESTED and isinstance(value, list):
            found = [((keyword, index), child) for index, child in enumerate(value)]
        elif keyword in _NESTED:
            found = [((keyword,), value)]
        yield from ((path, child) for path, child in found if isinstance(child, dict))


def walk(schema: Schema, path: Path = ()) -> Iterator[tuple[Path, Schema]]:
    yield path, schema
    for step, child in children(schema):
        yield from walk(child, path + step)


def resolve(root: Schema, reference: str) -> Any:
    """The target of a reference inside `root`, or None. Nothing is ever fetched."""
    if not reference.startswith("#"):
        return None
    fragment = unquote(reference[1:])
    if fragment and not fragment.startswith("/"):
        anchored = (s for _path, s in walk(root) if fragment in (s.get("$anchor"), s.get("$dynamicAnchor")))
        return next(anchored, None)
    target: Any = root
    try:
        for part in fragment.split("/")[1:]:
            key = part.replace("~1", "/").replace("~0", "~")
            target = target[int(key) if isinstance(target, list) else key]
    except (LookupError, TypeError, ValueError):
        return None
    return target


def beside(root: Schema, schema: Schema) -> Iterator[tuple[str, Schema]]:
    """The schemas that apply to the same value as `schema`, each with the keyword that brings it in."""
    for path, child in children(schema):
        if path[0] in (*_IN_PLACE, "dependentSchemas", "dependencies"):
            yield str(path[0]), child
    for keyword in REFERENCES:
        if isinstance(schema.get(keyword), str) and isinstance(
            target := resolve(root, schema[keyword]), dict
        ):
            yield "$ref", target


def dialect(schema: Schema) -> Any:
    if not isinstance(declared := schema.get("$schema"), str) or "draft-03" in declared:
        return Draft202012Validator
    # People write the draft-07 address with https, and the newer ones with http.
    scheme = "http:" if "draft-0" in declared else "https:"
    return validator_for({"$schema": re.sub("^https?:", scheme, declared)}, default=Draft202012Validator)


@cache
def _meta_validator(validator: Any) -> Any:
    return validator(validator.META_SCHEMA)


def schema_problems(schema: Schema, field: str) -> list[Problem]:
    """Why this schema cannot be used, with each place named."""
    found = []
    for error in _meta_validator(dialect(schema)).iter_errors(schema):
        cause = best_match([error])
        # For a misspelt type, the branch that lists the right ones says the most.
        cause = next((branch for branch in cause.context or () if branch.validator == "enum"), cause)
        found.append((tuple(cause.absolute_path), cause.message[:200]))
    if not found:
        found = [*_pattern_faults(schema), *_reference_faults(schema), *_hint_faults(schema)]
    return [Problem(field=place((field, *path)), reason=reason) for path, reason in dict(found).items()][:20]


def _pattern_faults(root: Schema) -> Iterator[tuple[Path, str]]:
    for path, schema in walk(root):
        patterns = [(("patternProperties", text), text) for text in schema.get("patternProperties", {})]
        for step, text in [(("pattern",), schema.get("pattern", "")), *patterns]:
            # Compiling unrolls repeats, so (a{9999}){9999} would exhaust memory.
            repeats = [(bool(group), int(n) or 1) for group, n in re.findall(r"(\))?\{(\d{1,20})", text)]
            longest = max((n for group, n in repeats if not group), default=1)
            if longest * math.prod(n for group, n in repeats if group) > _MAX_PATTERN_REPEATS:
                yield (*path, *step), _("The pattern repeats too many times.")
                continue
            try:
                regex.compile(text)
            except (regex.error, RecursionError) as error:
                yield (*path, *step), _("Not a regular expression: %(cause)s.") % {"cause": error}


def _reference_faults(root: Schema) -> Iterator[tuple[Path, str]]:
    places = {id(schema): (path, schema) for path, schema in walk(root)}
    for path, schema in places.values():
        for keyword in REFERENCES:
            if keyword in schema:
                target = resolve(root, schema[keyword]) if isinstance(schema[keyword], str) else None
                if id(target) not in places and not isinstance(target, bool):
                    yield (
                        (*path, keyword),
                        _("A reference must lead to a part of this schema, such as #/$defs/name."),
                    )
                    return
    # Peel off the schemas whose neighbours are all known to end. What remains is a loop.
    waiting = {
        key: {id(s) for _keyword, s in beside(root, schema)} for key, (_path, schema) in places.items()
    }
    for _level in range(32):
        waiting = {key: rest for key, rest in waiting.items() if any(other in waiting for other in rest)}
    if waiting:
        yield places[next(iter(waiting))][0], _("References lead in a circle without describing a value.")


def enum_key(value: Any) -> str:
    """What stands for an enum's value in `x-synonyms`, whose keys can only be strings."""
    return value if isinstance(value, str) else jsontext.dumps(value)


def _are_words(value: Any) -> TypeGuard[list[str]]:
    return isinstance(value, list) and all(isinstance(word, str) and word.strip() for word in value)


def _hint_faults(root: Schema) -> Iterator[tuple[Path, str]]:
    for path, schema in walk(root):
        if not _are_words(schema.get("x-aliases", [])):
            yield (*path, "x-aliases"), _('Give a list of names, such as ["window"].')
        taken = set(schema.get("properties", {}))
        for name, rule in schema.get("properties", {}).items():
            if isinstance(rule, dict) and _are_words(aliases := rule.get("x-aliases")):
                if clash := taken & set(aliases):
                    reason = _("%(name)s already stands for a property.") % {"name": min(clash)}
                    yield (*path, "properties", name, "x-aliases"), reason
                taken |= set(aliases)
        if "x-synonyms" in schema and (fault := _synonym_fault(schema["x-synonyms"], schema.get("enum"))):
            yield (*path, "x-synonyms"), fault


def _synonym_fault(synonyms: Any, enum: list[Any] | None) -> str:
    if not enum or not isinstance(synonyms, dict) or not all(map(_are_words, synonyms.values())):
        return _('Beside an enum, give a list of words for each value, such as {"ERROR": ["err"]}.')
    meanings = {key: key for key in map(enum_key, enum)}
    if strangers := synonyms.keys() - meanings.keys():
        return _("%(name)s is not in the enum.") % {"name": min(strangers)}
    for key, words in synonyms.items():
        for word in words:
            if meanings.setdefault(word, key) != key:
                return _("%(name)s already stands for another value.") % {"name": word}
    return ""
