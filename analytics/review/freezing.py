"""Turning the flags of this moment into findings, and following up those of earlier reviews."""

from typing import Any

from django.utils import timezone

from analytics import flags
from analytics.flags import Health, Kind
from analytics.models import Rollup
from analytics.review import reviews
from analytics.review.models import Finding, FollowUp, Review
from analytics.rollups import reading
from skills.access.generation import governed_change
from skills.access.models import Principal
from skills.audit import log as audit
from skills.registry.models import Skill

Outcome = FollowUp.Outcome
THRESHOLDS = ("min_success_percent", "unused_days", "misrouted_percent", "slow_ms", "bad_arguments_percent")


def freeze(pk: int, *, suspicions_current: bool = True) -> None:
    actor = Principal.system("review")
    health = Health.read(actor)
    raised, period = flags.ranked(actor, health), health.period
    figures = {
        "current": _totals(period),
        "previous": _totals(period.before),
        "thresholds": {name: getattr(health.limits, name) for name in THRESHOLDS},
        "suspicions_current": suspicions_current,
    }
    with governed_change():
        now = timezone.now()
        if not Review.objects.filter(pk=pk, state=Review.State.PREPARING).update(
            state=Review.State.OPEN, opened_at=now, start=period.start, end=now, figures=figures
        ):
            return
        review = Review.objects.get(pk=pk)
        count = _write_findings(review, health, raised)
        audit.record(actor, "review.open", review, after={"id": pk, "findings": count})
        # Their undecided findings have moved here. A review opened by hand leaves the others alone.
        if review.due_on:
            for older in Review.objects.filter(state=Review.State.OPEN, created_at__lt=period.start):
                reviews.close(actor, older)


def _totals(period: reading.Period) -> dict[str, Any]:
    tally = reading.tally(Rollup.Scope.ALL, 0, period)
    return {"calls": tally.ran, "success_rate": tally.success_rate, "p95_ms": tally.p95}


def _write_findings(review: Review, health: Health, raised: list[flags.Flag]) -> int:
    labels = dict(Skill.objects.values_list("pk", "live__label"))
    findings: dict[tuple[int, str], Finding] = {
        (flag.skill.pk, flag.kind): Finding(
            review=review,
            skill=flag.skill,
            kind=flag.kind,
            evidence=flag.evidence,
            calls_affected=flag.calls_affected,
            version_label=labels[flag.skill.pk],
        )
        for flag in raised
    }
    follow_ups, settled = [], []
    for earlier in Finding.objects.filter(later=None, settled=False).select_related("skill__live"):
        key = (earlier.skill_id, earlier.kind)
        after = health.evidence(earlier.skill, earlier.kind)
        outcome = Outcome.NOT_FIXED if key in findings else _outcome(earlier, health, after)
        if outcome == Outcome.TOO_FEW_CALLS and not earlier.decision:
            same = ("skill", "kind", "evidence", "calls_affected", "version_label")
            findings[key] = Finding(review=review, stale=True, **{n: getattr(earlier, n) for n in same})
        if finding := findings.get(key):
            finding.earlier, finding.owner_id = earlier, earlier.owner_id
            if not earlier.decision:
                finding.carried_over, finding.note = True, earlier.note
                continue
        if outcome in (Outcome.FIXED, Outcome.RETIRED):
            settled.append(earlier.pk)
        newer = _new_version(earlier, health)
        follow_ups.append(
            FollowUp(review=review, finding=earlier, outcome=outcome, after=after, new_version=newer)
        )
    Finding.objects.bulk_create(findings.values(), batch_size=200)
    FollowUp.objects.bulk_create(follow_ups, batch_size=200)
    Finding.objects.filter(pk__in=settled).update(settled=True)
    return len(findings)


def _outcome(earlier: Finding, health: Health, after: dict[str, Any]) -> Outcome:
    """Of a finding whose flag is down."""
    if earlier.skill.archived_at:
        return Outcome.RETIRED
    if (earlier.skill_id, earlier.kind) in health.kept:
        return Outcome.KEPT
    if earlier.kind == Kind.UNUSED:
        return Outcome.FIXED
    # A flag also goes down when the calls dry up, which fixes nothing.
    calls = after["calls"]
    is_clear = calls >= flags.FEWEST_CALLS and not _looks_bad(earlier.kind, health, after)
    return Outcome.FIXED if is_clear or calls >= flags.ENOUGH_CALLS else Outcome.TOO_FEW_CALLS


def _looks_bad(kind: str, health: Health, after: dict[str, Any]) -> bool:
    """Past the threshold, though in too few calls to raise the flag."""
    if kind == Kind.LOW_SUCCESS:
        return after["failures"] * 100 > (100 - health.limits.min_success_percent) * after["calls"]
    if kind == Kind.BAD_ARGUMENTS:
        return after["invalid"] * 100 > health.limits.bad_arguments_percent * after["calls"]
    if kind == Kind.MISROUTED:
        return after["misrouted"] * 100 > health.limits.misrouted_percent * after["calls"]
    return after["slow_calls"] > 0


def _new_version(earlier: Finding, health: Health) -> dict[str, Any] | None:
    """A fix that shipped late in the period is hidden by the calls before it, so it is also shown alone."""
    live, slow_ms = earlier.skill.live, health.limits.slow_ms
    if not live or live.label == earlier.version_label or earlier.kind in (Kind.UNUSED, Kind.MISROUTED):
        return None
    tally = reading.tally(Rollup.Scope.VERSION, live.pk, health.period)
    evidence = flags.rate_evidence(earlier.kind, tally, flags.slower_than(tally.latency, slow_ms), slow_ms)
    return {"version": live.label, **evidence}
