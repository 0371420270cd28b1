"""How often the judge is right, over seeded rollouts, with a plain z-test beside it.

Run `python benchmarks/canary.py [ROLLOUTS]`. Calls pass through the product's own evidence and verdict,
which are read every 10 calls. Each step lasts at least 100 calls, and a rollout 10,000 at most.
"""

import math
import os
import random
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median

LOOK_EVERY, STEP_CALLS, MOST_CALLS = 10, 100, 10_000


@dataclass(frozen=True)
class Case:
    name: str
    # Each pair is stable, then candidate.
    success: tuple[float, float] = (0.95, 0.95)
    invalid: tuple[float, float] = (0.03, 0.03)
    slowdown: float = 1
    outage: bool = False
    bursty: bool = False
    paused: bool = False
    # With breakers, how many calls arrive while one is open.
    breaker_calls: int = 0


CASES = [
    *(Case(f"Equal at {rate:.0%}", (rate, rate)) for rate in (0.8, 0.95, 0.99)),
    Case("Equal, shared outage", outage=True),
    Case("Equal, shared outage, breakers on", outage=True, breaker_calls=10),
    Case("Equal, bursty sessions", bursty=True),
    Case("Equal, paused throughout", paused=True),
    Case("95% → 85%", (0.95, 0.85)),
    Case("Always fails", (0.95, 0)),
    Case("95% → 89.5%", (0.95, 0.895)),
    Case("80% → 74.5%", (0.8, 0.745)),
    Case("100% → 94.5%", (1, 0.945)),
    Case("Invalid arguments 3% → 15%", invalid=(0.03, 0.15)),
    Case("Twice as slow", slowdown=2),
]


def sessions(case, chance):
    """Each session's length, and whether all its calls fail. A bursty one may be long, or stuck in a loop."""
    while True:
        if not case.bursty:
            yield 1, False
        elif chance.random() < 0.01:
            yield 100, True
        else:
            yield 1 + int(chance.expovariate(1 / 3)), False


def rollout(case, seed):
    """How it ended, after how many calls and candidate calls, and when a z-test would have rolled back."""
    from analytics.canary.evidence import FAILURES, Evidence, Observation, Unit
    from analytics.canary.verdict import Plan, decide

    chance, evidence = random.Random(f"{case.name} {seed}"), Evidence()
    percent, step_began, calls, z_after = 20, 0, 0, None
    outage = range(start := chance.randrange(600), start + 300) if case.outage else ()
    streaks, shut_until = [0, 0], [0, 0]
    for length, is_stuck in sessions(case, chance):
        place, unit = chance.random() * 100, None
        for _ in range(length):
            side, calls = place < percent, calls + 1
            # As in skills.rollout.serving: behind an open breaker, sessions get stable and no call counts.
            counts, side = calls > max(shut_until), side and calls > shut_until[True]
            unit = unit or Unit(side, percent / 100)
            failed = is_stuck or chance.random() >= (0.2 if calls in outage else case.success[side])
            latency = chance.lognormvariate(5.5, 0.6) * (case.slowdown if side else 1)
            invalid = chance.random() < case.invalid[side]
            if case.breaker_calls and calls > shut_until[side] and not invalid:
                streaks[side] = (streaks[side] + 1) * failed
                shut_until[side] = (calls + case.breaker_calls) * (streaks[side] >= 5)
            if counts:
                evidence.add(unit, Observation(side, percent / 100, invalid, failed, latency))
            if calls % LOOK_EVERY:
                continue
            candidate_calls = evidence.calls["invalid"][1][1]
            if z_after is None and z_score(*evidence.calls[FAILURES]) > 1.645:
                z_after = candidate_calls
            may_advance = calls - step_began >= STEP_CALLS and not case.paused
            action = decide(evidence, Plan(percent, 50 if percent < 50 else None, 0.05, may_advance)).action
            if action == "climb":
                percent, step_began = 50, calls
            elif action in ("promote", "roll_back") or calls >= MOST_CALLS:
                return action, calls, candidate_calls, z_after
    raise AssertionError


def z_score(stable, candidate):
    if not (stable[1] and candidate[1]):
        return 0
    pooled = (stable[0] + candidate[0]) / (stable[1] + candidate[1])
    error = math.sqrt(pooled * (1 - pooled) * (1 / stable[1] + 1 / candidate[1]))
    return (candidate[0] / candidate[1] - stable[0] / stable[1]) / error if error else 0


def row(case, count):
    ends = [rollout(case, seed) for seed in range(count)]
    back = sorted(end[2] for end in ends if end[0] == "roll_back")
    promoted = [end[1] for end in ends if end[0] == "promote"]
    cells = [
        case.name,
        f"{len(back) / count:.1%}",
        f"{median(back):.0f}, {back[-1]}" if len(back) > count / 2 else "",
        f"{len(promoted) / count:.1%}",
        f"{sum(calls <= 5000 for calls in promoted) / count:.1%}",
        f"{median(promoted):,.0f}" if len(promoted) > count / 2 else "",
        f"{sum(end[3] is not None for end in ends) / count:.0%}",
    ]
    return "| " + " | ".join(cells) + " |"


def prepare(folder):
    os.environ |= {"DJANGO_SETTINGS_MODULE": "console.settings", "SKILLYARD_DATA_DIR": folder}
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import django

    django.setup()


if __name__ == "__main__":
    rollouts = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print(
        "| Case | Rolled back | Candidate calls until then: median, most | Promoted | Within 5,000 calls ",
        end="",
    )
    print("| Median calls | z-test rolls back |\n" + "|---" * 7 + "|")
    with (
        tempfile.TemporaryDirectory() as data,
        ProcessPoolExecutor(initializer=prepare, initargs=(data,)) as pool,
    ):
        for line in pool.map(row, CASES, [rollouts] * len(CASES)):
            print(line, flush=True)
