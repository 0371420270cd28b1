"""Whether calls can be served now."""

import logging
import threading
import time
from datetime import timedelta

from django.conf import settings
from django.db import Error, close_old_connections, connection
from django.db.models import QuerySet
from django.utils import timezone

from console.models import Heartbeat

logger = logging.getLogger(__name__)

BEAT_SECONDS = 5
SILENT_AFTER = timedelta(seconds=3 * BEAT_SECONDS)


def start_heartbeat(name: str, role: str) -> None:
    def beat() -> None:
        while True:
            # Left to find dead connections one by one, the pool waits twice as long after each.
            if pool := getattr(connection, "pool", None):
                pool.check()
            try:
                Heartbeat.objects.update_or_create(
                    name=name, defaults={"role": role, "seen_at": timezone.now()}
                )
            except Error as error:
                logger.warning("Cannot record a heartbeat: %s", error)
            close_old_connections()
            time.sleep(BEAT_SECONDS)

    threading.Thread(target=beat, name="heartbeat", daemon=True).start()


def forget(name: str) -> None:
    """For a process that is known to be gone, so that health need not wait for its silence."""
    try:
        Heartbeat.objects.filter(name=name).delete()
    except Error as error:
        logger.warning("Cannot remove a heartbeat: %s", error)
    close_old_connections()


def forget_dead() -> None:
    Heartbeat.objects.filter(seen_at__lt=timezone.now() - timedelta(hours=1)).delete()


def alive() -> QuerySet[Heartbeat]:
    return Heartbeat.objects.filter(seen_at__gt=timezone.now() - SILENT_AFTER)


def all_beating(names: list[str]) -> bool:
    try:
        return Heartbeat.objects.filter(name__in=names).count() == len(names)
    except Error:
        close_old_connections()
        return False


def checks() -> dict[str, bool]:
    try:
        worker = alive().filter(role="worker").exists()
    except Error:
        return {"database": False, "worker": False}
    return {"database": True, "worker": worker} | ({"redis": redis_is_up()} if settings.REDIS_URL else {})


def redis_is_up() -> bool:
    """True also where there is none."""
    if not settings.REDIS_URL:
        return True
    from console.runtime import through_redis

    return through_redis.is_up()
