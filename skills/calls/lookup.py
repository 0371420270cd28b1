"""Reading the call log on behalf of an actor."""

from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.models import Principal
from skills.calls.models import Call
from skills.core.errors import NotFound


def calls_for(actor: Principal) -> QuerySet[Call]:
    # Prefetched, not joined: a join makes the planner sort the log before it takes one page.
    return Call.objects.filter(policy.visible_calls(actor)).prefetch_related(
        "skill", "version", "caller", "expected_skill"
    )


def get_call(actor: Principal, call_id: UUID) -> Call:
    if call := calls_for(actor).filter(pk=call_id).first():
        return call
    raise NotFound(_("There is no such call."))


def tree(root: Call) -> list[tuple[int, Call]]:
    """A call and all below it, each with its depth, in the order of an outline."""
    below: dict[UUID | None, list[Call]] = {}
    level = [root]
    while level := list(
        Call.objects.filter(parent__in=level).select_related("skill", "version").order_by("at")
    ):
        for call in level:
            below.setdefault(call.parent_id, []).append(call)

    def outline(call: Call, depth: int) -> list[tuple[int, Call]]:
        return [
            (depth, call),
            *(row for child in below.get(call.pk, ()) for row in outline(child, depth + 1)),
        ]

    return outline(root, 0)
