"""Filling in the schema's defaults, except those that would do harm."""

import copy
from collections.abc import Iterator
from typing import Any

from skills.core.repair.report import Change
from skills.core.repair.rules import Rule, shared
from skills.core.schemas import Path
from skills.core.validation import Checker, check_clock

# A default can be an object that has defaults of its own, or can make another one allowed.
MAX_ROUNDS = 8

Offer = tuple[Path, Any]


def fill(value: Any, rule: Rule, checker: Checker, *, known_valid: bool) -> tuple[Any, list[Change]]:
    changes = []
    faults = set() if known_valid else set(checker.faults(value))
    for _round in range(MAX_ROUNDS):
        offers = list(_offers(value, rule, checker, (), ()))
        if not offers:
            break
        before = value
        # All at once is the usual case, and costs one validation.
        for batch in [offers, *([offer] for offer in offers if len(offers) > 1)]:
            filled = _with(value, batch)
            if (remaining := set(checker.faults(filled))) <= faults:
                value, faults = filled, remaining
                changes += [Change(path, "default") for path, _default in batch]
                if batch is offers:
                    break
        if value is before:
            break
    return value, changes


def _offers(value: Any, rule: Rule, checker: Checker, path: Path, above: tuple[Rule, ...]) -> Iterator[Offer]:
    if not rule.heads or not isinstance(value, dict | list):
        return
    check_clock()
    branches = [branch for branch in rule.branches if branch.takes(value)]
    if len(branches) > 1:
        branches = [branch for branch in branches if branch.accepts(value, checker)] or branches
    branch = shared(rule.book, branches)
    above = (*above, rule)
    if isinstance(value, list):
        for index, item in enumerate(value):
            if isinstance(item, dict | list):
                yield from _offers(item, branch.item(index), checker, (*path, index), above)
        return
    for name, default in branch.defaults.items():
        member = branch.properties[name]
        # In a recursive schema, such a default would ask for itself without end.
        endless = isinstance(default, dict | list) and member in above
        if name not in value and not endless and member.accepts(default, checker):
            yield (*path, name), default
    for name, item in value.items():
        if isinstance(item, dict | list):
            yield from _offers(item, branch.member(name), checker, (*path, name), above)


def _with(value: Any, offers: list[Offer]) -> Any:
    """A copy of only those containers that lead to a default."""
    root = copy.copy(value)
    copied = set()
    for path, default in offers:
        holder = root
        for step in path[:-1]:
            if id(holder[step]) not in copied:
                holder[step] = copy.copy(holder[step])
                copied.add(id(holder[step]))
            holder = holder[step]
        holder[path[-1]] = copy.deepcopy(default)
    return root
