"""Enqueueing a call from domain code, which knows nothing of the broker."""

from collections.abc import Callable
from functools import partial
from uuid import UUID

from django.db import transaction

_enqueue: Callable[[str], None] | None = None


def use(enqueue: Callable[[str], None]) -> None:
    global _enqueue
    _enqueue = enqueue


def send(call_id: UUID | str) -> None:
    """On commit, because a worker drops the message of a call that it cannot see yet."""
    assert _enqueue is not None
    transaction.on_commit(partial(_enqueue, str(call_id)))
