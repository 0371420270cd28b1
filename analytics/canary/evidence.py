"""What a rollout's calls have shown so far, kept as running sums.

Harm is tested by betting. If the candidate is no worse, a bad event is the candidate's with a probability of
at most its share of traffic, whatever the weather upstream. Each event multiplies a stake by a likelihood
ratio, and the stake then reaches 1/α with a probability of at most α, however often it is read.
A session's version is drawn once, so each session gets one bet per guardrail.
"""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from analytics.rollups.tally import Tally, bucket_of

GUARDRAILS = FAILURES, INVALID, SLOW = ("failures", "invalid", "slow")
# How many times worse the candidate might be. The stake is spread evenly over these.
_RISKS = (1.5, 2, 3, 5, 10, 30)
# Failure rates of stable and candidate in a collapse. Successes tell of one too, so it shows in few calls.
_COLLAPSES = ((0.02, 0.97), (0.1, 0.9), (0.05, 0.5))
_SLOWER_TIMES, _SLOWER_MS = 1.5, 100
_TIMED_CALLS = 20


class Observation(NamedTuple):
    is_candidate: bool
    # The chance that this call had of going to the candidate.
    share: float
    invalid: bool
    failed: bool
    latency_ms: float | None


@dataclass
class Unit:
    """A session, or whatever else was assigned to a version as a whole."""

    is_candidate: bool
    share: float
    # By guardrail: its bad calls and all its calls, on the version that it started with.
    counts: dict[str, list[int]] = field(default_factory=dict)
    # The guardrails on which it has had its bet.
    spent: list[str] = field(default_factory=list)


@dataclass
class Evidence:
    # Logarithms of the stakes.
    stakes: dict[str, list[float]] = field(
        default_factory=lambda: {g: [0.0] * len(_RISKS) for g in GUARDRAILS}
    )
    collapse: list[float] = field(default_factory=lambda: [0.0] * len(_COLLAPSES))
    # By guardrail and share, for stable and candidate: units, and the sum of their rates and of its square.
    rates: dict[str, dict[str, list[list[float]]]] = field(
        default_factory=lambda: {g: {} for g in GUARDRAILS}
    )
    # By guardrail, for stable and candidate: bad calls and all calls.
    calls: dict[str, list[list[int]]] = field(
        default_factory=lambda: {g: [[0, 0], [0, 0]] for g in GUARDRAILS}
    )
    units: list[int] = field(default_factory=lambda: [0, 0])
    stable_latency: dict[str, int] = field(default_factory=dict)
    timed: int = 0
    slow_ms: float | None = None

    def add(self, unit: Unit, call: Observation) -> None:
        if not unit.counts:
            self.units[call.is_candidate] += 1
        self._count(INVALID, call.invalid, unit, call)
        if call.invalid:
            return
        if FAILURES not in unit.counts and call.is_candidate == unit.is_candidate:
            self._bet_on_collapse(call)
        self._count(FAILURES, call.failed, unit, call)
        if call.latency_ms is not None:
            if self.slow_ms is not None:
                self._count(SLOW, call.latency_ms > self.slow_ms, unit, call)
            if not call.is_candidate:
                self._time(call.latency_ms)

    def stake(self, guardrail: str) -> float:
        return _mean_exp(self.stakes[guardrail])

    def collapse_stake(self) -> float:
        return _mean_exp(self.collapse)

    def _count(self, guardrail: str, is_bad: bool, unit: Unit, call: Observation) -> None:
        totals = self.calls[guardrail][call.is_candidate]
        totals[0] += is_bad
        totals[1] += 1
        if is_bad and guardrail not in unit.spent:
            unit.spent.append(guardrail)
            stakes = self.stakes[guardrail]
            for n, risk in enumerate(_RISKS):
                stakes[n] += math.log(
                    (risk if call.is_candidate else 1) / (call.share * risk + 1 - call.share)
                )
        if call.is_candidate != unit.is_candidate:
            return
        own = unit.counts.setdefault(guardrail, [0, 0])
        before = own[0] / own[1] if own[1] else 0
        own[0] += is_bad
        own[1] += 1
        after, by_share, share = own[0] / own[1], self.rates[guardrail], str(unit.share)
        sums = (by_share.get(share) or by_share.setdefault(share, [[0, 0, 0], [0, 0, 0]]))[unit.is_candidate]
        sums[0] += own[1] == 1
        sums[1] += after - before
        sums[2] += after**2 - before**2

    def _bet_on_collapse(self, call: Observation) -> None:
        for n, rates in enumerate(_COLLAPSES):
            stable, candidate = rates if call.failed else (1 - rates[0], 1 - rates[1])
            either = call.share * candidate + (1 - call.share) * stable
            self.collapse[n] += math.log((candidate if call.is_candidate else stable) / either)

    def _time(self, latency_ms: float) -> None:
        """The bar comes from earlier calls and holds for both versions, so the bet stays fair."""
        bucket = bucket_of(latency_ms)
        self.stable_latency[bucket] = self.stable_latency.get(bucket, 0) + 1
        self.timed += 1
        if self.timed % _TIMED_CALLS == 0:
            usual = Tally(latency=Counter(self.stable_latency)).percentile(0.9) or 0
            self.slow_ms = max(usual * _SLOWER_TIMES, usual + _SLOWER_MS)


def _mean_exp(logarithms: list[float]) -> float:
    return sum(math.exp(min(value, 50)) for value in logarithms) / len(logarithms)
