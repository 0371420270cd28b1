"""The rows of a CSV file, whatever its separator and whatever stands above its header."""

import csv
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from django.utils.translation import gettext as _

from skills.importers.history import fields
from skills.importers.history.jsonstream import Broken, bounded_lines
from skills.importers.items import Unreadable

_SEPARATORS = ",;\t|"
_MAX_LINES_ABOVE = 50


def rows(text: IO[str]) -> Iterator[tuple[str, Any] | Unreadable]:
    lines = bounded_lines(text)
    above, separator, header = _header(lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    label, number = _("line %(number)d"), above + 1
    try:
        for cells in reader:
            place, first, number = label % {"number": number}, number, above + reader.line_num + 1
            if not any(cell.strip() for cell in cells) or cells == header:
                continue
            if any(cell.strip() for cell in cells[len(header) :]):
                reason = _("There are more cells than headings. Quote a cell that holds the separator.")
                yield Unreadable(place, reason)
            elif number - first > 1 and _swallows_rows(cells, separator, len(header)):
                raise Broken(_("Line %(number)d opens a quote that is not closed.") % {"number": first})
            else:
                yield place, dict(zip(header, cells, strict=False))
    except csv.Error:
        reason = _("Line %(number)d opens a quote that is not closed, or has a cell of over 128 KiB.")
        raise Broken(reason % {"number": number}) from None


def _swallows_rows(cells: list[str], separator: str, width: int) -> bool:
    """A cell may hold line breaks, but not lines that are all as wide as the table."""
    inner = [line for cell in cells for line in cell.split("\n")[1:-1]]
    return bool(inner) and all(line.count(separator) == width - 1 for line in inner)


def _header(lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """The first line that names the required columns: its number, its separator and its cells."""
    best: set[str | None] = set()
    for number, line in enumerate(islice(lines, _MAX_LINES_ABOVE), 1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
            named = {fields.field_named(cell) for cell in cells} & {*fields.REQUIRED}
            if len(named) == len(fields.REQUIRED):
                return number, separator, _distinct(cells)
            best = max(best, named, key=len)
    if len(best) < 2:
        raise Broken(_("This is not JSON, JSON Lines, or CSV with the columns id, at, skill and status."))
    missing = ", ".join(name for name in fields.REQUIRED if name not in best)
    raise Broken(_("The header lacks these columns: %(names)s.") % {"names": missing})


def _distinct(header: list[str]) -> list[str]:
    for name in header:
        if fields.field_named(name) and header.count(name) > 1:
            raise Broken(_("The header has the column %(name)s twice.") % {"name": name})
    return header
