"""Taking a review from asked for to open. It runs in a web process, which holds the embedding model."""

import logging
from datetime import timedelta

from django.utils import timezone

from analytics.misroutes import refreshing
from analytics.review import freezing
from analytics.review.models import Review
from analytics.rollups import counting
from skills.routing import keeper

logger = logging.getLogger(__name__)

# Short, so that a crash costs little. If it runs out, two processes prepare and only one freezes.
_CLAIM = timedelta(seconds=60)


def tend() -> None:
    now = timezone.now()
    waiting = Review.objects.filter(state=Review.State.PREPARING, claimed_until__lte=now)
    ids = list(waiting.order_by("pk").values_list("pk", flat=True))
    if not (claimed := [pk for pk in ids if waiting.filter(pk=pk).update(claimed_until=now + _CLAIM)]):
        return
    counting.adopt()
    counting.catch_up()
    suspicions_current = _refresh_suspicions()
    counting.catch_up()
    for pk in claimed:
        freezing.freeze(pk, suspicions_current=suspicions_current)


def _refresh_suspicions() -> bool:
    """A review that says what it lacks is better than one that never opens."""
    try:
        keeper.catch_up()
        refreshing.refresh()
    except Exception:
        logger.exception("A review opens without fresh misroute suspicions")
        return False
    return True
