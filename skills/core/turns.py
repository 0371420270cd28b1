"""The transactions of the call path, which many threads want at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from django.db import connection, transaction

_turn = threading.Lock()


@contextmanager
def writing() -> Iterator[None]:
    """SQLite's writers wait by sleeping ever longer, which starves some for seconds. Here they queue."""
    # Inside a transaction this thread already holds SQLite's lock, which the others are waiting for.
    queues = connection.vendor == "sqlite" and not connection.in_atomic_block
    with _turn if queues else nullcontext(), transaction.atomic():
        yield


def release_connection() -> None:
    """Hand a pooled connection back before a long wait."""
    if not connection.in_atomic_block:
        connection.close_if_unusable_or_obsolete()
