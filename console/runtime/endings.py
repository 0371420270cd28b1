"""Telling web processes that calls have ended. Only a hint: the answers themselves are in the database."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from uuid import uuid4

from django.conf import settings

from console.runtime.bell import Bell, ring

_ID_BYTES = 36


@cache
def _bells() -> Path:
    (folder := settings.DATA_DIR / "broker" / "listeners").mkdir(parents=True, exist_ok=True)
    return folder


def announce(*call_ids: str) -> None:
    """A pipe keeps 4,096 bytes together, so give at most 113 ids."""
    note = "".join(call_ids).encode()
    if settings.REDIS_URL:
        from console.runtime import through_redis

        through_redis.send(note)
        return
    for entry in os.scandir(_bells()):
        if not ring(Path(entry), note):
            Path(entry).unlink(missing_ok=True)


def listen() -> Iterator[list[str]]:
    """The ids of the calls that end from now on. Blocks for ever."""
    unread = b""
    for note in _notes():
        unread += note
        ends = range(_ID_BYTES, len(unread) + 1, _ID_BYTES)
        yield [unread[end - _ID_BYTES : end].decode() for end in ends]
        unread = unread[len(ends) * _ID_BYTES :]


def _notes() -> Iterator[bytes]:
    if settings.REDIS_URL:
        from console.runtime import through_redis

        yield from through_redis.receive()
    # Opened before it is moved into view, because `announce` removes bells that nobody listens to.
    draft = _bells().with_name(f"{uuid4().hex}.draft")
    bell = Bell(draft)
    draft.rename(_bells() / draft.stem)
    while True:
        yield bell.wait(None)
