"""What the failures among some calls have in common."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import QuerySet

from skills.access import policy
from skills.access.models import Principal
from skills.calls.models import Call

# Grouping a log of millions would take longer than showing it.
MOST_READ = 10_000
_SHOWN = 5


@dataclass(frozen=True)
class Cause:
    """The calls of one skill that ended with one error code."""

    count: int
    newest: Call
    # The newest call's, or empty for an actor who may not read it.
    message: str


def commonest(actor: Principal, calls: QuerySet[Call]) -> list[Cause]:
    rows = calls.prefetch_related(None).values_list("pk", "skill_name", "error_code")[:MOST_READ]
    failures = [(pk, (skill, code)) for pk, skill, code in rows if code]
    newest = {group: pk for pk, group in reversed(failures)}
    top = Counter(group for _pk, group in failures).most_common(_SHOWN)
    examples = Call.objects.select_related("skill").in_bulk([newest[group] for group, _count in top])
    return [
        Cause(count, call, call.message if policy.may_read_payload(actor, call) else "")
        for group, count in top
        if (call := examples.get(newest[group]))
    ]
