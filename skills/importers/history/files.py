"""A history file as a stream of calls. Its content tells its format, not its name."""

import io
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, Any

import charset_normalizer
from django.utils.translation import gettext as _

from skills.core.errors import Invalid
from skills.importers.history import fields, jsonstream, tables
from skills.importers.history.fields import Reported
from skills.importers.history.moments import Calendar
from skills.importers.items import Unreadable

MAX_CALLS = 1_000_000
_HEAD = 256 * 1024
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
Reader = Callable[[IO[str]], Iterator[tuple[str, Any] | Unreadable]]


def read(
    file: IO[bytes], calendar: Calendar, *, field: str = "file", array_only: bool = False
) -> Iterator[Reported | Unreadable]:
    """Refuses a file that cannot be read to its end before it gives the first call."""
    try:
        text = io.TextIOWrapper(file, _encoding(file))
        reader = _reader(text.read(_HEAD), array_only)
        text.seek(0)
        for count, _record in enumerate(reader(text), 1):
            if count > MAX_CALLS:
                raise jsonstream.Broken(_("Import up to %(most)d calls at a time.") % {"most": MAX_CALLS})
    except jsonstream.Broken as fault:
        raise Invalid.at(field, str(fault)) from None
    except UnicodeError:
        raise Invalid.at(field, _("The file's encoding is mixed or unknown. Save it as UTF-8.")) from None
    text.seek(0)
    decimal = fields.decimal_mark(row[1] for row in islice(reader(text), 1000) if isinstance(row, tuple))
    text.seek(0)
    return _calls(reader(text), calendar, decimal)


def _encoding(file: IO[bytes]) -> str:
    head = file.read(_HEAD)
    file.seek(0)
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise jsonstream.Broken(_("This is a workbook or an archive. Save it as CSV, or unpack it."))
    # Cut between two characters.
    sample = head[: max(head.rfind(b"\n"), head.rfind(b","))] if len(head) == _HEAD else head
    match = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10).best()
    if match is None:
        raise UnicodeError
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def _reader(head: str, array_only: bool) -> Reader:
    start = head.lstrip()[:1]
    if array_only and start != "[":
        raise jsonstream.Broken(_("Send a JSON array of calls, or a multipart file."))
    if not start:
        raise jsonstream.Broken(_("The file is empty."))
    if jsonstream.is_lines(head):
        return jsonstream.lines
    return jsonstream.document if start in "[{" else tables.rows


def _calls(
    records: Iterator[tuple[str, Any] | Unreadable], calendar: Calendar, decimal: str
) -> Iterator[Reported | Unreadable]:
    for record in records:
        if isinstance(record, Unreadable):
            yield record
            continue
        try:
            yield fields.read(*record, calendar, decimal)
        except ValueError as error:
            yield Unreadable(record[0], str(error))
