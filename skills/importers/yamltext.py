"""YAML as the JSON that its author meant: `1.10`, `no`, `12:30` and dates stay as they were typed."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import yaml
from django.utils.translation import gettext as _

from skills.core import jsontext
from skills.importers import expansion

MAX_BYTES = 256 * 1024
# References repeat what they point at, so a short file can stand for a huge document.
MAX_EXPANDED = 1024 * 1024
MAX_GROWTH = 20
MAX_NODES = 3_000_000
MAX_ADDED_TO_ZIP = 64 * 1024 * 1024
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_NULLS = ("", "~", "null")
_BOOLEANS = {"true": True, "false": False}
_WORDS = {**_BOOLEANS, "yes": True, "no": False, "on": True, "off": False}
_TAG = "tag:yaml.org,2002:"
_TAGS = {None, *(_TAG + kind for kind in ("str", "seq", "map", "int", "float", "bool", "null", "timestamp"))}
_FAST = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# Keys of a schema whose values are of that schema's type.
_INSTANCES = ("default", "enum", "const", "examples")
_FLAGS = ("required", "nullable", "additionalProperties", "uniqueItems")


def loads(
    data: bytes, *, texts: Collection[str] = (), flags: Collection[str] = (), limit: int = MAX_BYTES
) -> Any:
    """`texts` names top-level keys of strings, and `flags` any keys of booleans. Raises ValueError."""
    if len(data) > limit:
        raise ValueError(_("The file may hold %(limit)d KiB at most.") % {"limit": limit >> 10})
    try:
        node = _compose(data, max(MAX_EXPANDED, min(MAX_GROWTH * len(data), 2 * limit)))
        return jsontext.tidy(_Reader(texts, flags).value(node, "document"), lenient=True) if node else None
    except yaml.MarkedYAMLError as error:
        cause = error.problem or ""
        if cause.startswith("mapping values"):
            cause = _("check the indentation, and put quotes around a text that holds a colon")
        raise ValueError(_at(error.problem_mark, cause)) from None
    except yaml.reader.ReaderError as error:
        if "characters are not allowed" in error.reason:
            line = data.count(b"\n", 0, error.position) + 1
            raise ValueError(_("Remove the control character at line %(line)d.") % {"line": line}) from None
        raise ValueError(_("The file is not UTF-8 text. Save it as UTF-8.")) from None
    except RecursionError:
        raise ValueError(_too_deep()) from None


def _compose(data: bytes, room: int) -> yaml.Node | None:
    try:
        return _Composer(yaml.parse(data, _FAST), room).document()
    except yaml.MarkedYAMLError:
        if len(data) > MAX_BYTES:
            raise
    # The slow parser words its errors better, and reads the escaped surrogates that come from JSON.
    return _Composer(yaml.parse(data, yaml.BaseLoader), room).document()


def _too_deep() -> str:
    return _("The YAML is nested too deeply, or contains itself.")


def _at(mark: Any, cause: str) -> str:
    return _("Not valid YAML at line %(line)d: %(cause)s.") % {"line": mark.line + 1, "cause": cause}


class _Composer:
    """PyYAML's own composer has no limits, and the one in C crashes on deep nesting."""

    def __init__(self, events: Iterator[Any], room: int) -> None:
        self._events, self._room = events, room
        self._size = self._count = 0
        self._added = expansion.tally()
        self._anchors: dict[str, tuple[yaml.Node, int, int]] = {}

    def document(self) -> yaml.Node | None:
        found = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                node = self._node(event, 0)
                if found and node.value:
                    raise ValueError(_at(event.start_mark, _("keep one document in a file")))
                found = found or node
        return found

    def _node(self, event: Any, depth: int) -> yaml.Node:
        if depth > jsontext.MAX_DEPTH:
            raise ValueError(_too_deep())
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                cause = _("an alias has no anchor before it, or contains itself")
                raise ValueError(_at(event.start_mark, cause))
            node, size, count = self._anchors[event.anchor]
            self._grow(size, count)
            self._added["size"] += size
            self._added["count"] += count
            if self._added["size"] > MAX_ADDED_TO_ZIP or self._added["count"] > MAX_NODES:
                raise ValueError(_("The YAML aliases in the zip repeat too much in all. Split it."))
            return node
        if event.tag not in _TAGS:
            raise ValueError(_at(event.start_mark, _("remove the tag that starts with !")))
        size, count = self._size, self._count
        self._grow(4 + len(getattr(event, "value", "")), 1)
        if isinstance(event, yaml.ScalarEvent):
            style = "'" if event.tag == _TAG + "str" else event.style
            node = yaml.ScalarNode("", event.value, style=style)
        else:
            items = []
            while not isinstance(inner := next(self._events), yaml.CollectionEndEvent):
                items.append(self._node(inner, depth + 1))
            if isinstance(event, yaml.SequenceStartEvent):
                node = yaml.SequenceNode("", items)
            else:
                node = yaml.MappingNode("", list(zip(items[::2], items[1::2], strict=True)))
        node.start_mark = event.start_mark
        if event.anchor:
            self._anchors[event.anchor] = node, self._size - size, self._count - count
        return node

    def _grow(self, size: int, count: int) -> None:
        self._size += size
        self._count += count
        if self._size > self._room:
            reason = _("With its references written out, the YAML is over %(limit)d MiB.")
            raise ValueError(reason % {"limit": self._room >> 20})
        if self._count > MAX_NODES:
            raise ValueError(_("The YAML holds over %(limit)d keys and values.") % {"limit": MAX_NODES})


class _Reader:
    def __init__(self, texts: Collection[str], flags: Collection[str]) -> None:
        self._texts = texts
        self._flags = (*_FLAGS, *flags)

    def value(self, node: yaml.Node, kind: str) -> Any:
        if isinstance(node, yaml.ScalarNode):
            return (
                node.value if node.style and kind not in ("number", "boolean") else _scalar(node.value, kind)
            )
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, "string" if kind == "string" else "") for item in node.value]
        return self._mapping(node, self._texts if kind == "document" else ())

    def _mapping(self, node: yaml.Node, texts: Collection[str]) -> dict[str, Any]:
        beside = {key.value: value.value for key, value in node.value if key.value in ("type", "skill")}
        kinds = dict.fromkeys(self._flags, "boolean") | dict.fromkeys(texts, "string")
        if beside.get("type") in ("string", "str"):
            kinds |= dict.fromkeys(_INSTANCES, "string")
        elif beside.get("type") in ("boolean", "bool"):
            kinds["default"] = "boolean"
        elif beside.get("type") in ("integer", "int", "number", "float"):
            kinds["default"] = "number"
        elif "skill" in beside:
            # A workflow's step.
            kinds["version"] = "string"
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise ValueError(
                    _at(key.start_mark, _("put quotes around a text that starts with a bracket"))
                )
            if (name := key.value) in own:
                raise ValueError(_at(key.start_mark, _("%(key)s is given twice") % {"key": name[:64]}))
            read = self.value(value, kinds.get(name, ""))
            bases = read if isinstance(read, list) else [read]
            if name == "<<" and all(isinstance(base, dict) for base in bases):
                merged = {k: v for base in reversed(bases) for k, v in base.items()}
            else:
                own[name] = read
        return merged | own


def _scalar(text: str, kind: str) -> Any:
    if text.lower() in _NULLS:
        return None
    if kind == "string":
        return text
    if _NUMBER.fullmatch(text):
        return jsontext.loads(text)
    return (_WORDS if kind == "boolean" else _BOOLEANS).get(text.lower(), text)
