"""Requests that matched no skill, grouped, to show which skills are missing."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from analytics.rollups.reading import Period
from skills.access import policy
from skills.access.models import Principal
from skills.calls.models import Route, Source
from skills.routing.ranking import terms

MOST_READ = 2000
# The share of the shorter request's words that two must have in common.
_ALIKE = 0.5
_MOST_WORDS = 30


@dataclass
class Gap:
    words: frozenset[str]
    last_at: datetime
    count: int = 0
    # Only those that the viewer may read.
    texts: Counter[str] = field(default_factory=Counter)

    @property
    def samples(self) -> list[str]:
        return [text for text, _count in self.texts.most_common(4)]


def find(actor: Principal, period: Period) -> list[Gap]:
    """The largest group first. Each request joins the group whose first request it is most like."""
    policy.require(actor, policy.Action.READ)
    routes = Route.objects.filter(matched=False, at__gte=period.start, at__lt=period.end).exclude(
        source=Source.PLAYGROUND
    )
    gaps: list[Gap] = []
    holders: dict[str, list[int]] = defaultdict(list)
    for text, at, caller_id in routes.values_list("query", "at", "caller")[:MOST_READ]:
        words = frozenset(terms.words(text[:500])[:_MOST_WORDS] or [text.casefold()])
        shared = Counter(number for word in words for number in holders[word])
        likeness = {n: count / min(len(words), len(gaps[n].words)) for n, count in shared.most_common(10)}
        number = max(likeness, key=likeness.__getitem__, default=-1)
        if number < 0 or likeness[number] < _ALIKE:
            number = len(gaps)
            gaps.append(Gap(words, at))
            for word in words:
                holders[word].append(number)
        gaps[number].count += 1
        if policy.may_read_request(actor, caller_id=caller_id, skill=None):
            gaps[number].texts[text] += 1
    return sorted(gaps, key=lambda gap: -gap.count)
