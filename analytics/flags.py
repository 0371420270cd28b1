"""The skills that are in trouble now, each with its evidence."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from analytics.flag_kinds import Evidence, Explained
from analytics.flag_kinds import Kind as Kind
from analytics.misroutes import evidence as misroutes
from analytics.models import Rollup
from analytics.review import calendar
from analytics.review.models import Finding
from analytics.rollups import reading
from analytics.rollups.tally import Tally, bucket_of
from skills.access import options, policy
from skills.access.models import Principal
from skills.calls.models import Status
from skills.registry.models import Skill

WINDOW_DAYS = 14
# From this many calls a rate speaks for itself. Fewer must be too bad to be chance.
ENOUGH_CALLS = 20
FEWEST_CALLS = 5
# Slow is judged at the 95th percentile, which in a small sample one or two stragglers would decide.
_SLOW_PERCENT, _FEWEST_SLOW = 5, 3
_TOPS = {
    Kind.LOW_SUCCESS: {"top_errors": "error"},
    Kind.BAD_ARGUMENTS: {"invalid_fields": "invalid", "repaired_fields": "repair"},
}


@dataclass(frozen=True)
class Flag(Explained):
    skill: Skill
    kind: Kind
    evidence: Evidence
    calls_affected: int = 0


@dataclass(frozen=True)
class Health:
    """The last two weeks of every skill."""

    period: reading.Period
    limits: options.Options
    recent: dict[int, Tally]
    ever: dict[int, Tally]
    slow: Counter[int]
    misrouted: dict[int, misroutes.Misrouted]
    rivals: dict[int | None, str]
    # Skills and kinds that a review has decided to live with for now.
    kept: set[tuple[int, str]]

    @classmethod
    def read(cls, actor: Principal) -> "Health":
        policy.require(actor, policy.Action.READ)
        scope, period, limits = Rollup.Scope.SKILL, reading.Period.last(WINDOW_DAYS), options.current()
        misrouted = misroutes.by_skill(period.start, period.end)
        rival_ids = {pk for one in misrouted.values() for pk in (one.rival_id, one.taken_by_id) if pk}
        kept = Finding.objects.filter(keep_until__gte=calendar.today(limits))
        return cls(
            period,
            limits,
            recent=reading.counts(scope, period),
            ever=reading.counts(scope),
            slow=_slow_calls(period, limits.slow_ms),
            misrouted=misrouted,
            rivals=dict(Skill.objects.filter(pk__in=rival_ids).values_list("pk", "name")),
            kept=set(kept.values_list("skill_id", "kind")),
        )

    def flags_of(self, skill: Skill) -> list[Flag]:
        if skill.archived_at or not skill.live_id:
            return []
        return [
            Flag(skill, kind, self.evidence(skill, kind), affected)
            for kind, affected in self.troubles(skill).items()
            if (skill.pk, kind) not in self.kept
        ]

    def troubles(self, skill: Skill) -> dict[Kind, int]:
        """Each threshold that the skill is past, with the calls that this affects."""
        tally, slow, limits = self.recent[skill.pk], self.slow[skill.pk], self.limits
        ran, invalid, found = tally.ran, tally.counts[Status.INVALID_PARAMS], {}
        if exceeds(tally.failures, ran, 100 - limits.min_success_percent):
            found[Kind.LOW_SUCCESS] = tally.failures
        if self._idle(skill) > timedelta(days=limits.unused_days):
            found[Kind.UNUSED] = 0
        if (wrong := self.misrouted.get(skill.pk)) and wrong.is_flagged(limits.misrouted_percent / 100):
            found[Kind.MISROUTED] = wrong.affected
        if slow >= _FEWEST_SLOW and exceeds(slow, ran, _SLOW_PERCENT):
            found[Kind.SLOW] = slow
        if exceeds(invalid, ran + invalid, limits.bad_arguments_percent):
            found[Kind.BAD_ARGUMENTS] = invalid
        return found

    def evidence(self, skill: Skill, kind: str) -> Evidence:
        """The figures of one kind, whether or not they raise a flag."""
        wrong = self.misrouted.get(skill.pk) or misroutes.Misrouted()
        if kind == Kind.UNUSED:
            last = self.ever[skill.pk].last_call_at
            return {
                "days": self._idle(skill).days,
                "last_call_at": last and last.isoformat(),
                "rival": self.rivals.get(wrong.taken_by_id),
            }
        if kind == Kind.MISROUTED:
            return {
                "calls": max(wrong.calls, self.recent[skill.pk].ran),
                "misrouted": wrong.affected,
                **{
                    name: getattr(wrong, name)
                    for name in ("requests", "confirmed", "behavioural", "suspected")
                },
                "rival": self.rivals.get(wrong.rival_id),
                "days": WINDOW_DAYS,
            }
        return rate_evidence(kind, self.recent[skill.pk], self.slow[skill.pk], self.limits.slow_ms)

    def _idle(self, skill: Skill) -> timedelta:
        return timezone.now() - (self.ever[skill.pk].last_call_at or skill.went_live_at or skill.created_at)


def current_flags(actor: Principal, *, detailed: bool = True) -> list[Flag]:
    return ranked(actor, Health.read(actor), detailed=detailed)


def ranked(actor: Principal, health: Health, *, detailed: bool = True) -> list[Flag]:
    """Those that affect the most calls come first. Details are top errors, fields and percentiles."""
    skills = Skill.objects.filter(policy.visible_skills(actor))
    flags = [flag for skill in skills for flag in health.flags_of(skill)]
    if detailed:
        wanted = [flag for flag in flags if flag.kind in (*_TOPS, Kind.SLOW)]
        tallies = reading.tallies(Rollup.Scope.SKILL, {flag.skill.pk for flag in wanted}, health.period)
        for flag in wanted:
            flag.evidence.update(_details(flag.kind, tallies[flag.skill.pk]))
    return sorted(flags, key=lambda flag: -flag.calls_affected)


def exceeds(bad: int, total: int, percent: int) -> bool:
    if total < FEWEST_CALLS or bad * 100 <= percent * total:
        return False
    if total >= ENOUGH_CALLS:
        return True
    share = percent / 100
    return (
        sum(math.comb(total, k) * share**k * (1 - share) ** (total - k) for k in range(bad, total + 1)) < 0.05
    )


def rate_evidence(kind: str, tally: Tally, slow: int, slow_ms: int) -> Evidence:
    calls = tally.ran
    evidence: Evidence
    if kind == Kind.LOW_SUCCESS:
        evidence = {"failures": tally.failures, "success_rate": tally.success_rate}
    elif kind == Kind.SLOW:
        evidence = {
            "slow_calls": slow,
            "slow_share": slow / calls if calls else None,
            "threshold_ms": slow_ms,
        }
    else:
        invalid = tally.counts[Status.INVALID_PARAMS]
        calls += invalid
        evidence = {"invalid": invalid, "invalid_share": invalid / calls if calls else None}
    return {"calls": calls, **evidence, "days": WINDOW_DAYS}


def slower_than(latency: dict[str, int], limit_ms: int) -> int:
    """The bucket that holds the limit counts as fast, so that a skill just under it is never flagged."""
    edge = int(bucket_of(limit_ms))
    return sum(count for bucket, count in latency.items() if int(bucket) > edge)


def _slow_calls(period: reading.Period, limit_ms: int) -> Counter[int]:
    slow: Counter[int] = Counter()
    rows = Rollup.objects.filter(period.rows(Rollup.Scope.SKILL), slowest_ms__gt=limit_ms)
    for key, latency in rows.values_list("key", "latency"):
        slow[key] += slower_than(latency, limit_ms)
    return slow


def _details(kind: Kind, tally: Tally) -> Evidence:
    if kind == Kind.SLOW:
        return {"p50_ms": round(tally.p50 or 0), "p95_ms": round(tally.p95 or 0)}
    return {
        key: [{"name": name, "count": count} for name, count in tally.top(what)[:3]]
        for key, what in _TOPS[kind].items()
    }
