"""The settings that an admin changes while the service runs."""

from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from skills.access import policy
from skills.access.generation import governed_change, snapshot
from skills.access.models import Principal, Setting
from skills.audit import log as audit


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


def current() -> Options:
    def load() -> Options:
        stored = Setting.objects.filter(name__in=[option.name for option in fields(Options)])
        return Options(**{setting.name: setting.value for setting in stored})

    return snapshot().get("options", load)


def change(actor: Principal, **values: Any) -> Options:
    policy.require(actor, policy.Action.ADMINISTER)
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
