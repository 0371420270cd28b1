"""A schema as a choice between branches, each of them a list of subschemas that must all hold.

A `Shape` says what may apply to a value. To change a value, one has to know what must.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import regex

from skills.core.schemas import REFERENCES, Schema, resolve, walk
from skills.core.shapes import PATTERN_SECONDS
from skills.core.validation import Checker, check_clock

MAX_BRANCHES = 256
_NOTHING: Schema = {"not": {}}
_TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}
_roots: "WeakKeyDictionary[Checker, Rule]" = WeakKeyDictionary()


def of(checker: Checker) -> "Rule":
    if (rule := _roots.get(checker)) is None:
        rule = _roots[checker] = Book(checker.shape.root).rule([checker.shape.root])
    return rule


def type_of(value: Any) -> str:
    return _TYPES.get(type(value), "")


class Book:
    """The rules of one schema. Each is made once, so a recursive schema has only so many."""

    def __init__(self, root: Schema) -> None:
        self.root = root
        self.has_defaults = any("default" in part for _path, part in walk(root))
        self._rules: dict[tuple[int, ...], Rule] = {}

    def rule(self, schemas: Iterable[Any]) -> "Rule":
        heads = {id(s): s or _NOTHING for s in schemas if s is False or (s and isinstance(s, dict))}
        if (key := tuple(heads)) not in self._rules:
            self._rules[key] = Rule(self, list(heads.values()))
        return self._rules[key]

    def expand(self, schemas: Iterable[Any]) -> list[list[Schema]]:
        ways: list[list[Schema]] = [[]]
        for schema in schemas:
            check_clock()
            if schema is False:
                return []
            if not isinstance(schema, dict):
                continue
            targets = [resolve(self.root, schema[keyword]) for keyword in REFERENCES if keyword in schema]
            factors = [[[schema]], self.expand([*targets, *schema.get("allOf", ())])]
            for keyword in ("anyOf", "oneOf"):
                if keyword in schema:
                    factors.append([way for option in schema[keyword] for way in self.expand([option])])
            for factor in factors:
                # Past the limit a choice is left unopened. It still holds, through the schema that has it.
                if len(ways) * len(factor) <= MAX_BRANCHES:
                    ways = [list({id(s): s for s in way + more}.values()) for way in ways for more in factor]
        return ways


class Rule:
    def __init__(self, book: Book, heads: list[Schema]) -> None:
        self.book = book
        self.heads = heads

    @cached_property
    def branches(self) -> list["Branch"]:
        return [Branch(self.book, parts) for parts in self.book.expand(self.heads)]

    @cached_property
    def common(self) -> "Branch":
        return shared(self.book, self.branches)

    def accepts(self, value: Any, checker: Checker) -> bool:
        return all(checker.accepts(value, head) for head in self.heads)


def shared(book: Book, branches: list["Branch"]) -> "Branch":
    """What holds whichever of these branches was meant."""
    if len(branches) < 2:
        return branches[0] if branches else Branch(book, [])
    everywhere = set.intersection(*({id(part) for part in branch.parts} for branch in branches))
    return Branch(book, [part for part in branches[0].parts if id(part) in everywhere])


class Branch:
    def __init__(self, book: Book, parts: list[Schema]) -> None:
        self.book = book
        self.parts = parts

    def values(self, keyword: str) -> list[Any]:
        return [part[keyword] for part in self.parts if keyword in part]

    def accepts(self, value: Any, checker: Checker) -> bool:
        return all(checker.accepts(value, part) for part in self.parts)

    def takes(self, value: Any) -> bool:
        """Whether the value is of a type that is allowed here."""
        names = {"integer", "number"} if type_of(value) == "integer" else {type_of(value)}
        return all(names.intersection([t] if isinstance(t, str) else t) for t in self.values("type"))

    @cached_property
    def required(self) -> frozenset[str]:
        return frozenset(name for names in self.values("required") for name in names)

    @cached_property
    def properties(self) -> dict[str, Rule]:
        names = dict.fromkeys(name for group in self.values("properties") for name in group)
        return {name: self._member(name) for name in (*names, *sorted(self.required))}

    @cached_property
    def defaults(self) -> dict[str, Any]:
        declared = {name: rule.common.values("default") for name, rule in self.properties.items()}
        # Null says nothing that absence does not, and some services take it for "erase".
        return {
            name: values[0]
            for name, values in declared.items()
            if values and (values[0] is not None or name in self.required)
        }

    def member(self, name: str) -> Rule:
        return self.properties.get(name) or self._member(name)

    def _member(self, name: str) -> Rule:
        found = []
        for part in self.parts:
            own = [part["properties"][name]] if name in part.get("properties", ()) else []
            for pattern, schema in part.get("patternProperties", {}).items():
                if regex.search(pattern, name, timeout=PATTERN_SECONDS):
                    own.append(schema)
            found += own or [part.get("additionalProperties")]
        return self.book.rule(found)

    def item(self, index: int) -> Rule:
        found = []
        for part in self.parts:
            leading, rest = part.get("prefixItems", ()), part.get("items")
            if isinstance(rest, list):
                leading, rest = rest, part.get("additionalItems")
            found.append(leading[index] if index < len(leading) else rest)
        return self.book.rule(found)
