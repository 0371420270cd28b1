"""The settings that an admin changes while the service runs."""

from dataclasses import asdict, dataclass, field, fields, replace
from datetime import date
from typing import Any
from zoneinfo import available_timezones

from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.generation import governed_change, snapshot
from skills.access.models import Principal, Setting
from skills.audit import log as audit
from skills.core.errors import Invalid, Problem


@dataclass(frozen=True)
class Options:
    allow_self_approval: bool = False
    allow_unsandboxed_code: bool = False
    # How many days each is kept. Rollups are kept for good.
    payload_days: int = 30
    request_days: int = 90
    call_days: int = 365
    # The checks that refuse a version instead of warning.
    blocking_checks: list[str] = field(default_factory=list)
    # When a skill is flagged.
    min_success_percent: int = 80
    unused_days: int = 30
    misrouted_percent: int = 15
    slow_ms: int = 5000
    bad_arguments_percent: int = 20
    # A day on which a review opens, as YYYY-MM-DD. Empty for two weeks after the install.
    review_anchor: str = ""
    time_zone: str = "UTC"


_DAYS = (1, 36_500)
RANGES = {
    "payload_days": _DAYS,
    "request_days": _DAYS,
    "call_days": _DAYS,
    "min_success_percent": (1, 100),
    "unused_days": _DAYS,
    "misrouted_percent": (1, 99),
    "slow_ms": (1, 3_600_000),
    "bad_arguments_percent": (1, 99),
}


def current() -> Options:
    def load() -> Options:
        stored = Setting.objects.filter(name__in=[option.name for option in fields(Options)])
        return Options(**{setting.name: setting.value for setting in stored})

    return snapshot().get("options", load)


def change(actor: Principal, **values: Any) -> Options:
    policy.require(actor, policy.Action.ADMINISTER)
    if problems := [Problem(field=n, reason=why) for n, v in values.items() if (why := _fault(n, v))]:
        raise Invalid(problems)
    if "blocking_checks" in values:
        values["blocking_checks"] = sorted(set(values["blocking_checks"]))
    with governed_change():
        before = current()
        after = replace(before, **values)
        if after != before:
            for name, value in values.items():
                Setting.objects.update_or_create(name=name, defaults={"value": value})
            audit.record(actor, "settings.change", "settings", before=asdict(before), after=asdict(after))
    return after


def _fault(name: str, value: Any) -> str:
    if name in RANGES:
        least, most = RANGES[name]
        if type(value) is not int or not least <= value <= most:
            return _("Use a whole number from %(least)d to %(most)d.") % {"least": least, "most": most}
    if name == "time_zone" and value not in available_timezones():
        return _("Name a time zone, such as Asia/Shanghai or UTC.")
    if name == "review_anchor" and value and not _is_day(value):
        return _("Write a date from the year 2000 on, as YYYY-MM-DD.")
    return ""


def _is_day(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text and text >= "2000"
    except ValueError:
        return False
