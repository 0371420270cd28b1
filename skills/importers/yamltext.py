"""YAML as the JSON that its author meant: `1.10`, `no`, `12:30` and dates stay as they were typed."""

import re
from collections.abc import Collection
from typing import Any

import yaml
from django.utils.translation import gettext as _

from skills.core import jsontext

MAX_BYTES = 256 * 1024
# References repeat what they point at, so a short file can stand for a huge document.
MAX_EXPANDED = 1024 * 1024
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_NULLS = ("", "~", "null")
_BOOLEANS = {"true": True, "false": False}
_WORDS = {**_BOOLEANS, "yes": True, "no": False, "on": True, "off": False}
_TAGS = {f"tag:yaml.org,2002:{kind}" for kind in ("str", "seq", "map")}
# Keys of a schema whose values are of that schema's type.
_INSTANCES = ("default", "enum", "const", "examples")
_FLAGS = ("required", "nullable", "additionalProperties", "uniqueItems")


def loads(data: bytes, *, texts: Collection[str] = (), flags: Collection[str] = ()) -> Any:
    """`texts` names top-level keys of strings, and `flags` any keys of booleans. Raises ValueError."""
    if len(data) > MAX_BYTES:
        raise ValueError(_("The file may hold %(limit)d KiB at most.") % {"limit": MAX_BYTES >> 10})
    try:
        node = yaml.compose(data, yaml.BaseLoader)
        return jsontext.tidy(_Reader(texts, flags).value(node, "document"), lenient=True) if node else None
    except yaml.MarkedYAMLError as error:
        cause = error.problem or ""
        if cause.startswith("mapping values"):
            cause = _("check the indentation, and put quotes around a text that holds a colon")
        raise ValueError(_at(error.problem_mark, cause)) from None
    except yaml.YAMLError:
        raise ValueError(_("The file is not UTF-8 text. Save it as UTF-8.")) from None
    except RecursionError:
        raise ValueError(_("The YAML is nested too deeply, or contains itself.")) from None


def _at(mark: Any, cause: str) -> str:
    return _("Not valid YAML at line %(line)d: %(cause)s.") % {"line": mark.line + 1, "cause": cause}


class _Reader:
    def __init__(self, texts: Collection[str], flags: Collection[str]) -> None:
        self._texts = texts
        self._flags = (*_FLAGS, *flags)
        self._size = 0

    def value(self, node: yaml.Node, kind: str) -> Any:
        self._size += 4 + len(node.value)
        if self._size > MAX_EXPANDED:
            reason = _("With its references written out, the YAML is over %(limit)d MiB.")
            raise ValueError(reason % {"limit": MAX_EXPANDED >> 20})
        if node.tag not in _TAGS:
            raise ValueError(_at(node.start_mark, _("remove the tag that starts with !")))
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
            self._size += len(name := key.value)
            if name in own:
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
