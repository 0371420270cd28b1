"""Acting on the verdicts of automatic rollouts."""

import logging

from analytics.canary import ledger, standing
from skills.access.generation import governed_change
from skills.access.models import Principal
from skills.core.errors import Refusal
from skills.rollout import releases
from skills.rollout.models import ACTIVE, Rollout

logger = logging.getLogger(__name__)

_ACTIONS = ("climb", "promote", "roll_back")


def run() -> None:
    automatic = Rollout.objects.filter(state__in=ACTIVE, auto=True).select_related(
        "skill", "stable", "candidate"
    )
    ledger.catch_up()
    for first_look in standing.of_each(list(automatic)):
        if first_look.verdict.action not in _ACTIONS:
            continue
        try:
            # Governed changes take turns, so the second of two judges sees what the first has done.
            with governed_change():
                if rollout := automatic.filter(pk=first_look.rollout.pk).first():
                    _act(standing.of(rollout))
        except Refusal as refusal:
            logger.warning("The judge could not act on %s: %s", first_look.rollout, refusal)


def _act(now: standing.Standing) -> None:
    judge, rollout = Principal.system("judge"), now.rollout
    if now.verdict.action == "roll_back":
        releases.roll_back(judge, rollout, now.counts(now.verdict.guardrail), numbers=now.numbers)
    elif now.verdict.action == "promote":
        releases.promote(judge, rollout, now.sentence, numbers=now.numbers)
    elif now.verdict.action == "climb":
        releases.adjust(judge, rollout, now.sentence, numbers=now.numbers, percent=now.plan.next_percent)
