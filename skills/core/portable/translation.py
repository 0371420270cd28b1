"""Any dialect of JSON Schema as a plain part of 2020-12. A rule that does not carry over is put in words."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from skills.core import jsontext
from skills.core.schemas import REFERENCES, Schema, children, dialect, resolve

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_MAX_NOTE = 400
_ANNOTATIONS: dict[str, type] = {
    **dict.fromkeys(("title", "description", "format", "contentEncoding", "contentMediaType"), str),
    **dict.fromkeys(("deprecated", "readOnly", "writeOnly"), bool),
    "default": object,
    "examples": list,
}
_COPIED = {
    *("type", "enum", "const", "multipleOf", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties"),
}
# Few providers read these, and loosening what stands under `not` or `if` would tighten the whole.
_IN_WORDS = {
    *("not", "if", "then", "else", "contains", "minContains", "maxContains", "propertyNames"),
    *("dependencies", "dependentRequired", "dependentSchemas"),
}
# Keywords that count only through another one.
_PARTNERS = {"then": "if", "else": "if", "minContains": "contains", "maxContains": "contains"}
_NOT_ECMA = re.compile(r"\(\?[^:=!]|\\[AZ]|[*+?}]\+")


def noted(schema: Schema, note: str) -> Schema:
    return {**schema, "description": f"{schema.get('description', '')} {note}".strip()}


def any_of(options: Iterable[Schema]) -> Schema:
    """An option that allows anything goes last, where the others still tell a model what is usual."""
    flat = [inner for one in options for inner in (one["anyOf"] if one.keys() == {"anyOf"} else [one])]
    distinct = sorted({jsontext.dumps(one): one for one in flat}.values(), key=lambda one: not one)
    return {"anyOf": distinct} if len(distinct) > 1 else next(iter(distinct), {})


class Translation:
    """`root`, and the `definitions` that its references lead to, each as #/$defs/name."""

    def __init__(self, schema: Schema, stand_ins: Mapping[str, str]) -> None:
        self._source, self._stand_ins = schema, stand_ins
        self._enforced = dialect(schema).VALIDATORS.keys()
        self._names: dict[int, str] = {}
        self._pending: list[Any] = []
        self.definitions: dict[str, Schema] = {}
        self.root = self._translate(schema)
        if schema.get("$schema") == _DIALECT:
            self.root = {"$schema": _DIALECT, **self.root}
        while self._pending:
            target = self._pending.pop()
            self.definitions[self._names[id(target)]] = self._translate(target)

    def _translate(self, schema: Any) -> Schema:
        if not isinstance(schema, dict):
            return {}
        rules = {key: rule for key, rule in schema.items() if _PARTNERS.get(key, key) in self._enforced}
        # Before 2019, whatever stood beside a reference was ignored.
        if "$ref" in rules and "dependencies" in self._enforced:
            rules = {"$ref": rules["$ref"]}
        result = dict(self._plain(schema, rules))
        in_words = {key: rule for key, rule in rules.items() if key in _IN_WORDS}
        if "pattern" in rules:
            (result if _is_portable(rules["pattern"]) else in_words)["pattern"] = rules["pattern"]
        result |= self._object(rules, in_words) | self._array(rules) | self._beside(rules)
        if in_words and len(text := jsontext.dumps(in_words)) <= _MAX_NOTE:
            return noted(result, f"Must also meet: {text}")
        return result

    def _plain(self, schema: Schema, rules: Schema) -> Iterator[tuple[str, Any]]:
        for key, value in schema.items():
            if key == "example" and "examples" not in schema:
                key, value = "examples", [value]
            if key in ("enum", "const", "default", "examples") and self._has_renamed(value):
                continue
            if key in ("minimum", "maximum") and schema.get(strict := f"exclusive{key.title()}") is True:
                # Draft 4's spelling.
                yield from [(strict, value)] if key in rules else []
            elif (key in _COPIED and key in rules) or isinstance(value, _ANNOTATIONS.get(key, ())):
                yield key, value

    def _has_renamed(self, value: Any) -> bool:
        if isinstance(value, dict):
            return any(key in self._stand_ins or self._has_renamed(item) for key, item in value.items())
        return isinstance(value, list) and any(map(self._has_renamed, value))

    def _object(self, rules: Schema, in_words: Schema) -> Schema:
        properties = {n: self._translate(s) for n, s in rules.get("properties", {}).items() if s is not False}
        for path, part in children(in_words):
            if path[0] in ("then", "else", "dependentSchemas", "dependencies"):
                for name, rule in part.get("properties", {}).items():
                    if name not in properties:
                        properties[name] = any_of([self._translate(rule), {}])
        result: Schema = {}
        if properties or "properties" in rules:
            result["properties"] = dict(self._renamed(name, rule) for name, rule in properties.items())
        if "required" in rules:
            result["required"] = [self._stand_ins.get(name, name) for name in rules["required"]]
        if patterns := rules.get("patternProperties"):
            # A stand-in does not match the patterns that its original does.
            if self._stand_ins or not all(map(_is_portable, patterns)):
                in_words["patternProperties"] = patterns
                return result
            result["patternProperties"] = {text: self._translate(rule) for text, rule in patterns.items()}
        if (extras := rules.get("additionalProperties")) is not None:
            result["additionalProperties"] = extras if isinstance(extras, bool) else self._translate(extras)
        return result

    def _renamed(self, name: str, rule: Schema) -> tuple[str, Schema]:
        if name not in self._stand_ins:
            return name, rule
        # Errors and the skill's description use the original, and a transliteration means little.
        return self._stand_ins[name], noted(rule, f"Stands for {jsontext.dumps(name)}.")

    def _array(self, rules: Schema) -> Schema:
        leading, rest = rules.get("prefixItems"), rules.get("items")
        if isinstance(rest, list):
            leading, rest = rest, rules.get("additionalItems")
        result: Schema = {"prefixItems": list(map(self._translate, leading))} if leading else {}
        if rest is False:
            result["maxItems"] = len(leading or ())
        # OpenAI and VS Code refuse an array without `items`.
        if leading or rest is not None or "array" in rules.get("type", ()):
            result["items"] = self._translate(rest)
        return result

    def _beside(self, rules: Schema) -> Schema:
        found: list[Schema] = [{"$ref": self._refer(rules[key])} for key in REFERENCES if key in rules]
        # Loosened branches may overlap, so `oneOf` becomes `anyOf`.
        for key in ("anyOf", "oneOf"):
            if options := [self._translate(option) for option in rules.get(key, ()) if option is not False]:
                found.append({"anyOf": options})
        result: Schema = {}
        together = list(map(self._translate, rules.get("allOf", ())))
        for part in found:
            if part.keys() & result.keys():
                together.append(part)
            else:
                result |= part
        return result | ({"allOf": together} if together else {})

    def _refer(self, reference: str) -> str:
        target = resolve(self._source, reference)
        if id(target) not in self._names:
            name = re.sub(r"[^\w.-]", "", reference.rpartition("/")[2], flags=re.ASCII)[:60] or "schema"
            while name in self.definitions:
                name += str(len(self.definitions))
            self._names[id(target)], self.definitions[name] = name, {}
            self._pending.append(target)
        return f"#/$defs/{self._names[id(target)]}"


def _is_portable(pattern: str) -> bool:
    """Providers compile patterns, some as JavaScript and some as Python, which has no \\p{L}."""
    try:
        return not _NOT_ECMA.search(pattern) and bool(re.compile(pattern))
    except (re.error, OverflowError):
        return False
