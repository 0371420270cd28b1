"""An OpenAPI document, with its local references looked through. Nothing is ever fetched."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from skills.core import jsontext
from skills.core.schemas import Schema, resolve
from skills.importers import expansion
from skills.importers.openapi import keywords

MAX_CHAIN = 64
# Many operations can share one large schema, so the work is bounded apart from the file's size.
MAX_WRITTEN_BYTES = 256 * 1024 * 1024
STEP_BYTES = 40
_CHOICES = ("anyOf", "oneOf")
_OWN_DEFINITIONS = ("#/definitions/", "#/$defs/")
# These say nothing about which values fit.
NOTES = ("description", "title", "default", "example", "examples", "deprecated", "readOnly", "writeOnly")


class Unusable(Exception):
    """Why an operation cannot be imported."""


class _Bound(str):
    """A reference whose target depends on where it stands."""

    target: Any = None


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: Any) -> str:
    """YAML reads a name such as 404 as a number."""
    return str(value).replace("\x00", "").strip() if isinstance(value, str | int | float) else ""


class Source:
    def __init__(self, document: dict[str, Any]) -> None:
        self.document = document
        self.is_swagger = "openapi" not in document
        self._reads_siblings = not self.is_swagger and not text(document["openapi"]).startswith("3.0")
        self._spent = expansion.tally()
        # Each entry holds its node, whose id could otherwise be reused.
        self._flat: dict[int, tuple[Any, Schema]] = {}
        _bind_references(document, ())

    def spend(self, size: int = STEP_BYTES) -> None:
        self._spent["written"] += size
        if self._spent["written"] > MAX_WRITTEN_BYTES:
            reason = _("With its references written out, the document is over %(limit)d MiB. Split it.")
            raise Unusable(reason % {"limit": MAX_WRITTEN_BYTES >> 20})

    def target(self, node: Any) -> Any:
        reference = mapping(node).get("$ref")
        if isinstance(reference, _Bound) and reference.target:
            return reference.target
        is_local = isinstance(reference, str) and reference.startswith("#/")
        return resolve(self.document, str(reference)) if is_local else None

    def follow(self, node: Any) -> dict[str, Any]:
        """A path, parameter, body, response or security scheme, which may be given by reference."""
        self.spend()
        for _step in range(MAX_CHAIN + 1):
            if "$ref" not in mapping(node):
                return mapping(node)
            if not isinstance(target := self.target(node), dict):
                raise Unusable(_unfollowed(node))
            self.spend(len(jsontext.dumps(target)))
            node = target | {key: value for key, value in node.items() if key != "$ref"}
        raise Unusable(_too_long())

    def alias(self, node: Any) -> tuple[Any, str, Schema]:
        """Looks through references that add only notes. Gives the schema, its name, and those notes."""
        name, notes = "", dict[str, Any]()
        for _step in range(MAX_CHAIN + 1):
            own = self._own(node)
            said = {key for key in own if key not in NOTES and key in keywords.KNOWN}
            if said == {"$ref"} and isinstance(target := self.target(node), dict):
                name, node = name or node["$ref"].rpartition("/")[2], target
            elif said == {"allOf"} and len(listed(own["allOf"])) == 1:
                node = own["allOf"][0]
            else:
                return node, name, notes
            notes = {key: own[key] for key in NOTES if key in own} | notes
        raise Unusable(_too_long())

    def flat(self, node: Any) -> Schema:
        """One level of JSON Schema, with `$ref` and `allOf` merged in. Its subschemas stay as they were."""
        if id(node) not in self._flat:
            merged: Schema = {}
            for part in self._parts(node, set(), ()):
                merged = _merge(merged, part)
                self.spend(STEP_BYTES + sum(len(v) for v in merged.values() if isinstance(v, dict | list)))
            self._flat[id(node)] = node, keywords.standard(merged)
        return self._flat[id(node)][1]

    def _own(self, node: Any) -> Schema:
        if not isinstance(node, dict):
            return {"not": {}} if node is False else {}
        if "$ref" in node and not self._reads_siblings:
            return {key: node[key] for key in ("$ref", "nullable", "x-nullable", *NOTES) if key in node}
        return node

    def _parts(self, node: Any, seen: set[int], heirs: tuple[int, ...]) -> Iterator[Schema]:
        if id(node) in seen:
            return
        if len(heirs) > MAX_CHAIN:
            raise Unusable(_too_long())
        seen.add(id(node))
        own, heirs = dict(self._own(node)), (*heirs, id(node))
        if "$ref" in own and self.target(own) is None:
            warning = _unfollowed(own) + " " + _("Any value is accepted in its place.")
            yield {keywords.WARNINGS: [warning], "additionalProperties": True}
        for parent in filter(None, (self.target(own), *listed(own.pop("allOf", None)))):
            yield from self._parts(parent, seen, heirs)
        own.pop("$ref", None)
        for keyword in _CHOICES:
            # A Pet is a Cat or a Dog, and a Cat is a Pet. For the Cat, that choice is already made.
            if keyword in own and self._offers(listed(own[keyword]), heirs):
                del own[keyword]
                own.pop("discriminator", None)
        yield own

    def _offers(self, branches: list[Any], wanted: tuple[int, ...]) -> bool:
        pending, seen = list(branches), set()
        while pending:
            self.spend()
            if id(node := pending.pop()) in wanted:
                return True
            if isinstance(node, dict) and id(node) not in seen:
                seen.add(id(node))
                pending += [self.target(node), *(b for key in _CHOICES for b in listed(node.get(key)))]
        return False


def _merge(base: Schema, more: Schema) -> Schema:
    """Where both give a rule the later one holds, so nothing that the document allows is refused."""
    merged = base | more
    for keyword in ("required", keywords.WARNINGS):
        if isinstance(base.get(keyword), list):
            merged[keyword] = base[keyword] + listed(more.get(keyword))
    if inherited := mapping(base.get("properties")):
        merged["properties"] = inherited | {
            name: _refine(inherited.get(name), rule) for name, rule in mapping(more.get("properties")).items()
        }
    if "items" in base and "items" in more:
        merged["items"] = _refine(base["items"], more["items"])
    if any(keyword in base and keyword in more for keyword in _CHOICES):
        merged["additionalProperties"] = True
    return merged


def _refine(base: Any, more: Any) -> Any:
    if not isinstance(base, dict) or not isinstance(more, dict) or more.keys() & {"$ref", "allOf"}:
        return more
    return {"allOf": [base, more]}


def _bind_references(node: Any, scopes: tuple[Schema, ...]) -> None:
    """A pasted JSON Schema refers to its own `definitions` as if it were the whole document."""
    if isinstance(node, dict):
        if "definitions" in node or "$defs" in node:
            scopes = (node, *scopes)
        if scopes and isinstance(given := node.get("$ref"), str) and given.startswith(_OWN_DEFINITIONS):
            node["$ref"] = bound = _Bound(given)
            bound.target = next(filter(None, (resolve(scope, given) for scope in scopes)), None)
    for child in node.values() if isinstance(node, dict) else node:
        if isinstance(child, dict | list):
            _bind_references(child, scopes)


def _unfollowed(node: dict[str, Any]) -> str:
    reference = text(node["$ref"])[:200]
    if reference.startswith("#"):
        return _("The reference %(reference)s leads nowhere.") % {"reference": reference}
    reason = _("Only local references are followed, and %(reference)s is not one. Bundle the document.")
    return reason % {"reference": reference}


def _too_long() -> str:
    return _("References lead in a circle, or through more than %(limit)d steps.") % {"limit": MAX_CHAIN}
