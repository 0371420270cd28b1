"""Dates as people write them, in ISO 8601. No year, time or zone is made up."""

import re
import unicodedata
from datetime import date, time

_MONTH_TEXT = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_TEXT.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_DAY = r"(?P<d>[0-9]{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<y>[0-9]{4})"
_DATES = [
    re.compile(form + r"(?![0-9])")
    for form in (
        _YEAR + r"(?P<s>[-/.])(?P<m>[0-9]{1,2})(?P=s)(?P<d>[0-9]{1,2})",
        _YEAR + r"(?P<m>[0-9]{2})(?P<d>[0-9]{2})",
        r"(?P<one>[0-9]{1,2})(?P<s>[-/.])(?P<other>[0-9]{1,2})(?P=s)" + _YEAR,
        rf"(?P<m>[a-z]+)\.? {_DAY},? {_YEAR}",
        rf"{_DAY}(?: of |[ -])(?P<m>[a-z]+)\.?,?[ -]{_YEAR}",
    )
]
_CHINESE_DATE = re.compile(r"^([0-9]{4}) ?年 ?([0-9]{1,2}) ?月 ?([0-9]{1,2}) ?[日号]?")
_CHINESE_TIME = re.compile(r"([0-9]{1,2})[点时](?:([0-9]{1,2})分?(?:([0-9]{1,2})秒)?)?")
_TIME = re.compile(
    r"(?:t|,? (?:at )?)(?P<half>上午|下午)? ?(?P<h>[0-9]{1,2})(?::(?P<m>[0-9]{2})"
    r"(?::(?P<s>[0-9]{2})(?P<fraction>\.[0-9]+)?)?)? ?(?P<ampm>[ap]m)?"
    r" ?(?P<zone>z|utc|gmt|[+-][0-9]{2}:?[0-9]{2})?"
)


def iso(text: str, *, with_time: bool) -> str:
    """Empty if the text is not exactly one day, or holds a time that a date would lose."""
    text = _CHINESE_DATE.sub(r"\1-\2-\3 ", unicodedata.normalize("NFKC", text).lower())
    text = _CHINESE_TIME.sub(lambda m: f"{m[1]}:{m[2] or '':0>2}:{m[3] or '':0>2}", " ".join(text.split()))
    found = next(filter(None, (form.match(text) for form in _DATES)), None)
    if not found:
        return ""
    try:
        day = _day(found.groupdict()).isoformat()
        clock = _clock(rest) if (rest := text[found.end() :]) else ""
    except ValueError:
        return ""
    if with_time and clock:
        return f"{day}T{clock}"
    return day if re.fullmatch(r"(00:00:00(\.0+)?Z?)?", clock) else ""


def _day(parts: dict[str, str]) -> date:
    if "one" not in parts:
        return date(int(parts["y"]), _MONTHS.get(parts["m"]) or int(parts["m"]), int(parts["d"]))
    month, day = sorted((int(parts["one"]), int(parts["other"])))
    if month != day and day <= 12:
        raise ValueError("Either number could be the month.")
    return date(int(parts["y"]), month, day)


def _clock(text: str) -> str:
    found = _TIME.fullmatch(text)
    if not found or not (found["m"] or found["ampm"]):
        raise ValueError("Not a time.")
    hour = int(found["h"])
    if half := found["ampm"] or found["half"]:
        # 上午12点 is noon to some and midnight to others.
        if not 1 <= hour <= 12 or (half, hour) == ("上午", 12):
            raise ValueError("Not an hour of a half day.")
        hour = hour % 12 + (12 if half in ("pm", "下午") else 0)
    zone = found["zone"] or ""
    zone = "Z" if zone.isalpha() else zone and f"{zone[:3]}:{zone[-2:]}"
    return f"{time(hour, int(found['m'] or 0), int(found['s'] or 0))}{found['fraction'] or ''}{zone}"
