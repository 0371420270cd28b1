"""Notes between processes through Redis. Imported only where there is one, since the library is large."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress

import redis
from django.conf import settings

logger = logging.getLogger(__name__)

_CHANNEL = "skillyard:ended"
# Shorter than the health check waits, or that would blame the database.
_client = redis.Redis.from_url(settings.REDIS_URL, socket_connect_timeout=2, socket_timeout=2)


def is_up() -> bool:
    try:
        return bool(_client.ping())
    except redis.RedisError:
        return False


def send(note: bytes) -> None:
    with suppress(redis.RedisError):
        _client.publish(_CHANNEL, note)


def receive() -> Iterator[bytes]:
    while True:
        try:
            with _client.pubsub(ignore_subscribe_messages=True) as subscription:
                subscription.subscribe(_CHANNEL)
                while True:
                    if message := subscription.get_message(timeout=2):
                        yield message["data"]
        except redis.RedisError as error:
            logger.warning("Waiting calls fall back to polling, because Redis is down: %s", error)
            time.sleep(1)
