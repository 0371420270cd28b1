"""What a schema says about one value, with references and combinators looked through."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import regex

from skills.core.schemas import Schema, beside

PATTERN_SECONDS = 0.1


class Shape:
    """Every subschema that may apply to a value. Children are built on demand, so recursion is safe."""

    def __init__(self, root: Schema, schemas: Iterable[Any] | None = None) -> None:
        self.root = root
        found: dict[int, Schema] = {}
        pending = [root] if schemas is None else [s for s in schemas if isinstance(s, dict)]
        while pending:
            schema = pending.pop(0)
            if id(schema) not in found:
                found[id(schema)] = schema
                pending += [other for keyword, other in beside(root, schema) if keyword != "not"]
        self.schemas = list(found.values())

    def values(self, keyword: str) -> list[Any]:
        return [schema[keyword] for schema in self.schemas if keyword in schema]

    def listed(self, keyword: str) -> list[Any]:
        """All that a keyword such as `type`, `enum` or `required` names."""
        rules = self.values(keyword)
        return [item for rule in rules for item in (rule if isinstance(rule, list) else [rule])]

    @cached_property
    def properties(self) -> dict[str, "Shape"]:
        declared = self.values("properties")
        names = dict.fromkeys(name for group in (*declared, *self.values("required")) for name in group)
        return {name: Shape(self.root, [group.get(name) for group in declared]) for name in names}

    @cached_property
    def lists_properties(self) -> bool:
        """False for a free-form object, which has no names to hold a value against."""
        return any(self.values("properties")) or any(self.values("patternProperties"))

    @cached_property
    def allows_extras(self) -> bool:
        return any(rule is not False for rule in self._extra_rules)

    def is_closed(self, *, at_root: bool) -> bool:
        return (self.lists_properties or at_root) and not self.allows_extras

    @cached_property
    def _extra_rules(self) -> list[Any]:
        return self.values("additionalProperties") + self.values("unevaluatedProperties")

    @cached_property
    def extras(self) -> "Shape":
        return Shape(self.root, self._extra_rules)

    def member(self, name: str) -> "Shape | None":
        """The shape of a property that is declared, by name or by pattern."""
        if name in self.properties:
            return self.properties[name]
        matching = [
            schema
            for group in self.values("patternProperties")
            for pattern, schema in group.items()
            if regex.search(pattern, name, timeout=PATTERN_SECONDS)
        ]
        return Shape(self.root, matching) if matching else None

    def item(self, index: int) -> "Shape":
        return self._leading[index] if index < len(self._leading) else self._items

    @cached_property
    def _items(self) -> "Shape":
        return Shape(self.root, self.values("items") + self.values("additionalItems"))

    @cached_property
    def _leading(self) -> list["Shape"]:
        tuples = [
            rule for rule in self.values("prefixItems") + self.values("items") if isinstance(rule, list)
        ]
        length = max(map(len, tuples), default=0)
        return [Shape(self.root, [t[i] for t in tuples if i < len(t)]) for i in range(length)]
