"""Times as programs, databases and spreadsheets write them."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from skills.core.errors import Invalid

ORDERS = ("dmy", "mdy")
_EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)
# A reporter's clock may be this far ahead of ours.
_SKEW = timedelta(minutes=5)
_MONTH_NAMES = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTHS = {name: number for number, name in enumerate(_MONTH_NAMES.split(), 1)}
_EPOCH = re.compile(r"(\d{10})(\d{3}|\d{6}|\d{9})?(?:\.(\d+))?")
_DATES = [
    re.compile(pattern)
    for pattern in (
        r"(?P<y>\d{4})[-/.年] ?(?P<m>\d\d?)[-/.月] ?(?P<d>\d\d?)日?",
        r"(?P<d>\d\d?)\. ?(?P<m>\d\d?)\. ?(?P<y>\d{4}|\d\d)",
        r"(?P<a>\d\d?)[-/](?P<b>\d\d?)[-/](?P<y>\d{4}|\d\d)",
        r"(?:[a-z]+,? )?(?P<d>\d\d?)[-/ ](?P<m>[a-z]{3})[a-z]*[-/, ]+(?P<y>\d{4}|\d\d)",
        r"(?:[a-z]+,? )?(?P<m>[a-z]{3})[a-z]*\.? (?P<d>\d\d?),? (?P<y>\d{4})",
    )
]
_CLOCK = re.compile(
    r"(?:[t,:@ ]+(?:at )?(?P<h>\d\d?):(?P<m>\d\d)(?::(?P<s>\d\d)(?:[.,](?P<f>\d+))?)? ?(?P<half>am|pm)?)?"
    r" ?(?P<utc>z|utc|gmt)? ?(?:(?P<sign>[-+])(?P<zh>\d\d?):?(?P<zm>\d\d)?)?(?: utc)?"
)


class _Ambiguous(Exception):
    pass


@dataclass(frozen=True)
class Calendar:
    """What a file leaves unsaid: the zone of a time without one, and whether 01/02 has the day first."""

    zone: tzinfo = UTC
    order: str = ""

    @classmethod
    def of(cls, zone: str, order: str) -> "Calendar":
        try:
            return cls(ZoneInfo(zone.strip()) if zone.strip() else UTC, order)
        except (KeyError, ValueError, OSError):
            raise Invalid.at("zone", _("Name a time zone such as UTC or Asia/Shanghai.")) from None

    def read(self, text: str) -> datetime:
        shown = {"value": text[:40]}
        try:
            moment = self._parse(text)
            moment = (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).astimezone(UTC)
        except _Ambiguous:
            reason = _(
                "%(value)s is ambiguous: the day or the month could be first. "
                "Set the date order to dmy or mdy, or write the year first."
            )
            raise ValueError(reason % shown) from None
        except (ValueError, OverflowError):
            reason = _("%(value)s is not a time. Write it like 2026-03-01T09:30:00Z, or as a Unix time.")
            raise ValueError(reason % shown) from None
        return plausible(moment)

    def _parse(self, text: str) -> datetime:
        if epoch := _EPOCH.fullmatch(text):
            fraction = timedelta(seconds=float(f"0.{epoch[2] or ''}{epoch[3] or ''}"))
            return datetime.fromtimestamp(int(epoch[1]), UTC) + fraction
        # A bare number is a day count or a cut epoch, even if it could pass for ISO's basic form.
        if not text.isdigit() or len(text) == 8:
            with suppress(ValueError):
                return datetime.fromisoformat(text)
        text = " ".join(text[:80].lower().split())
        for pattern in _DATES:
            if (date := pattern.match(text)) and (clock := _CLOCK.fullmatch(text, date.end())):
                return _at(self._day(date.groupdict()), clock)
        raise ValueError(text)

    def _day(self, parts: dict[str, str]) -> datetime:
        year = int(parts["y"]) + (2000 if len(parts["y"]) == 2 else 0)
        if "a" not in parts:
            return datetime(year, _MONTHS.get(parts["m"]) or int(parts["m"]), int(parts["d"]), tzinfo=UTC)
        first, second = int(parts["a"]), int(parts["b"])
        if not self.order and first != second and max(first, second) <= 12:
            raise _Ambiguous
        day_first = self.order == "dmy" if self.order else first > 12
        month, day = (second, first) if day_first else (first, second)
        return datetime(year, month, day, tzinfo=UTC)


def _at(day: datetime, clock: re.Match[str]) -> datetime:
    hour, minute, second = (int(clock[part] or 0) for part in "hms")
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "pm" else 0)
    zone = UTC if clock["utc"] else None
    if clock["sign"]:
        offset = timedelta(hours=int(clock["zh"]), minutes=int(clock["zm"] or 0))
        zone = timezone(-offset if clock["sign"] == "-" else offset)
    microsecond = int((clock["f"] or "")[:6].ljust(6, "0"))
    return day.replace(hour=hour, minute=minute, second=second, microsecond=microsecond, tzinfo=zone)


def plausible(moment: datetime) -> datetime:
    now = datetime.now(UTC)
    if moment > now + _SKEW:
        reason = _("%(time)s is in the future. Check the clock and the time zone.")
    elif moment < _EARLIEST:
        reason = _("%(time)s is before the year 2000.")
    else:
        return min(moment, now)
    raise ValueError(reason % {"time": moment.isoformat(timespec="seconds")})
