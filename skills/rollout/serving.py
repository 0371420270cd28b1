"""Which version of a skill a caller gets, read through the per-process snapshot."""

import secrets
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from skills.access import policy
from skills.access.generation import Snapshot, snapshot
from skills.access.models import Principal
from skills.registry import lookup
from skills.registry.models import Skill, Version
from skills.rollout import releases
from skills.rollout.models import ACTIVE, Rollout


@dataclass(frozen=True)
class Offer:
    """A skill with its rollout, if it has one."""

    skill: Skill
    rollout: Rollout | None

    def obstacle(self, reach: policy.Reach) -> str:
        """Why these grants cannot call the skill: its state, or `not_granted`. Empty if they can."""
        if self.skill.state != "live":
            return self.skill.state
        return "" if self.skill.live and reach.covers(self.skill.live) else "not_granted"

    def choose(
        self, actor: Principal, reach: policy.Reach, session: str, breakers: dict[int, datetime] | None = None
    ) -> tuple[Version, Rollout | None]:
        """The version for a caller who has no obstacle, and the rollout that its call counts for."""
        assert self.skill.live is not None
        # A candidate may have another domain or effect. Whoever it is not granted to stays out of the split.
        if self.rollout is None or not reach.covers(self.rollout.candidate):
            return self.skill.live, None
        stable, rollout = self.skill.live, self.rollout
        is_pinned = actor.pk in rollout.pinned
        is_taken = is_pinned or rollout.takes(rollout.unit(actor.pk, session) or secrets.token_hex(8))
        breakers, now = tripped() if breakers is None else breakers, timezone.now()
        is_shut = [breakers.get(pk, now) > now for pk in (stable.pk, rollout.candidate_id)]
        # Behind an open breaker the two do not share the same period, so no call counts until a probe is due.
        counts = not is_pinned and not any(is_shut)
        return rollout.candidate if is_taken and not is_shut[1] else stable, rollout if counts else None


def tripped() -> dict[int, datetime]:
    """Until when each tripped version's breaker is open."""
    rows = Version.objects.filter(breaker__open_until__isnull=False).values_list("pk", "breaker__open_until")
    return {pk: until for pk, until in rows if until}


def _offer(skill: Skill, rollout: Rollout | None) -> Offer:
    for version in filter(None, (skill.live, rollout and rollout.candidate)):
        version.skill = skill
    return Offer(skill, rollout)


def find(reference: str, cached: Snapshot) -> Offer | None:
    def load() -> Offer | None:
        skill = Skill.objects.select_related("live").filter(lookup.named(reference)).first()
        return _offer(skill, releases.active(skill)) if skill else None

    return cached.get(("offer", reference), load)


def version(pk: int, cached: Snapshot) -> Version:
    return cached.get(("version", pk), lambda: Version.objects.select_related("skill").get(pk=pk))


def catalogue(cached: Snapshot) -> list[Offer]:
    """Every skill that is in service, in a stable order."""

    def load() -> list[Offer]:
        rollouts = {
            r.skill_id: r for r in Rollout.objects.filter(state__in=ACTIVE).select_related("candidate")
        }
        skills = (
            Skill.objects.filter(enabled=True, archived_at=None).exclude(live=None).select_related("live")
        )
        return [_offer(skill, rollouts.get(skill.pk)) for skill in skills]

    return cached.get("catalogue", load)


def versions_for(actor: Principal, session: str = "", cached: Snapshot | None = None) -> list[Version]:
    """What the actor may call now: for each skill, the version that this session gets."""
    cached = cached or snapshot()
    reach, offers = policy.reach(actor, cached), catalogue(cached)
    breakers = tripped() if any(offer.rollout for offer in offers) else {}
    return [offer.choose(actor, reach, session, breakers)[0] for offer in offers if not offer.obstacle(reach)]
