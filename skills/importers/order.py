"""A workflow can be saved only after the skills that it names."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypeVar

from skills.importers.items import Item, Unreadable

T = TypeVar("T")


def children_first(things: Sequence[T], items_of: Callable[[T], Iterable[Item | Unreadable]]) -> list[T]:
    """Items, or files of them. Those without a workflow keep their order, and come first."""
    items = [[item for item in items_of(thing) if isinstance(item, Item)] for thing in things]
    holders = {item.name: number for number, held in enumerate(items) for item in held}
    steps = {
        n: [name for item in held for name in _steps(item.fields.get("executor"))]
        for n, held in enumerate(items)
    }
    needs = {
        n: {holders[name] for name in names if name in holders} - {n} for n, names in steps.items() if names
    }
    try:
        last = [number for number in TopologicalSorter(needs).static_order() if number in needs]
    except CycleError:
        # Saving them says which step is at fault.
        last = list(needs)
    return [things[number] for number in (*(n for n in steps if n not in needs), *last)]


def _steps(holder: Any) -> Iterator[str]:
    if isinstance(holder, dict):
        if isinstance(holder.get("skill"), str):
            yield holder["skill"]
        for key in ("steps", "parallel"):
            for step in holder[key] if isinstance(holder.get(key), list) else ():
                yield from _steps(step)
