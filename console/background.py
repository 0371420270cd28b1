"""Chores that need the embedding model, which only web processes hold."""

import logging
import threading
import time
from collections.abc import Callable

from django.db import close_old_connections

from analytics.misroutes import refreshing
from analytics.review import preparing

logger = logging.getLogger(__name__)

_PAUSE_SECONDS = 2


def start() -> None:
    for chore in (preparing.tend, refreshing.tend):
        threading.Thread(target=_repeat, args=(chore,), name=chore.__module__, daemon=True).start()


def _repeat(chore: Callable[[], None]) -> None:
    while True:
        time.sleep(_PAUSE_SECONDS)
        try:
            chore()
        except Exception:
            logger.exception("%s failed, and will be tried again", chore.__module__)
            time.sleep(30)
        finally:
            close_old_connections()
