"""The transactions of the call path, which many threads want at once."""

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache

from django.db import connection, transaction

_threads = threading.Lock()


@cache
def _lock_file(database: str) -> int:
    return os.open(f"{database}-turn", os.O_CREAT | os.O_RDWR, 0o600)


@contextmanager
def _turn() -> Iterator[None]:
    file = _lock_file(connection.settings_dict["NAME"])
    with _threads:
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)


@contextmanager
def writing(*, one_statement: bool = False) -> Iterator[None]:
    """SQLite's writers wait by sleeping ever longer, which starves some for seconds. Here they queue."""
    # Inside a transaction this thread already holds SQLite's lock, which the others are waiting for.
    queues = connection.vendor == "sqlite" and not connection.in_atomic_block
    with _turn() if queues else nullcontext(), nullcontext() if one_statement else transaction.atomic():
        yield


def release_connection() -> None:
    """Hand a pooled connection back before a long wait."""
    if not connection.in_atomic_block:
        connection.close_if_unusable_or_obsolete()
