"""The calls that a pass reads, and what sessions did with them."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from django.db.models import F, QuerySet
from django.db.models.functions import Left

from skills.calls.models import REPORTED, Call, ErrorClass, Source, Status
from skills.routing.ranking import terms
from skills.routing.ranking.texts import MAX_REQUEST

MOST_JUDGED = 20_000
_SAME_ATTEMPT = timedelta(minutes=10)


class Logged(NamedTuple):
    pk: UUID
    at: datetime
    skill_id: int
    expected_id: int | None
    caller_id: int
    session: str
    status: str
    error_class: str
    source: str
    text: str


def _chosen() -> QuerySet[Call]:
    """Calls for which an agent chose the skill."""
    return Call.objects.exclude(skill=None).exclude(source__in=(Source.PLAYGROUND, Source.SKILL))


def newest() -> list[Logged]:
    """Those with a request text."""
    calls = _chosen().exclude(query="").order_by("-at")
    columns = ("pk", "at", "skill", "expected_skill", "caller", "session", "status", "error_class", "source")
    rows = calls.values_list(*columns, Left("query", MAX_REQUEST))[:MOST_JUDGED]
    return [Logged._make((*row[:-1], text)) for row in rows if (text := row[-1].strip())]


def corrected() -> list[tuple[UUID, datetime, int, int]]:
    """Calls whose feedback names another skill, with the skill called and the one named."""
    # A subquery, so that the planner starts from the index of feedback and not from that of time.
    answered = Call.objects.filter(expected_skill__isnull=False).values("pk")
    wrong = _chosen().filter(pk__in=answered).exclude(expected_skill=F("skill")).order_by("-at")
    return list(wrong.values_list("pk", "at", "skill", "expected_skill")[:MOST_JUDGED])


def abandoned(calls: Iterable[Logged]) -> dict[UUID, int]:
    """Calls that did not answer, by the other skill that then answered the same request in that session."""
    attempts: dict[tuple[int, str, str], list[Logged]] = {}
    for call in calls:
        if call.session:
            request = terms.folded(call.text)
            attempts.setdefault((call.caller_id, call.session, request), []).append(call)
    found = {}
    for attempt in attempts.values():
        answer: Logged | None = None
        answered_at: dict[int, datetime] = {}
        for call in sorted(attempt, key=lambda call: (call.at, call.status == Status.SUCCESS), reverse=True):
            if call.status == Status.SUCCESS:
                answer, answered_at[call.skill_id] = call, call.at
            elif answer and answer.at - call.at <= _SAME_ATTEMPT and _was_tried(call):
                again = answered_at.get(call.skill_id)
                if not again or again - call.at > _SAME_ATTEMPT:
                    found[call.pk] = answer.skill_id
    return found


def _was_tried(call: Logged) -> bool:
    """An outage says nothing about the choice. A reporter's errors are not classed reliably."""
    is_outage = call.error_class == ErrorClass.ENVIRONMENT and call.source not in REPORTED
    return call.status not in (Status.PENDING, Status.REFUSED) and not is_outage
