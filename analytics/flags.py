"""The skills that are in trouble now, each with its evidence."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.models import Rollup
from analytics.rollups import reading
from analytics.rollups.tally import Tally
from skills.access import policy
from skills.access.models import Principal
from skills.registry.models import Skill

WINDOW_DAYS = 14
MIN_SUCCESS = 0.8
UNUSED_AFTER = timedelta(days=30)
# From this many calls a rate speaks for itself. Fewer must be too bad to be chance.
ENOUGH_CALLS = 20
FEWEST_CALLS = 5


class Kind(models.TextChoices):
    LOW_SUCCESS = "low_success", gettext_lazy("Low success")
    UNUSED = "unused", gettext_lazy("Unused")


@dataclass(frozen=True)
class Flag:
    skill: Skill
    kind: Kind
    evidence: dict[str, Any]
    summary: str
    calls_affected: int = 0


@dataclass(frozen=True)
class Health:
    """The last two weeks of every skill."""

    recent: dict[int, Tally]
    ever: dict[int, Tally]

    @classmethod
    def read(cls, actor: Principal) -> "Health":
        policy.require(actor, policy.Action.READ)
        scope = Rollup.Scope.SKILL
        return cls(reading.counts(scope, reading.Period.last(WINDOW_DAYS)), reading.counts(scope))

    def flags_of(self, skill: Skill) -> list[Flag]:
        if skill.archived_at or not skill.live_id:
            return []
        found = (_low_success(skill, self.recent[skill.pk]), _unused(skill, self.ever[skill.pk].last_call_at))
        return [flag for flag in found if flag]


def current_flags(actor: Principal) -> list[Flag]:
    """Those that affect the most calls come first."""
    health = Health.read(actor)
    flags = [
        flag
        for skill in Skill.objects.filter(policy.visible_skills(actor))
        for flag in health.flags_of(skill)
    ]
    return sorted(flags, key=lambda flag: -flag.calls_affected)


def is_low(succeeded: int, ran: int) -> bool:
    if ran < FEWEST_CALLS or succeeded / ran >= MIN_SUCCESS:
        return False
    if ran >= ENOUGH_CALLS:
        return True
    chance = sum(
        math.comb(ran, k) * MIN_SUCCESS**k * (1 - MIN_SUCCESS) ** (ran - k) for k in range(succeeded + 1)
    )
    return chance < 0.05


def _low_success(skill: Skill, recent: Tally) -> Flag | None:
    if not is_low(recent.succeeded, recent.ran):
        return None
    evidence = {
        "calls": recent.ran,
        "failures": recent.failures,
        "success_rate": recent.success_rate,
        "days": WINDOW_DAYS,
    }
    summary = _("Failed %(failures)d of %(calls)d calls in the last %(days)d days.") % evidence
    return Flag(skill, Kind.LOW_SUCCESS, evidence, summary, recent.failures)


def _unused(skill: Skill, last_call_at: datetime | None) -> Flag | None:
    idle = timezone.now() - (last_call_at or skill.went_live_at or skill.created_at)
    if idle <= UNUSED_AFTER:
        return None
    evidence = {"days": idle.days, "last_call_at": last_call_at and last_call_at.isoformat()}
    summary = (
        _("Last called %(days)d days ago.") if last_call_at else _("Never called in its %(days)d days live.")
    )
    return Flag(skill, Kind.UNUSED, evidence, summary % evidence)
