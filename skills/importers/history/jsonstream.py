"""The values of a JSON array or of JSON Lines, one at a time, so that memory does not grow with the file."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from django.utils.translation import gettext as _

from skills.importers.items import Unreadable

MAX_RECORD = 1 << 20
_WRAPPERS = ("calls", "results", "data", "rows", "records", "items")
_SPACE = re.compile(r"\s*")
# Decimals stay as written, since the version 1.10 is not 1.1.
_DECODER = json.JSONDecoder(parse_float=str, strict=False)


class Broken(Exception):
    """A fault after which no further record can be found."""


class _Cursor:
    """A window on the text that always holds a whole record ahead."""

    def __init__(self, text: IO[str]) -> None:
        self._text, self._window, self._at, self.line = text, "", 0, 1

    def peek(self) -> str:
        """The next character that is not white space."""
        while True:
            if len(self._window) - self._at < MAX_RECORD and (more := self._text.read(MAX_RECORD)):
                self._window, self._at = self._window[self._at :] + more, 0
            space = _SPACE.match(self._window, self._at)
            if not space or not space[0]:
                return self._window[self._at : self._at + 1]
            self._move(space.end())

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self._at += found
        return found

    def value(self) -> Any:
        self.peek()
        try:
            value, end = _DECODER.raw_decode(self._window, self._at)
        except json.JSONDecodeError as error:
            # The window may end inside a record that is sound.
            reached = len(self._window) if error.msg.startswith("Unterminated") else error.pos
            if reached - self._at >= MAX_RECORD:
                reason = _("The record at line %(line)d is longer than 1 MiB.")
                raise Broken(reason % {"line": self.line}) from None
            self._move(error.pos)
            raise self.broken(error.msg.removesuffix(" at").removesuffix(" starting")) from None
        except (RecursionError, ValueError):
            raise self.broken(_("A value is too deep or too long")) from None
        self._move(end)
        return value

    def broken(self, cause: str) -> Broken:
        if self.peek() in ("/", "#", "`"):
            cause = _("Remove the comment or code fence")
        return Broken(_("Not valid JSON at line %(line)d: %(cause)s.") % {"line": self.line, "cause": cause})

    def _move(self, to: int) -> None:
        self.line += self._window.count("\n", self._at, to)
        self._at = to


def document(text: IO[str]) -> Iterator[tuple[str, Any]]:
    """Arrays of records, objects that hold one, and indented records that follow each other."""
    cursor = _Cursor(text)
    for number, record in enumerate(_values(cursor), 1):
        yield _("entry %(number)d") % {"number": number}, record


def _values(cursor: _Cursor) -> Iterator[Any]:
    while cursor.peek():
        if cursor.take("["):
            yield from _elements(cursor)
        elif cursor.take("{"):
            yield from _object(cursor)
        else:
            raise cursor.broken(_("Expecting an array or an object"))


def _elements(cursor: _Cursor) -> Iterator[Any]:
    while not cursor.take("]"):
        yield cursor.value()
        if not cursor.take(",") and cursor.peek() != "]":
            raise cursor.broken(_("Expecting a comma or the closing bracket"))


def _object(cursor: _Cursor) -> Iterator[Any]:
    members, is_wrapper = {}, False
    while not cursor.take("}"):
        name = cursor.value()
        if not isinstance(name, str) or not cursor.take(":"):
            raise cursor.broken(_("Expecting a name and a colon"))
        if name.lower() in _WRAPPERS and cursor.take("["):
            is_wrapper = True
            yield from _elements(cursor)
        else:
            members[name] = cursor.value()
        if not cursor.take(",") and cursor.peek() != "}":
            raise cursor.broken(_("Expecting a comma or the closing brace"))
    if not is_wrapper:
        yield members


def is_lines(head: str) -> bool:
    """Whether a text has one record on each line. Its first may be cut, as `tail` leaves it."""
    first = [line.strip() for line in head.lstrip().split("\n", 3)[:3]]
    wrapped = any(re.search(rf'"{name}"\s*:\s*\[', first[0]) for name in _WRAPPERS) and not any(first[1:])
    whole = any(line.startswith("{") and line.endswith(("}", "},")) for line in first)
    return whole and not wrapped and not first[0].startswith("[") and not first[0].endswith(("[", "{"))


def lines(text: IO[str]) -> Iterator[tuple[str, Any] | Unreadable]:
    """A broken line costs only itself."""
    label = _("line %(number)d")
    for number, line in enumerate(bounded_lines(text), 1):
        if not (line := line.strip().lstrip("\ufeff").removesuffix(",")):
            continue
        place = label % {"number": number}
        try:
            yield place, _DECODER.decode(line)
        except (RecursionError, ValueError) as error:
            cause = getattr(error, "msg", _("A value is too deep or too long"))
            cause = cause.removesuffix(" at").removesuffix(" starting")
            yield Unreadable(place, _("Not valid JSON: %(cause)s.") % {"cause": cause})


def bounded_lines(text: IO[str]) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_RECORD + 1), ""), 1):
        if len(line) > MAX_RECORD:
            raise Broken(_("Line %(number)d is longer than 1 MiB.") % {"number": number})
        yield line
