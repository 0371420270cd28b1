"""Checking a value against a user's schema, in bounded time, with a reason for each bad field."""

import copy
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from datetime import date, datetime
from fractions import Fraction
from functools import cache, partial
from importlib import import_module
from itertools import islice
from types import SimpleNamespace
from typing import Any

import regex
from django.utils.translation import gettext as _
from jsonschema import FormatChecker, ValidationError, validators
from referencing import Registry

from skills.core.errors import Problem
from skills.core.reasons import explain, unknown_name
from skills.core.schemas import Path, Schema, dialect, place, walk
from skills.core.shapes import PATTERN_SECONDS, Shape

BUDGET_SECONDS = 2.0
MAX_PROBLEMS = 100

_deadline: ContextVar[float] = ContextVar("validation_deadline")

# jsonschema calls re.search from five keywords. Swapping the module bounds them all.
for _module in ("_keywords", "_legacy_keywords", "_utils"):
    vars(import_module(f"jsonschema.{_module}"))["re"] = SimpleNamespace(
        search=partial(regex.search, timeout=PATTERN_SECONDS)
    )

# Other formats stay hints for the model, as the specification says.
_formats = FormatChecker(formats=())


@_formats.checks("date", raises=ValueError)
def _is_date(value: object) -> bool:
    return not isinstance(value, str) or date.fromisoformat(value).isoformat() == value


@_formats.checks("date-time", raises=ValueError)
def _is_date_time(value: object) -> bool:
    return not isinstance(value, str) or (
        _is_date(value[:10]) and bool(datetime.fromisoformat(value.upper()))
    )


def start_clock(seconds: float = BUDGET_SECONDS) -> None:
    """Checks in this thread raise TimeoutError once they have used this much processor time."""
    _deadline.set(time.thread_time() + seconds)


def check_clock() -> None:
    if time.thread_time() > _deadline.get():
        raise TimeoutError


def _timed(keyword: Callable[..., Any]) -> Callable[..., Any]:
    def check(*args: Any) -> Any:
        check_clock()
        return keyword(*args)

    return check


def identity(value: Any) -> Any:
    """Hashable, and equal when JSON values are: 1 is 1.0, but is not true."""
    if isinstance(value, dict):
        return frozenset((key, identity(item)) for key, item in value.items())
    if isinstance(value, list):
        return ("array", *map(identity, value))
    return isinstance(value, bool), value


def _unique_items(validator: Any, wanted: bool, value: Any, schema: Schema) -> Iterator[ValidationError]:
    # The stock keyword is quadratic for objects.
    if wanted and isinstance(value, list) and len(set(map(identity, value))) < len(value):
        yield ValidationError("has repeated items")


def _multiple_of(validator: Any, step: float, value: Any, schema: Schema) -> Iterator[ValidationError]:
    # In binary floating point, 19.99 is no multiple of 0.01.
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError("is not a multiple")


@cache
def _bounded(base: Any) -> Any:
    keywords = {**base.VALIDATORS, "uniqueItems": _unique_items, "multipleOf": _multiple_of}
    return validators.extend(base, {name: _timed(keyword) for name, keyword in keywords.items()})  # type: ignore[no-untyped-call]


class Checker:
    """A compiled schema. With `closed`, names that the schema does not mention are errors."""

    def __init__(self, schema: Schema, *, subject: str, closed: bool = True) -> None:
        self.subject = subject
        self.closed = closed
        plain = copy.deepcopy(schema)
        for _path, part in walk(plain):
            # Either would switch jsonschema to a stock validator, or move the base of references.
            for keyword in ("$schema", "$id", "id"):
                part.pop(keyword, None)
            # jsonschema does not say which property a bare `false` refused.
            for name, rule in part.get("properties", {}).items():
                if rule is False:
                    part["properties"][name] = {"not": {}}
        self.shape = Shape(plain)
        self._validator = _bounded(dialect(schema))(plain, registry=Registry(), format_checker=_formats)

    def accepts(self, value: Any, part: Schema) -> bool:
        """Whether a value meets one of `shape`'s subschemas. Needs a started clock, like `faults`."""
        return bool(self._validator.evolve(schema=part).is_valid(value))

    def faults(self, value: Any) -> Iterator[tuple[Path, str]]:
        if self.closed:
            yield from unknown_fields(self.shape, value, ())
        for error in self._validator.iter_errors(value):
            yield from explain(error, self.shape.root)

    def problems(self, value: Any) -> list[Problem]:
        start_clock()
        reasons: dict[str, str] = {}
        try:
            for path, reason in islice(self.faults(value), MAX_PROBLEMS):
                reasons.setdefault(place(path) or self.subject, reason)
        except (TimeoutError, RecursionError, OverflowError):
            reasons.setdefault(
                self.subject, _("Too costly to check against the schema. Send something smaller.")
            )
        return [{"field": field, "reason": reason} for field, reason in reasons.items()]


def unknown_fields(shape: Shape, value: Any, path: Path) -> Iterator[tuple[Path, str]]:
    if not shape.schemas:
        return
    check_clock()
    if isinstance(value, list):
        for index, item in enumerate(value):
            if isinstance(item, dict | list):
                yield from unknown_fields(shape.item(index), item, (*path, index))
    elif isinstance(value, dict):
        closed = shape.is_closed(at_root=not path)
        for name, item in value.items():
            member = shape.member(name)
            if member is None and closed:
                yield (*path, name), unknown_name(shape.properties)
            elif isinstance(item, dict | list):
                yield from unknown_fields(member or shape.extras, item, (*path, name))
