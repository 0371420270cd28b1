"""A person's answer to a suspect, which is feedback on its call."""

from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from analytics.misroutes import reading
from analytics.misroutes.models import Kind, Misroute
from analytics.misroutes.refreshing import SCORES
from skills.access import policy
from skills.access.models import Principal
from skills.core.errors import NotFound
from skills.registry.models import Skill
from skills.routing import learning, whatif


def queue(actor: Principal, rows: QuerySet[Misroute]) -> QuerySet[Misroute]:
    """Those that nobody has answered, and that the actor can."""
    policy.require(actor, policy.Action.TEACH)
    rows = rows.filter(call__expected_skill=None).exclude(kind=Kind.CONFIRMED).exclude(call__query="")
    if policy.may_read_payloads_of(actor, None):
        return rows
    own = [skill.pk for skill, _document in whatif.others() if policy.may_read_payloads_of(actor, skill)]
    return rows.filter(Q(skill__in=own) | Q(call__caller=actor))


def confirm(actor: Principal, call_id: UUID, expected: Skill | None = None) -> Skill:
    """The call belonged to the suggested skill, or to the one given."""
    misroute = _get(actor, call_id)
    return _answer(actor, misroute, expected or misroute.suggested)


def dismiss(actor: Principal, call_id: UUID) -> Skill:
    """The skill that was called was right."""
    misroute = _get(actor, call_id)
    return _answer(actor, misroute, misroute.skill)


def _get(actor: Principal, call_id: UUID) -> Misroute:
    policy.require(actor, policy.Action.TEACH)
    if misroute := reading.misroutes(actor).filter(pk=call_id).first():
        return misroute
    raise NotFound(_("This call is not a misroute, or no longer is."))


def _answer(actor: Principal, misroute: Misroute, expected: Skill) -> Skill:
    with transaction.atomic():
        learning.give_feedback(actor, misroute.call, expected)
        row = Misroute.objects.filter(pk=misroute.pk)
        if expected.pk == misroute.skill_id:
            row.delete()
        else:
            row.update(kind=Kind.CONFIRMED, suggested=expected, score=SCORES[Kind.CONFIRMED], is_clear=True)
    return expected
