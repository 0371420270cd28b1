"""CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

# A cell that starts with one of these, also in its full-width form, would run as a formula.
_FORMULA = tuple("=+-@＝＋－＠")


def to_csv(rows: Iterable[Sequence[Any]]) -> bytes:
    """With a byte order mark, without which Excel garbles Chinese."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([_cell(value) for value in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _cell(value: Any) -> Any:
    if isinstance(value, str) and (value.lstrip().startswith(_FORMULA) or value.startswith(("\t", "\r"))):
        return f"'{value}"
    return value
