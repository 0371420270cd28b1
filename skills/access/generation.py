"""Caching that is never stale: every governed change replaces one token, and every request reads it."""

import secrets
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django.db import transaction

from skills.access.models import Generation
from skills.core import rows

T = TypeVar("T")

TOKEN = "SELECT token FROM skills_generation"


@contextmanager
def governed_change() -> Iterator[None]:
    """The transaction of a governed change.

    Writing the token first also queues changes behind each other, so what one reads inside stays true.
    """
    with transaction.atomic():
        _replace_token()
        yield
        # Again, so that nothing cached halfway through the change passes for its result.
        _replace_token()


def _replace_token() -> None:
    # Random, not counted, so that a restored database cannot repeat a token that is still cached.
    Generation.objects.update(token=secrets.randbits(63))


class Snapshot:
    """What this process has read since the last governed change. Treat its values as read-only."""

    def __init__(self, token: int) -> None:
        self.token = token
        self._values: dict[Hashable, Any] = {}

    def get(self, key: Hashable, load: Callable[[], T]) -> T:
        value: Any = self._values.get(key)
        # Misses are not kept, or made-up names and keys could fill the memory.
        if value is None and (value := load()) is not None:
            # Of two threads that loaded at once, both go on with the same value.
            value = self._values.setdefault(key, value)
        return value


_current = Snapshot(-1)


def snapshot() -> Snapshot:
    return snapshot_at(rows.select(TOKEN)[0][0])


def snapshot_at(token: int) -> Snapshot:
    """For code that has read TOKEN as a part of another query."""
    global _current
    current = _current
    if current.token != token:
        current = _current = Snapshot(token)
    return current
