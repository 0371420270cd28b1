"""Mending the arguments that a model sent, where only one reading is possible."""

from typing import Any

from skills.core.errors import Invalid
from skills.core.portable import keys
from skills.core.repair import defaults, rules, syntax
from skills.core.repair.mending import Mender
from skills.core.repair.report import Change, report
from skills.core.validation import Checker, start_clock

BUDGET_SECONDS = 1.0


def repair(arguments: Any, checker: Checker, *, may_complete: bool) -> tuple[Any, list[dict[str, str]]]:
    """The arguments, which may still be invalid, and what was done to them. The input is not changed.

    Raises Invalid if a string cannot be read. Only with `may_complete` is truncated JSON read.
    """
    value, changes = _read(arguments, may_complete)
    if isinstance(value, dict):
        value, rule = keys.restore(value, checker), rules.of(checker)
        start_clock(BUDGET_SECONDS)
        try:
            valid = next(checker.faults(value), None) is None
            if not valid:
                value, mended = Mender(checker, may_complete).mend(value, rule, checker.shape, ())
                changes += mended
            if rule.book.has_defaults:
                value, filled = defaults.fill(value, rule, checker, known_valid=valid)
                changes += filled
        except (TimeoutError, RecursionError, OverflowError):
            # Too costly to mend. Validation judges what there is.
            pass
    return value, report(changes, checker.subject)


def _read(arguments: Any, may_complete: bool) -> tuple[Any, list[Change]]:
    slips: list[str] = []
    if isinstance(arguments, str):
        try:
            arguments, slips = syntax.read(arguments.strip() or "{}", may_complete=may_complete)
        except ValueError as error:
            raise Invalid.at("arguments", str(error)) from None
    return {} if arguments is None else arguments, [Change((), kind) for kind in slips]
