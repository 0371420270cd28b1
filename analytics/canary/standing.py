"""Where a rollout stands, as a verdict, a sentence and numbers."""

import math
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from analytics.canary import ledger
from analytics.canary.evidence import FAILURES, GUARDRAILS, INVALID, SLOW, Evidence
from analytics.canary.verdict import PROOF, Plan, Verdict, decide, difference, more_calls
from analytics.models import Ledger
from skills.calls.models import RAN, SUCCEEDED, Call
from skills.registry.models import spoken
from skills.rollout import serving
from skills.rollout.models import Rollout

_DEAD_SESSIONS, _WITNESSES, _WELL = 3, 5, 0.85


@dataclass(frozen=True)
class Standing:
    rollout: Rollout
    evidence: Evidence
    plan: Plan
    verdict: Verdict

    @property
    def sentence(self) -> str:
        """For a rollout that has ended, only the counts: its reason was recorded when it ended."""
        if not self.rollout.is_active:
            return self.counts(FAILURES)
        # Another guardrail leads only if the candidate has tripped on it, and not for mere want of data.
        leading = self.verdict.guardrail
        return f"{self.counts(leading if self.evidence.stake(leading) > 1 else FAILURES)} {self._outlook()}"

    def counts(self, guardrail: str) -> str:
        (old_bad, old_all), (new_bad, new_all) = self.evidence.calls[guardrail]
        facts = {
            "old": spoken(self.rollout.stable.label),
            "old_bad": old_bad,
            "old_all": old_all,
            "new": spoken(self.rollout.candidate.label),
            "new_bad": new_bad,
            "new_all": new_all,
            "ms": self.evidence.slow_ms or 0,
        }
        if not new_all:
            return self.counts(FAILURES) if guardrail != FAILURES else _("%(new)s has had no calls.") % facts
        return {
            FAILURES: _(
                "%(new)s failed %(new_bad)d of %(new_all)d calls, %(old)s failed %(old_bad)d of %(old_all)d."
            ),
            INVALID: _(
                "%(new)s got invalid arguments in %(new_bad)d of %(new_all)d calls, "
                "%(old)s in %(old_bad)d of %(old_all)d."
            ),
            SLOW: _(
                "%(new)s took over %(ms)d ms in %(new_bad)d of %(new_all)d calls, "
                "%(old)s in %(old_bad)d of %(old_all)d."
            ),
        }[guardrail] % facts

    def _outlook(self) -> str:
        action, rollout = self.verdict.action, self.rollout
        if action == "roll_back":
            return _("That is worse than chance explains.")
        if action == "hold":
            return self._holding()
        if self.plan.next_percent is None:
            proof = _("It is no more than %(margin)g points worse on any guardrail.") % {
                "margin": rollout.margin
            }
        else:
            proof = _("That is enough to go on to %(percent)d%%.") % {"percent": self.plan.next_percent}
        if action != "wait" or not rollout.auto:
            return proof
        if rollout.state == Rollout.State.PAUSED:
            return f"{proof} {_('It goes on when it is resumed.')}"
        return f"{proof} {_rest_of_step(rollout)}"

    def _holding(self) -> str:
        if self.rollout.percent in (0, 100):
            return _("Holding: at this share there is nothing to compare.")
        for version in (self.rollout.stable, self.rollout.candidate) if any(self._failures) else ():
            if version.pk in serving.tripped():
                text = _("Holding: the breaker of %(version)s is open, so calls are not being compared.")
                return text % {"version": spoken(version.label)}
        if (needed := self.calls_needed) is None:
            return _("Holding: it looks worse than the margin, but there is too little data to be sure.")
        text = _("Holding: too little data. Promotion needs about %(calls)d more calls.") % {"calls": needed}
        calls = sum(count for _bad, count in self.evidence.calls[INVALID])
        if (units := sum(self.evidence.units)) * 3 < calls:
            text += " " + _("A session counts once, and these calls come from %(units)d.") % {"units": units}
        return text

    @property
    def _failures(self) -> list[int]:
        return [bad for bad, _calls in self.evidence.calls[FAILURES]]

    @property
    def calls_needed(self) -> int | None:
        return more_calls(self.evidence, self.plan) if self.verdict.action == "hold" else None

    @property
    def guardrails(self) -> dict[str, dict[str, Any]]:
        """Differences are in points. `evidence` of 1 or more proves harm."""
        rows = {}
        for name in GUARDRAILS:
            gap, (stable, candidate) = difference(self.evidence, name), self.evidence.calls[name]
            rows[name] = {
                "stable": stable,
                "candidate": candidate,
                "difference": round(gap.estimate * 100, 1),
                "at_most": round(gap.at_most * 100, 1),
                "evidence": round(min(self.evidence.stake(name) / PROOF[name], 1000), 3),
            }
        return rows

    @property
    def numbers(self) -> dict[str, Any]:
        return {"sessions": self.evidence.units, **self.guardrails}


def of(rollout: Rollout, evidence: Evidence | None = None) -> Standing:
    evidence = evidence or ledger.read(rollout)
    may_advance = rollout.state == Rollout.State.RUNNING and _time_left(rollout) <= timedelta()
    plan = Plan(rollout.percent, rollout.next_percent, rollout.margin / 100, may_advance)
    verdict = decide(evidence, plan)
    if rollout.is_active and _is_dead(rollout, evidence):
        verdict = Verdict("roll_back")
    elif rollout.percent == 0 and verdict.action != "roll_back":
        # A person has stopped the traffic, and it is not for the judge to start it again.
        verdict = Verdict("hold")
    return Standing(rollout, evidence, plan, verdict)


def _is_dead(rollout: Rollout, evidence: Evidence) -> bool:
    """A candidate that never worked trips its breaker before the bets are settled, then gets few calls."""
    failed, ran = evidence.calls[FAILURES][True]
    if failed < ran or evidence.units[True] < _DEAD_SESSIONS or rollout.candidate_id not in serving.tripped():
        return False
    calls = Call.objects.filter(skill=rollout.skill_id, version=rollout.stable_id, at__gte=rollout.started_at)
    recent = list(calls.filter(status__in=RAN).values_list("status", flat=True)[:50])
    stable_failed, stable_ran = evidence.calls[FAILURES][False]
    was_well = stable_failed <= stable_ran * (1 - _WELL)
    return (
        was_well and len(recent) >= _WITNESSES and sum(s in SUCCEEDED for s in recent) >= _WELL * len(recent)
    )


def of_each(rollouts: list[Rollout]) -> list[Standing]:
    stored = dict(Ledger.objects.filter(rollout__in=rollouts).values_list("rollout", "evidence"))
    return [of(rollout, Evidence(**stored.get(rollout.pk, {}))) for rollout in rollouts]


def _time_left(rollout: Rollout) -> timedelta:
    return rollout.step_began_at + timedelta(seconds=rollout.step_seconds) - timezone.now()


def _rest_of_step(rollout: Rollout) -> str:
    minutes = math.ceil(_time_left(rollout) / timedelta(minutes=1))
    if minutes < 120:
        return _("This step runs for %(minutes)d more min.") % {"minutes": minutes}
    if (hours := round(minutes / 60)) < 48:
        return _("This step runs for %(hours)d more hours.") % {"hours": hours}
    return _("This step runs for %(days)d more days.") % {"days": round(hours / 24)}
