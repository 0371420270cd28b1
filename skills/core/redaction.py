"""Keeping credentials out of results, errors and the log."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote, quote_plus

from skills.core.shapes import Shape

MASK = "[redacted]"
# Masking every occurrence of a shorter value would shred ordinary text.
MIN_VALUE_LENGTH = 4

_SENSITIVE = re.compile(
    r"(pass(word|wd|phrase)|secret|(api|access|secret|private)key|authorization|cookie|credentials?"
    r"|(access|refresh|auth|id|api|bearer|session|secret|private)token|密码|密钥|口令)$|^(token|pwd)$"
)
# A field held as text: "name": "value", name: 'value' or name=value. The closing quote is left out,
# because a model's output may be cut off. A bare value after a colon is prose, and stays.
_FIELD = re.compile(r"""(?<![\w-])([\w-]{1,64}+)(["']?\s{0,8}+[:=]\s{0,8}+(["'])|=)""")
_VALUES = {
    '"': re.compile(r'(?:[^"\\]++|\\.)*+'),
    "'": re.compile(r"(?:[^'\\]++|\\.)*+"),
    None: re.compile(r"""[^\s&,;"')]*+"""),
}
_NO_SCHEMA = Shape({}, [])


@lru_cache(maxsize=4096)
def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def is_sensitive(name: str) -> bool:
    """True for `apiKey` and `X-Auth-Token`, but not for `max_tokens` or `next_page_token`."""
    return bool(_SENSITIVE.search(_folded(name[-64:])))


@lru_cache(maxsize=8192)
def _marked(shape: Shape) -> bool | None:
    """What a schema says about a field. `x-sensitive: false` clears one that only sounds secret."""
    if said := shape.values("x-sensitive"):
        return any(said)
    return True if True in shape.values("writeOnly") or "password" in shape.values("format") else None


class Redactor:
    """Masks the secret values of one call, fields with sensitive names, and fields that a schema marks."""

    def __init__(self, parent: "Redactor | None" = None) -> None:
        self._values: set[str] = set(parent._values if parent else ())
        self._names: set[str] = set()

    def add(self, value: str) -> None:
        """Mask this value wherever it turns up, also as JSON, Python or a URL would spell it."""
        if len(value) >= MIN_VALUE_LENGTH:
            spellings = {json.dumps(value, ensure_ascii=plain)[1:-1] for plain in (True, False)}
            spellings |= {repr(value)[1:-1], repr(value.encode())[2:-1]}
            spellings |= {text.replace("/", "\\/") for text in spellings}
            self._values |= {value, quote(value), quote(value, safe=""), quote_plus(value), *spellings}

    def learn(self, arguments: Any, shape: Shape) -> None:
        """An upstream may echo a sensitive argument under any name, so its value is masked too."""
        # Arguments that were refused may hold a marked field at the wrong depth, or inside a string.
        self._names |= _folded_marked_names(shape)
        self._walk(arguments, shape, learning=True)

    def text(self, text: str) -> str:
        text, pieces, done = self._without_values(text), [], 0
        for found in _FIELD.finditer(text) if ":" in text or "=" in text else ():
            if found.start() >= done and self._is_secret(found[1]):
                value = _VALUES[found[3]].match(text, found.end())
                if value and value[0]:
                    pieces += [text[done : found.end()], MASK]
                    done = value.end()
        return "".join(pieces) + text[done:]

    def value(self, value: Any, shape: Shape | None = None) -> Any:
        return self._walk(value, shape or _NO_SCHEMA, learning=False)

    def _without_values(self, text: str) -> str:
        for value in sorted(self._values, key=len, reverse=True):
            text = text.replace(value, MASK)
        return text

    def _is_secret(self, name: str) -> bool:
        return is_sensitive(name) or (bool(self._names) and _folded(name[-64:]) in self._names)

    def _walk(self, value: Any, shape: Shape, *, learning: bool, name: str = "") -> Any:
        marked = _marked(shape) if shape.schemas else None
        is_secret = self._is_secret(name) if marked is None and name else marked
        # `has_password: true` gives nothing away.
        if is_secret and not isinstance(value, bool) and value not in (None, ""):
            if learning and isinstance(value, str | int):
                self.add(str(value))
            return MASK
        if isinstance(value, dict):
            return {
                self._without_values(key): self._walk(item, _member(shape, key), learning=learning, name=key)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self._walk(item, shape.item(n), learning=learning) for n, item in enumerate(value)]
        if isinstance(value, str):
            return self._without_values(value) if marked is False else self.text(value)
        return MASK if isinstance(value, int) and str(value) in self._values else value


def _member(shape: Shape, name: str) -> Shape:
    try:
        return (shape.member(name) or shape.extras) if shape.schemas else shape
    except TimeoutError:
        return shape.extras


@lru_cache(maxsize=8192)
def _folded_marked_names(shape: Shape) -> frozenset[str]:
    return frozenset(_folded(name[-64:]) for name in _marked_names(shape, 0))


def _marked_names(shape: Shape, depth: int) -> Iterator[str]:
    for name, member in shape.properties.items():
        if _marked(member):
            yield name
            yield from (
                alias for names in member.values("x-aliases") if isinstance(names, list) for alias in names
            )
        elif depth < 2:
            yield from _marked_names(member, depth + 1)
