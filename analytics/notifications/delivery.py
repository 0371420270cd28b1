"""Sending what waits. Each channel has a thread of its own, so a dead one delays nothing."""

import logging
import threading
from datetime import timedelta

from cryptography.fernet import InvalidToken
from django.db import connection
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from analytics.notifications import news, services
from analytics.notifications.models import Channel, Notice
from skills.core import sealing

logger = logging.getLogger(__name__)

_CLAIM = timedelta(minutes=2)
_FIRST_REST, _LONGEST_REST = timedelta(seconds=15), timedelta(minutes=30)
_GIVE_UP_AFTER = timedelta(days=1)


def run() -> None:
    news.collect()
    now = timezone.now()
    free = Channel.objects.filter(busy_until__lte=now)
    for channel in free.filter(pk__in=Notice.objects.values("channel")):
        if free.filter(pk=channel.pk).update(busy_until=now + _CLAIM):
            threading.Thread(target=_work, args=(channel,), name="notify", daemon=True).start()


def _work(channel: Channel) -> None:
    try:
        _drain(channel)
    except Exception as error:
        # Without its text, which could quote the URL.
        logger.error("Sending to the channel %s broke off: %s", channel, type(error).__name__)
    finally:
        connection.close()


def _drain(channel: Channel) -> None:
    # Matches nothing once the channel is deleted or has another URL.
    row = Channel.objects.filter(pk=channel.pk, sealed=channel.sealed)
    channel.notices.filter(created_at__lt=timezone.now() - _GIVE_UP_AFTER).delete()
    while (notice := channel.notices.first()) and row.update(busy_until=timezone.now() + _CLAIM):
        # A pooled connection must not wait with us.
        connection.close()
        if error := _send(channel, notice):
            rest = min(_FIRST_REST * 2 ** min(channel.failures, 10), _LONGEST_REST)
            row.update(busy_until=timezone.now() + rest, failures=F("failures") + 1, last_error=error)
            return
        notice.delete()
        channel.failures = 0
        row.update(failures=0, last_error="", last_sent_at=timezone.now())
    row.update(busy_until=timezone.now())


def _send(channel: Channel, notice: Notice) -> str:
    """Why it failed, if it did."""
    try:
        services.send(sealing.unseal(channel.sealed), notice.title, notice.body)
    except InvalidToken:
        return _("No encryption key opens the URL. Enter it again.")
    except services.Undelivered as error:
        return str(error)
    return ""
