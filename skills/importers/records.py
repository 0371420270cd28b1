"""The records of a JSON document or a JSON Lines file, each with its place in the file."""

import io
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from django.utils.translation import gettext as _

from skills.core import jsontext
from skills.importers.items import Unreadable


def read(data: bytes, entries: Callable[[Any], Iterable[Any]]) -> Iterator[tuple[str, Any] | Unreadable]:
    """`entries` finds the records in one parsed value."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        yield Unreadable("", _("The file is not UTF-8 text. Save it as UTF-8."))
        return
    try:
        document = jsontext.loads(text, lenient=True)
    except ValueError as error:
        yield from _read_lines(text, str(error), entries)
        return
    yield from numbered(entries(document))


def numbered(entries: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    for number, entry in enumerate(entries, 1):
        yield _("entry %(number)d") % {"number": number}, entry


def _read_lines(
    text: str, fault_as_document: str, entries: Callable[[Any], Iterable[Any]]
) -> Iterator[tuple[str, Any] | Unreadable]:
    # Not splitlines(), which also splits at the U+2028 that a JSON string may hold.
    split = io.StringIO(text, newline=None)
    lines = ((number, line.rstrip("\n")) for number, line in enumerate(split, 1) if line.strip())
    first = list(islice(lines, 3))
    # An indented document that is broken somewhere gets one message, not one for each of its lines.
    if not _look_like_records([line.strip() for _number, line in first]):
        yield Unreadable("", fault_as_document if first else _("The file is empty."))
        return
    for number, line in chain(first, lines):
        place = _("line %(number)d") % {"number": number}
        try:
            document = jsontext.loads(line, lenient=True, first_line=number)
        except ValueError as error:
            yield Unreadable(place, str(error))
        else:
            yield from ((place, entry) for entry in entries(document))


def _look_like_records(lines: list[str]) -> bool:
    whole = any(line[0] + line[-1] in ("{}", "[]") for line in lines)
    return whole and not lines[0].endswith(("[", "{", ","))
