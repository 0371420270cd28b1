"""Self-contained schemas for an operation's arguments and result, of a size that a version can hold."""

import re
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from skills.core import jsontext
from skills.core.schemas import Schema, walk
from skills.importers.openapi import keywords
from skills.importers.openapi.source import STEP_BYTES, Source, listed, mapping

MAX_BYTES = 192 * 1024
# Levels of JSON, of which a stored schema may have 64.
_MAX_DEPTH = 56
_INLINE_DEPTH = 24
_DESCRIBED_DEPTH = 4
_OUTLINE_FIELDS = 200
_OUTLINE_DEPTH = 4
_SUBSCHEMAS = (*keywords.ONE, *keywords.SEVERAL, *keywords.BY_NAME)


def arguments(source: Source, root: Schema, body: set[str], *, xml: bool) -> tuple[Schema, list[str]]:
    """The schema and its warnings. `body` names the arguments that make up the body."""
    copy = _Copy(source, root, body, xml=xml, terse=False)
    if copy.is_cut:
        copy = _Copy(source, root, body, xml=xml, terse=True)
        copy.warnings[_("The schema is very large, so its deeper parts have no descriptions.")] = None
    if copy.is_cut:
        copy.warnings[_("The schema is very large, so its deepest parts accept any value.")] = None
        # Under these keywords, a looser part would make the whole stricter.
        for _path, part in walk(copy.schema):
            for keyword in ("not", "if", "then", "else"):
                part.pop(keyword, None)
            if "oneOf" in part:
                part.setdefault("anyOf", part.pop("oneOf"))
    return copy.schema, list(copy.warnings)


def writable(source: Source, schema: Schema) -> Schema:
    """Without the properties that only the server sets."""
    properties = schema.get("properties", {})
    if not (hidden := {name for name, rule in properties.items() if source.flat(rule).get("readOnly")}):
        return schema
    kept = schema | {"properties": {name: rule for name, rule in properties.items() if name not in hidden}}
    required = [name for name in kept.pop("required", []) if name not in hidden]
    return kept | {"required": required} if required else kept


@dataclass
class _Shared:
    name: str
    may_inline: bool
    schema: Schema = field(default_factory=dict)
    uses: list[Schema] = field(default_factory=list)


class _Copy:
    """Copies breadth first, so that when room runs out it is the deepest parts that are loosened."""

    def __init__(self, source: Source, root: Schema, body: set[str], *, xml: bool, terse: bool) -> None:
        self._source, self._body, self._xml, self._terse = source, body, xml, terse
        self._room = MAX_BYTES
        self._shared: dict[int, _Shared] = {}
        self.warnings: dict[str, None] = {}
        self.is_cut = False
        self.schema: Schema = {}
        self._pending = deque([(root, self.schema, 0, True)])
        while self._pending and (terse or not self.is_cut):
            self._fill(*self._pending.popleft())
        self._place_shared()

    def _fill(self, node: Any, into: Schema, depth: int, in_body: bool) -> None:
        schema = writable(self._source, self._source.flat(node)) if depth else node
        self.warnings |= dict.fromkeys(map(str, schema.get(keywords.WARNINGS, ())))
        own = self._own(schema, depth, in_body)
        names = [name for key in keywords.BY_NAME for name in schema.get(key, ())]
        count = 1 + len(names) + sum(len(schema.get(key, ())) for key in keywords.SEVERAL)
        size = len(jsontext.dumps([own, names]).encode()) + STEP_BYTES * count
        self._source.spend(size)
        if depth and (size > self._room or depth > _MAX_DEPTH):
            self.is_cut = True
            into |= {"type": schema["type"]} if "type" in schema else {}
            if not keywords.types(schema) or "object" in keywords.types(schema):
                into["additionalProperties"] = True
            return
        self._room -= size
        # Notes beside a reference are already there, and outrank those of its target.
        into |= own | into
        for keyword, value in schema.items():
            if keyword in keywords.BY_NAME:
                into[keyword] = {
                    name: self._child(rule, depth + 2, in_body if depth else name in self._body)
                    for name, rule in value.items()
                }
            elif keyword in keywords.SEVERAL:
                into[keyword] = [self._child(rule, depth + 2, in_body) for rule in value]
            elif keyword in keywords.ONE:
                into[keyword] = self._child(value, depth + 1, in_body)

    def _own(self, schema: Schema, depth: int, in_body: bool) -> Schema:
        dropped = {*_SUBSCHEMAS, keywords.WARNINGS, "readOnly", *(() if self._xml else ("xml",))}
        own = {key: value for key, value in schema.items() if key not in dropped}
        # The gateway fills in defaults. In an update, that would overwrite fields that the caller left alone.
        if in_body and (default := own.pop("default", None)) is not None:
            own["description"] = f"{own.get('description', '')} (default: {jsontext.dumps(default)})".strip()
        if self._terse and depth > _DESCRIBED_DEPTH:
            return {key: own[key] for key in own if key not in ("description", "title", "examples")}
        return own

    def _child(self, node: Any, depth: int, in_body: bool) -> Any:
        if isinstance(node, bool):
            return node
        target, name, notes = self._source.alias(node)
        use = self._own(keywords.standard(notes), depth, in_body) if notes else {}
        if use:
            self._room -= (size := len(jsontext.dumps(use).encode()))
            self._source.spend(size)
        may_recur = name or mapping(target).keys() & {"$ref", "allOf"}
        if not may_recur or self._is_small(self._source.flat(target)):
            self._pending.append((target, use, depth, in_body))
            return use
        if id(target) not in self._shared:
            shared = self._shared[id(target)] = _Shared(name, depth <= _INLINE_DEPTH)
            self._pending.append((target, shared.schema, depth if shared.may_inline else 6, in_body))
        self._shared[id(target)].uses.append(use)
        return use

    @staticmethod
    def _is_small(schema: Schema) -> bool:
        has_parts = any(not isinstance(schema.get(keyword, True), bool) for keyword in _SUBSCHEMAS)
        return not has_parts and len(schema.get("enum", ())) <= 30

    def _place_shared(self) -> None:
        """What is used once stands in its place. What is repeated or recursive goes under `$defs`."""
        definitions: Schema = {}
        for number, shared in enumerate(self._shared.values()):
            if shared.may_inline and len(shared.uses) == 1:
                shared.uses[0] |= shared.schema | shared.uses[0]
                continue
            name = re.sub(r"[^\w.-]", "_", shared.name, flags=re.ASCII)[-60:] or "Part"
            while name in definitions:
                name = f"{name}_{number}"
            definitions[name] = shared.schema
            for use in shared.uses:
                use["$ref"] = f"#/$defs/{name}"
        if definitions:
            self.schema["$defs"] = definitions


def outline(source: Source, node: Any) -> Schema:
    """A result's fields, described but not enforced: services stray from their documents all the time,
    and a write that took effect must not be reported as failed for that."""
    root: Schema = {}
    pending, room = deque([(node, root, 0)]), _OUTLINE_FIELDS
    while pending:
        node, into, depth = pending.popleft()
        schema = source.flat(node)
        branches = [b for b in listed(schema.get("anyOf") or schema.get("oneOf")) if b != keywords.NULL]
        if len(branches) == 1:
            schema = source.flat(branches[0]) | schema
        if "description" in schema:
            into["description"] = jsontext.storable(schema["description"], 200)
        if "type" in schema:
            into["x-type"] = schema["type"]
        if schema.get("format") == "password" or schema.get("writeOnly") or "x-sensitive" in schema:
            into["x-sensitive"] = schema.get("x-sensitive", True)
        fields = schema.get("properties", {})
        source.spend(STEP_BYTES * (1 + len(branches)))
        if depth < _OUTLINE_DEPTH and "items" in schema:
            pending.append((schema["items"], into.setdefault("items", {}), depth + 1))
        if depth < _OUTLINE_DEPTH and 0 < len(fields) <= room:
            room -= len(fields)
            into["properties"] = {name: {} for name in fields}
            pending += [(rule, into["properties"][name], depth + 1) for name, rule in fields.items()]
    return root
