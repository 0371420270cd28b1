"""Other readings of a single value that the schema refused."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from skills.core.repair import dates
from skills.core.repair.rules import Branch
from skills.core.schemas import enum_key
from skills.core.validation import identity

MAX_LENGTH = 200
# No leading zeros, which a number would lose, and no separators, which countries read differently.
_NUMBER = re.compile(r"[+-]?((0|[1-9][0-9]*)(\.[0-9]+)?|\.[0-9]+)([eE][+-]?[0-9]{1,2})?")
_LITERALS = {"true": True, "false": False, "null": None}


def readings(value: Any, branch: Branch) -> Iterator[tuple[Any, str]]:
    """Each with the kind of repair that it would be, the most faithful first."""
    if value is None or len(text := enum_key(value).strip()) > MAX_LENGTH:
        return
    yield from _choices(text, branch)
    if not isinstance(value, str):
        return
    if text.lower() in _LITERALS:
        yield _LITERALS[text.lower()], "type"
    elif _NUMBER.fullmatch(text):
        exact = Decimal(text)
        if Decimal(repr(float(text))) == exact and "." in text and branch.takes(0.5):
            yield float(text), "type"
        elif exact == int(exact):
            yield int(exact), "type"
        elif Decimal(repr(float(text))) == exact:
            yield float(text), "type"
    for name in branch.values("format"):
        if name in ("date", "date-time") and (written := dates.iso(text, with_time=name == "date-time")):
            yield written, "date"


def _choices(text: str, branch: Branch) -> Iterator[tuple[Any, str]]:
    allowed = [value for values in branch.values("enum") for value in values] + branch.values("const")
    keys = [(enum_key(value), value) for value in allowed]
    synonyms = [
        (word, value)
        for declared in branch.values("x-synonyms")
        for key, value in keys
        for word in declared.get(key, ())
    ]
    for spell in (str, str.casefold, _loosely):
        for kind, options in (("enum", keys), ("synonym", synonyms)):
            found = {identity(value): value for word, value in options if spell(word) == spell(text)}
            if len(found) == 1:
                yield next(iter(found.values())), kind
            if found:
                return


def _loosely(text: str) -> str:
    """`In progress` is `in_progress`. A hyphen beside a digit may be a sign or a range, and stays."""
    return re.sub(r"(?<=[^\W\d_])[ _-](?=[^\W\d_])", "", text.casefold())
