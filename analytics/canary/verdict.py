"""From evidence to a decision. Too little of it means hold."""

import math
from dataclasses import dataclass
from typing import Literal

from analytics.canary.evidence import FAILURES, GUARDRAILS, INVALID, SLOW, Evidence

# The stake that proves harm. The four risks of a false alarm, one over each, add up to under 5%.
PROOF = {FAILURES: 30, INVALID: 150, SLOW: 200}
PROOF_OF_COLLAPSE = 250
# A rollout does not climb while a stake is this high, or before harm of this many margins is ruled out.
_SUSPICION, _MARGINS_TO_CLIMB = 3, 3
_RISK = 0.04
# The bound is tightest near this many units.
_TUNED_FOR = 200
# Imagined good and bad units on each side, so that a short run without failures does not look certain.
_IMAGINED = 1.5


@dataclass(frozen=True)
class Plan:
    percent: int
    # The next step, or None on the last.
    next_percent: int | None
    # As a fraction: 0.05 is five points.
    margin: float
    # Whether the step's minimum time is over, and the rollout is not paused.
    may_advance: bool


@dataclass(frozen=True)
class Difference:
    """The candidate's rate less the stable version's, and a bound that holds however often it is read."""

    estimate: float
    at_most: float


@dataclass(frozen=True)
class Verdict:
    action: Literal["hold", "wait", "climb", "promote", "roll_back"]
    # What proved the harm, or what holds the rollout back.
    guardrail: str = FAILURES


def decide(evidence: Evidence, plan: Plan) -> Verdict:
    """`wait` means that the evidence would let it advance, and the clock or a pause does not."""
    stakes = {guardrail: evidence.stake(guardrail) for guardrail in GUARDRAILS}
    if evidence.collapse_stake() >= PROOF_OF_COLLAPSE:
        return Verdict("roll_back", FAILURES)
    for guardrail, stake in stakes.items():
        if stake >= PROOF[guardrail]:
            return Verdict("roll_back", guardrail)
    allowed = plan.margin * (1 if plan.next_percent is None else _MARGINS_TO_CLIMB)
    for guardrail in _judged(evidence):
        if stakes[guardrail] >= _SUSPICION or difference(evidence, guardrail).at_most > allowed:
            return Verdict("hold", guardrail)
    if not plan.may_advance:
        return Verdict("wait")
    return Verdict("promote" if plan.next_percent is None else "climb")


def _judged(evidence: Evidence) -> tuple[str, ...]:
    # Reported calls may carry no latency at all.
    return GUARDRAILS if evidence.timed else (FAILURES, INVALID)


def difference(evidence: Evidence, guardrail: str) -> Difference:
    """Versions are compared within each share, so a bad hour at one share cannot pass for a bad version."""
    weights = estimate = variance = 0.0
    units, spreads = [0.0, 0.0], [0.0, 0.0]
    both = [sides for sides in evidence.rates[guardrail].values() if sides[0][0] and sides[1][0]]
    if not both:
        return Difference(0, 1)
    for side in (0, 1):
        units[side], total, squares = (sum(sides[side][n] for sides in both) for n in range(3))
        spreads[side] = _spread(units[side], total, squares)
    for (stable_units, stable_sum, _), (candidate_units, candidate_sum, _) in both:
        weight = stable_units * candidate_units / (stable_units + candidate_units)
        weights += weight
        estimate += weight * (candidate_sum / candidate_units - stable_sum / stable_units)
        variance += weight**2 * (spreads[0] / stable_units + spreads[1] / candidate_units)
    estimate /= weights
    return Difference(estimate, min(1, estimate + _width(sum(units)) * math.sqrt(variance) / weights))


def more_calls(evidence: Evidence, plan: Plan) -> int | None:
    """About how many more calls promotion needs, if things go on as they are. None if no number would do."""
    share = (plan.next_percent or plan.percent) / 100
    needed = have = sum(evidence.units)
    for guardrail in _judged(evidence):
        sides = [side for sides in evidence.rates[guardrail].values() for side in sides]
        rate = sum(side[1] for side in sides) / max(1, sum(side[0] for side in sides))
        room = plan.margin - max(0, difference(evidence, guardrail).estimate)
        if room <= 0 or not 0 < share < 1:
            return None
        needed = max(needed, 20)
        while _width(needed) * math.sqrt(_planned_variance(needed, share, rate)) > room:
            needed = math.ceil(needed * 1.05)
    per_unit = sum(calls for _bad, calls in evidence.calls[INVALID]) / have if have else 1
    calls = max((needed - have) * per_unit, have * per_unit * 0.1, 10)
    return int(float(f"{calls:.2g}"))


def _planned_variance(units: float, share: float, rate: float) -> float:
    return sum(_spread(n, n * rate, n * rate) / n for n in (units * share, units * (1 - share)))


def _spread(units: float, total: float, squares: float) -> float:
    count = units + 2 * _IMAGINED
    return (squares + _IMAGINED) / count - ((total + _IMAGINED) / count) ** 2


def _width(units: float) -> float:
    """In standard errors: the one-sided asymptotic confidence sequence of Waudby-Smith et al. (2021)."""
    information = 7 * units / _TUNED_FOR
    return math.sqrt(2 * (1 + 1 / information) * math.log(1 + math.sqrt(information + 1) / (2 * _RISK)))
