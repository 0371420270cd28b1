"""A skill's regression cases."""

from typing import Any

from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.generation import governed_change
from skills.access.models import Principal
from skills.audit import log as audit
from skills.calls.models import RAN, Status
from skills.checks.models import Case, Expectation
from skills.core import jsontext
from skills.core.errors import Conflict, Invalid, NotFound
from skills.registry.models import Skill
from skills.registry.upkeep import reload
from skills.routing.ranking.texts import MAX_REQUEST

RECOMMENDED, MOST = 5, 100
EXPECTABLE = (*RAN, Status.INVALID_PARAMS)
_MAX_JSON = 32_000


def add(
    actor: Principal,
    skill: Skill,
    request: str,
    *,
    should_reach: bool = True,
    arguments: dict[str, Any] | None = None,
    expected_status: str = "",
    expected_result: Any = None,
) -> Case:
    policy.require_edit(actor, skill)
    case = Case(
        skill=skill,
        request=request.strip(),
        should_reach=should_reach,
        arguments=arguments,
        expected_status=expected_status,
        expected_result=expected_result,
        created_by_id=actor.pk,
    )
    _check(case)
    with governed_change():
        reload(skill, in_service=True)
        if skill.cases.count() >= MOST:
            raise Conflict(_("A skill may have %(limit)d cases at most.") % {"limit": MOST})
        if skill.cases.filter(request=case.request, should_reach=not should_reach).exists():
            raise Invalid.at("request", _("Another case expects the opposite of this request."))
        case.save()
        audit.record(actor, "case.add", skill, after=_facts(case), skill_id=skill.pk)
    return case


def remove(actor: Principal, skill: Skill, pk: int) -> None:
    policy.require_edit(actor, skill)
    with governed_change():
        if not (case := skill.cases.filter(pk=pk).first()):
            raise NotFound(_("There is no such case."))
        audit.record(actor, "case.remove", skill, before=_facts(case), skill_id=skill.pk)
        case.delete()


def may_read(actor: Principal, case: Expectation, skill: Skill) -> bool:
    """Cases are often real requests, so they are guarded as those are."""
    return policy.may_read_request(actor, caller_id=case.created_by_id, skill=skill)


def holds(case: Expectation, skill_id: int, first: int | None) -> bool:
    """`first` is the skill that the router puts first."""
    return (first == skill_id) == case.should_reach


def _check(case: Case) -> None:
    if not 0 < len(case.request) <= MAX_REQUEST or "\x00" in case.request:
        raise Invalid.at("request", _("Write a request of up to %(n)d characters.") % {"n": MAX_REQUEST})
    if case.expected_status and case.expected_status not in EXPECTABLE:
        raise Invalid.at("expected_status", _("Choose one of: %(all)s.") % {"all": ", ".join(EXPECTABLE)})
    if case.arguments is None and (case.expected_status or case.expected_result is not None):
        raise Invalid.at("arguments", _("An expected outcome needs arguments. Write {} for none."))
    if case.arguments is not None and not case.should_reach:
        raise Invalid.at("arguments", _("A request that should not reach the skill takes no arguments."))
    for name in ("arguments", "expected_result"):
        if len(jsontext.dumps(getattr(case, name))) > _MAX_JSON:
            raise Invalid.at(name, _("Use %(n)d characters at most.") % {"n": _MAX_JSON})


def _facts(case: Case) -> dict[str, Any]:
    # Without its texts, since viewers read a skill's history.
    return {"case": case.pk, "should_reach": case.should_reach, "runs_skill": case.arguments is not None}
