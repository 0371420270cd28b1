"""What the misroutes of a period say about each skill."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, F, Q, Sum

from analytics.misroutes.models import Judged, Kind, Misroute
from analytics.misroutes.suspicion import STRONG
from analytics.models import Rollup

DEFAULT_SHARE = 0.15
_FEWEST = 3
# One-sided, 95%.
_Z = 1.645


@dataclass
class Misrouted:
    # The skill's calls that belonged elsewhere, each under its strongest kind of evidence.
    confirmed: int = 0
    behavioural: int = 0
    suspected: int = 0
    # Its calls with a request text that were judged.
    requests: int = 0
    # The skill that most of them belonged to, and the one that got the most calls that belonged to this one.
    rival_id: int | None = None
    taken_by_id: int | None = None
    # Of the judged calls: the most clear cases for any one rival, and the strong cases for all rivals.
    # Mistaken suspicions scatter over many rivals, so only strong ones are added up across them.
    clear: int = 0
    strong: int = 0
    # With or without a request text, since feedback needs none.
    calls: int = 0

    @property
    def affected(self) -> int:
        """The largest of the counts that can raise the flag."""
        return max(self.clear, self.strong, self.confirmed)

    def is_flagged(self, share: float = DEFAULT_SHARE) -> bool:
        """Whether the evidence shows that at least this share of its calls belong elsewhere."""
        judged = max(self.clear, self.strong)
        return _exceeds(judged, self.requests, share) or _exceeds(self.confirmed, self.calls, share)


def by_skill(start: datetime, end: datetime) -> dict[int, Misrouted]:
    found: dict[int, Misrouted] = defaultdict(Misrouted)
    judged_since = math.inf
    for skill_id, times in Judged.objects.values_list("skill", "times"):
        judged_since = min(judged_since, times[0])
        if count := bisect_right(times, end.timestamp()) - bisect_left(times, start.timestamp()):
            found[skill_id].requests = count
    is_clear = Q(is_clear=True)
    # Feedback may be on calls without a text, or older than any that was judged.
    is_judged = ~Q(kind=Kind.CONFIRMED)
    if judged_since < math.inf:
        is_judged |= Q(at__gte=datetime.fromtimestamp(judged_since, start.tzinfo)) & ~Q(call__query="")
    groups = (
        Misroute.objects.filter(at__gte=start, at__lte=end)
        .values_list("skill", "suggested", "kind")
        .annotate(
            count=Count("pk"),
            clear=Count("pk", is_clear),
            judged=Count("pk", is_clear & is_judged),
            strong=Count("pk", Q(score__gte=STRONG) & is_judged),
        )
        .order_by("skill", "suggested")
    )
    # By clear cases first, so that many faint suspicions do not outvote them.
    pairs: dict[tuple[int, int], tuple[int, int, int]] = {}
    for skill_id, suggested, kind, count, clear, judged, strong in groups:
        own = found[skill_id]
        setattr(own, kind, getattr(own, kind) + count)
        before = pairs.get((skill_id, suggested), (0, 0, 0))
        pairs[skill_id, suggested] = (before[0] + clear, before[1] + count, before[2] + judged)
        own.strong += strong
        own.clear = max(own.clear, before[2] + judged)
    for skill_id, suggested in sorted(pairs, key=pairs.__getitem__):
        found[skill_id].rival_id = suggested
        if pairs[skill_id, suggested][0]:
            found[suggested].taken_by_id = skill_id
    totals = _calls([skill_id for skill_id, own in found.items() if own.confirmed], start, end)
    for skill_id, own in found.items():
        own.calls = max(totals[skill_id], own.requests, own.confirmed)
    return dict(found)


def _calls(skill_ids: list[int], start: datetime, end: datetime) -> Counter[int]:
    days = Rollup.objects.filter(
        scope=Rollup.Scope.SKILL,
        grain=Rollup.Grain.DAY,
        key__in=skill_ids,
        start__gt=start - timedelta(days=1),
        start__lte=end,
    )
    total = Sum(F("success") + F("no_data") + F("partial") + F("failed") + F("invalid_params"))
    return Counter({key: int(count) for key, count in days.values_list("key").annotate(count=total)})


def _exceeds(count: int, total: int, share: float) -> bool:
    """A score test, which is the same as asking Wilson's lower bound."""
    return count >= _FEWEST and count - share * total >= _Z * math.sqrt(total * share * (1 - share))
