"""A translated schema's root as one plain object, since providers refuse a combinator or reference there."""

from collections.abc import Iterator

from skills.core.portable.translation import any_of, noted
from skills.core.schemas import Schema

_KEPT = ("$schema", "title", "description", "minProperties", "maxProperties")
_MAX_STEPS = 50_000
_MAX_CHOICES = 12


class TooTangled(Exception):
    """References can make a small schema stand for an enormous one."""


def flatten(root: Schema, definitions: dict[str, Schema]) -> Schema:
    reader = _Reader(definitions)
    parts = list(reader.parts(root, optional=True))
    names = dict.fromkeys(
        n for part in parts for key in ("properties", "required") for n in part.get(key, ())
    )
    members = {name: reader.member(root, name) for name in names}
    flat: Schema = {
        "type": "object",
        **{key: root[key] for key in _KEPT if key in root},
        "properties": {name: rule for name, rule in members.items() if rule is not None},
    }
    if required := [name for name in reader.required(root) if name in flat["properties"]]:
        flat["required"] = required
    certain = list(reader.parts(root))
    # Every name that any part declares is listed above, so one part's rule for the rest holds for the whole.
    if extras := next((part for part in certain if "additionalProperties" in part), None):
        flat |= {key: extras[key] for key in ("patternProperties", "additionalProperties") if key in extras}
    elif "patternProperties" in root:
        flat["patternProperties"] = root["patternProperties"]
    for part in certain:
        if part is not root and part.get("description"):
            flat = noted(flat, part["description"])
        options = part.get("anyOf", ())
        choices = [" + ".join(n for n in reader.required(one) if n not in required) for one in options]
        if all(choices) and 1 < len(set(choices)) <= _MAX_CHOICES:
            flat = noted(flat, f"Give one of these: {' | '.join(dict.fromkeys(choices))}.")
    return flat


class _Reader:
    def __init__(self, definitions: dict[str, Schema]) -> None:
        self._definitions = definitions
        self._steps = 0

    def parts(self, schema: Schema, *, optional: bool = False) -> Iterator[Schema]:
        """The schemas that hold together with this one, and with `optional` also those that may."""
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise TooTangled
        yield schema
        target = [self._definitions[schema["$ref"].removeprefix("#/$defs/")]] if "$ref" in schema else []
        for other in (*target, *schema.get("allOf", ()), *(schema.get("anyOf", ()) if optional else ())):
            yield from self.parts(other, optional=optional)

    def required(self, schema: Schema) -> list[str]:
        names = []
        for part in self.parts(schema):
            first, *others = [self.required(option) for option in part.get("anyOf", ())] or [[]]
            names += [*part.get("required", ()), *(n for n in first if all(n in other for other in others))]
        return list(dict.fromkeys(names))

    def member(self, schema: Schema, name: str) -> Schema | None:
        """What holds for a property whichever branches are taken. None if it cannot be given."""
        rules = []
        for part in self.parts(schema):
            extras = {} if "patternProperties" in part else part.get("additionalProperties", {})
            if (own := part.get("properties", {}).get(name, extras)) is False:
                return None
            rules.append({} if own is True else own)
            if "anyOf" in part:
                options = [self.member(option, name) for option in part["anyOf"]]
                rules.append(any_of(option for option in options if option is not None))
        rules = [rule for rule in rules if rule]
        return {"allOf": rules} if len(rules) > 1 else next(iter(rules), {})
