"""The names in reported calls that no skill had."""

from typing import Any

from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet

from skills.access import policy
from skills.access.models import Principal
from skills.calls.models import REPORTED, SUCCEEDED, Call
from skills.registry.models import Skill


def names(actor: Principal) -> QuerySet[Call, Any]:
    """Most called first. `registered` says that a skill has taken the name since."""
    policy.require(actor, policy.Action.READ)
    taken = Skill.objects.filter(Q(name=OuterRef("skill_name")) | Q(alias=OuterRef("skill_name")))
    return (
        Call.objects.filter(skill=None, source__in=REPORTED)
        .values("skill_name")
        .annotate(
            calls=Count("pk"), succeeded=Count("pk", filter=Q(status__in=SUCCEEDED)), last_call_at=Max("at")
        )
        .annotate(registered=Exists(taken))
        .order_by("-calls", "skill_name")
    )
