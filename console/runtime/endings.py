"""Telling web processes that calls have ended. Only a hint: every answer is in the database too."""

import os
import select
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from uuid import uuid4

from django.conf import settings

from console.runtime.bell import Bell, ring

_ID_BYTES = 36
# A pipe keeps this much together.
_NOTE_BYTES = select.PIPE_BUF


@cache
def _bells() -> Path:
    (folder := settings.DATA_DIR / "broker" / "listeners").mkdir(parents=True, exist_ok=True)
    return folder


def announce(ended: Mapping[str, str]) -> None:
    """Takes sealed answers by the call's id. One that is short goes along, which saves reading it."""
    note = b""
    for call_id, sealed in ended.items():
        line = f"{call_id}{sealed if _ID_BYTES + len(sealed) < _NOTE_BYTES else ''}\n".encode()
        if len(note) + len(line) > _NOTE_BYTES:
            _send(note)
            note = b""
        note += line
    _send(note)


def _send(note: bytes) -> None:
    if settings.REDIS_URL:
        from console.runtime import through_redis

        through_redis.send(note)
        return
    for entry in os.scandir(_bells()):
        if not ring(Path(entry), note):
            Path(entry).unlink(missing_ok=True)


def listen() -> Iterator[dict[str, str]]:
    """What is announced from now on. Blocks for ever."""
    unread = ""
    for note in _notes():
        *lines, unread = (unread + note.decode()).split("\n")
        yield {line[:_ID_BYTES]: line[_ID_BYTES:] for line in lines}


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
