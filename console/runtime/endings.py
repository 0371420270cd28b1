"""Telling web processes that a call has ended. Only a hint: the answer itself is in the database."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from uuid import uuid4

import redis
from django.conf import settings

from console.runtime.bell import Bell, ring

logger = logging.getLogger(__name__)

_CHANNEL = "skillyard:ended"
_ID_BYTES = 36


@cache
def redis_client() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, socket_connect_timeout=2, socket_timeout=5)


@cache
def _bells() -> Path:
    (folder := settings.DATA_DIR / "broker" / "listeners").mkdir(parents=True, exist_ok=True)
    return folder


def announce(*call_ids: str) -> None:
    """A pipe keeps 4,096 bytes together, so give at most 113 ids."""
    note = "".join(call_ids).encode()
    if settings.REDIS_URL:
        with suppress(redis.RedisError):
            redis_client().publish(_CHANNEL, note)
        return
    for entry in os.scandir(_bells()):
        if not ring(Path(entry), note):
            Path(entry).unlink(missing_ok=True)


def listen() -> Iterator[list[str]]:
    """The ids of the calls that end from now on. Blocks for ever."""
    return _from_redis() if settings.REDIS_URL else _from_bell()


def _ids(notes: bytes) -> list[str]:
    return [notes[end - _ID_BYTES : end].decode() for end in range(_ID_BYTES, len(notes) + 1, _ID_BYTES)]


def _from_bell() -> Iterator[list[str]]:
    # Opened before it is moved into view, because `announce` removes bells that nobody listens to.
    draft = _bells().with_name(f"{uuid4().hex}.draft")
    bell = Bell(draft)
    draft.rename(_bells() / draft.stem)
    notes = b""
    while True:
        notes += bell.wait(None)
        yield (call_ids := _ids(notes))
        notes = notes[len(call_ids) * _ID_BYTES :]


def _from_redis() -> Iterator[list[str]]:
    while True:
        try:
            with redis_client().pubsub(ignore_subscribe_messages=True) as subscription:
                subscription.subscribe(_CHANNEL)
                while True:
                    if message := subscription.get_message(timeout=2):
                        yield _ids(message["data"])
        except redis.RedisError as error:
            logger.warning("Waiting calls fall back to polling, because Redis is down: %s", error)
            time.sleep(1)
