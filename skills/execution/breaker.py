"""One breaker per version, shared by all processes through the database."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import F, QuerySet
from django.utils import timezone

from skills.calls.models import Breaker
from skills.core import rows
from skills.core.turns import writing
from skills.executors.base import Failure
from skills.registry.models import Version

# The versions whose last call failed. Every other breaker is closed, and need not be asked.
TROUBLED = "SELECT version_id FROM skills_breaker WHERE failures > 0"


class Verdict(NamedTuple):
    """What one call says of its version."""

    version: Version
    failed: bool
    is_probe: bool


def open_until(version: Version) -> datetime | None:
    """In the past when a probe is due, and None when the breaker is closed."""
    found = rows.values(Breaker, ("open_until",), [version.pk]) if version.rules.breaker_failures else []
    return found[0][0] if found else None


def tripped() -> QuerySet[Breaker]:
    """Those that refuse calls now."""
    return (
        Breaker.objects.filter(open_until__gt=timezone.now()).select_related("version__skill").order_by("pk")
    )


def check(version: Version) -> None:
    """Refuse a call before it is queued."""
    if (until := open_until(version)) and until > timezone.now():
        raise _refusal(until)


def admit(version: Version) -> bool:
    """Let a call start, or refuse it. True if it is the probe."""
    if not (until := open_until(version)):
        return False
    now = timezone.now()
    if until <= now:
        # Held open for as long as the probe may take, so that a probe that dies is followed by another.
        held = now + timedelta(seconds=version.rules.timeout_seconds + 1)
        with writing():
            if Breaker.objects.filter(pk=version.pk, open_until=until).update(open_until=held):
                return True
    raise _refusal(until)


def settle(verdicts: Sequence[Verdict], troubled: set[int]) -> None:
    """Count how calls ended, in that order. Most successes have nothing to reset."""
    for version, failed, is_probe in verdicts:
        if version.rules.breaker_failures and (failed or version.pk in troubled):
            troubled = troubled | {version.pk}
            with writing():
                _count(version, failed, is_probe)


def _count(version: Version, failed: bool, is_probe: bool) -> None:
    """While the breaker is open, only the probe has a say."""
    rules, row = version.rules, Breaker.objects.filter(pk=version.pk, open_until__isnull=not is_probe)
    if not failed:
        row.update(failures=0, open_until=None)
        return
    Breaker.objects.bulk_create([Breaker(version=version)], ignore_conflicts=True)
    row.update(failures=F("failures") + 1)
    until = timezone.now() + timedelta(seconds=rules.breaker_seconds)
    row.filter(failures__gte=rules.breaker_failures).update(open_until=until)


def _refusal(until: datetime) -> Failure:
    message = "This skill keeps failing, so calls to it are paused for a moment. Nothing was sent."
    return Failure("CIRCUIT_OPEN", message, sent=False, retry_after=(until - timezone.now()).total_seconds())
