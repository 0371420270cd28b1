"""The strongest sandbox that works on this host, found by starting a child in it."""

import logging
import threading
import time
from functools import cache

from django.conf import settings

from skills.executors.sandbox import seccomp
from skills.executors.sandbox._guest.confine import landlock_abi
from skills.executors.sandbox.child import Child, Ended
from skills.executors.sandbox.launch import Level, Terms

logger = logging.getLogger(__name__)
# Before this version, Landlock lets any file be truncated.
_LEAST_ABI = 3
_PROBE_SECONDS = 60
_probing = threading.Lock()


def active() -> Level:
    with _probing:
        return _best(settings.SANDBOX)


@cache
def _best(forced: str) -> Level:
    wanted = (level for level in (Level.BUBBLEWRAP, Level.LANDLOCK) if forced in ("", level))
    return next(filter(_works, wanted), Level.NONE)


def _works(level: Level) -> bool:
    if not seccomp.is_supported() or (level is Level.LANDLOCK and landlock_abi() < _LEAST_ABI):
        return False
    child = Child(time.monotonic() + _PROBE_SECONDS)
    try:
        with child.running(Terms(level), {}):
            return True
    except (OSError, Ended) as error:
        logger.info(
            "The %s sandbox does not work here: %s", level, child.output.decode(errors="replace") or error
        )
        return False
