"""The background work that keeps the router of a web process ready."""

import logging
import threading
import time

from django.db import close_old_connections

from skills.access.generation import snapshot
from skills.routing import catalogue, learning, plausibility, whatif
from skills.routing.meaning import embedder, vectors

logger = logging.getLogger(__name__)

_LOOK_SECONDS = 3
_RETRY_MODEL_SECONDS = 600


def start() -> None:
    threading.Thread(target=_keep, name="router", daemon=True).start()


def catch_up() -> None:
    """Wait until the model is loaded, if it can be, and every live skill and lesson is embedded."""
    embedder.load()
    catalogue.live(snapshot(), complete=True)


def _keep() -> None:
    next_load, seen, prepared = 0.0, None, None
    while True:
        try:
            if time.monotonic() >= next_load:
                if (model := embedder.load()) and model.is_calibrated:
                    plausibility.common_part(model)
                vectors.forget_spent()
                next_load = time.monotonic() + _RETRY_MODEL_SECONDS
            # Only once changes have paused, or an import would build the index for each of its skills.
            state = (snapshot().token, learning.stamp(), embedder.status().state)
            if state == seen != prepared:
                catalogue.live(snapshot())
                vectors.of([document.text for _skill, document in whatif.others()], budget=0)
                prepared = state
            seen = state
            vectors.work_off()
        except embedder.Unavailable:
            time.sleep(_LOOK_SECONDS)
        except Exception:
            logger.exception("The router could not prepare its index")
            time.sleep(_LOOK_SECONDS)
        finally:
            close_old_connections()
        vectors.wanted.wait(_LOOK_SECONDS)
        vectors.wanted.clear()
