"""OpenAPI 3 and Swagger 2.0: one HTTP skill per operation."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from skills.core import jsontext
from skills.core.names import MAX_NAME
from skills.importers.items import Item, Unreadable
from skills.importers.openapi import operations
from skills.importers.openapi.operations import Operation
from skills.importers.openapi.source import Source, Unusable, mapping, text
from skills.registry.kinds.http import METHODS, url_fault

MAX_OPERATIONS = 10_000


def is_document(document: Any) -> bool:
    return isinstance(document, dict) and any(text(document.get(key)) for key in ("openapi", "swagger"))


def read(document: dict[str, Any], base_url: str = "") -> Iterator[Item | Unreadable]:
    if fault := _fault(document, base_url := base_url.strip()):
        yield Unreadable("", fault)
        return
    source = Source(document)
    found: list[Operation] = []
    for path, entry in mapping(document.get("paths")).items():
        try:
            found += () if path.startswith("x-") else _operations(path, source.follow(entry))
        except Unusable as error:
            yield Unreadable(jsontext.storable(path, 300), str(error))
        if len(found) > MAX_OPERATIONS:
            reason = _("A document may hold %(limit)d operations at most. Split it.")
            yield Unreadable("", reason % {"limit": MAX_OPERATIONS})
            return
    if not found:
        yield Unreadable("", _("The document has no operations under paths."))
    for operation, name in zip(found, _names(found), strict=True):
        try:
            item = operations.item(source, operation, name, base_url)
        except Unusable as error:
            yield Unreadable(f"{operation.place} ({name})", str(error))
            continue
        if (declared := text(operation.own.get("operationId"))) and declared != name:
            warning = _("The operationId %(id)s is used twice or cannot be a name, so it was changed.")
            item = replace(item, warnings=[warning % {"id": repr(declared[:200])}, *item.warnings])
        yield item


def _fault(document: dict[str, Any], base_url: str) -> str:
    version = text(document.get("openapi", document.get("swagger")))
    if version.partition(".")[0] != ("3" if "openapi" in document else "2"):
        return _("Only OpenAPI 3 and Swagger 2.0 can be read, not %(version)s.") % {"version": version[:20]}
    if base_url and (fault := url_fault(base_url)):
        return f"base_url: {fault}"
    if re.search(r"[?#{}]", base_url):
        return "base_url: " + _("Give the address without a query or placeholders.")
    return ""


def _operations(path: str, entry: dict[str, Any]) -> list[Operation]:
    given = [(key, own) for key, own in entry.items() if key.upper() in METHODS]
    given += mapping(entry.get("additionalOperations")).items()
    return [Operation(method.upper(), path, mapping(own), entry) for method, own in given]


def _names(found: list[Operation]) -> list[str]:
    """No name depends on the order of the document, so that reordering it cannot swap two skills."""
    declared = [text(operation.own.get("operationId")) for operation in found]
    wanted = [_legal(given) or _from_place(op) for given, op in zip(declared, found, strict=True)]
    as_declared, uses = Counter(declared), Counter(wanted)
    names = []
    for operation, given, name in zip(found, declared, wanted, strict=True):
        is_own = uses[name] == 1 or (name == given and as_declared[given] == 1)
        if not is_own or len(name) > MAX_NAME:
            mark = jsontext.digest([operation.method, operation.path])[:6]
            name = f"{name[:100]}_{operation.method.lower()}_{mark}" if given else f"{name[:100]}_{mark}"
        names.append(name)
    return names


def _legal(name: str) -> str:
    return "".join(c if c.isprintable() and c != "/" else "_" for c in name[:1000])


def _from_place(operation: Operation) -> str:
    """GET /pets/{id} is get_pets_by_id."""
    words = re.findall(r"\w+", operation.path[:1000].replace("{", " by "))
    return "_".join([operation.method.lower(), *(words or ["root"])])
