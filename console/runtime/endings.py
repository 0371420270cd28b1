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


def announce(call_id: str) -> None:
    if settings.REDIS_URL:
        with suppress(redis.RedisError):
            redis_client().publish(_CHANNEL, call_id)
        return
    for entry in os.scandir(_bells()):
        if not ring(Path(entry), call_id.encode()):
            Path(entry).unlink(missing_ok=True)


def listen() -> Iterator[str]:
    """The id of each call that ends from now on. Blocks for ever."""
    return _from_redis() if settings.REDIS_URL else _from_bell()


def _from_bell() -> Iterator[str]:
    # Opened before it is moved into view, because `announce` removes bells that nobody listens to.
    draft = _bells().with_name(f"{uuid4().hex}.draft")
    bell = Bell(draft)
    draft.rename(_bells() / draft.stem)
    notes = b""
    while True:
        notes += bell.wait(None)
        while len(notes) >= _ID_BYTES:
            yield notes[:_ID_BYTES].decode()
            notes = notes[_ID_BYTES:]


def _from_redis() -> Iterator[str]:
    while True:
        try:
            with redis_client().pubsub(ignore_subscribe_messages=True) as subscription:
                subscription.subscribe(_CHANNEL)
                while True:
                    if message := subscription.get_message(timeout=2):
                        yield message["data"].decode()
        except redis.RedisError as error:
            logger.warning("Waiting calls fall back to polling, because Redis is down: %s", error)
            time.sleep(1)
