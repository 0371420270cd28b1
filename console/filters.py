"""The filters of the lists, shared by pages and REST so that both mean the same by each name."""

from datetime import UTC, datetime
from typing import Any

import django_filters as filters
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from skills.access import policy
from skills.access.models import Effect, Principal
from skills.calls.models import RAN, SUCCEEDED, ErrorClass, Source, Status
from skills.core import jsontext
from skills.registry import lookup

_HOW_THE_SKILL_DID: dict[str, tuple[str, ...]] = {
    "succeeded": SUCCEEDED,
    "failures": (Status.FAILED, Status.PARTIAL),
    "refused": (Status.REFUSED,),
}
_MARKS = {"retried": Q(attempts__gt=1), "repaired": ~Q(repairs=[]), "hesitated": Q(hesitated=True)}
SKILL_STATES = {
    "live": _("Live"),
    "not_live": _("Not live"),
    "disabled": _("Disabled"),
    "archived": _("Archived"),
}


def _moment(comparison: str, label: Any) -> filters.Filter:
    # Near the ends of the calendar a time overflows when it is moved to UTC.
    bounds = [
        MinValueValidator(datetime(1900, 1, 1, tzinfo=UTC)),
        MaxValueValidator(datetime(9999, 1, 1, tzinfo=UTC)),
    ]
    return filters.IsoDateTimeFilter("at", comparison, label=label, validators=bounds)


class Filters(filters.FilterSet):
    def __init__(self, data: Any = None, queryset: Any = None, *, actor: Principal) -> None:
        super().__init__(data, queryset)  # type: ignore[no-untyped-call]
        self.viewer = actor


class CallFilters(Filters):
    skill = filters.CharFilter(label=_("Skill"), method="by_skill")
    version = filters.CharFilter("version__label", label=_("Version"))
    status = filters.ChoiceFilter(
        label=_("Status"),
        method="by_status",
        empty_label=_("Any status"),
        choices=[("succeeded", _("Succeeded")), ("failures", _("Ran and failed")), *Status.choices],
    )
    session = filters.CharFilter("session", label=_("Session"), strip=False)
    caller = filters.CharFilter("caller__name", label=_("Caller"))
    error_code = filters.CharFilter("error_code", label=_("Error code"))
    error_class = filters.ChoiceFilter("error_class", label=_("Error class"), choices=ErrorClass.choices)
    domain = filters.CharFilter(label=_("Domain"), method="by_domain")
    mark = filters.ChoiceFilter(label=_("Only"), method="by_mark", choices=[(name, name) for name in _MARKS])
    invalid_field = filters.CharFilter("errors", label=_("Invalid field"), method="by_field")
    repaired_field = filters.CharFilter("repairs", label=_("Repaired field"), method="by_field")
    route_id = filters.CharFilter("route_id", label=_("Route"))
    source = filters.ChoiceFilter("source", label=_("Source"), choices=Source.choices)
    rollout = filters.NumberFilter(
        "rollout", label=_("Rollout"), min_value=0, max_value=2**62, decimal_places=0
    )
    since = _moment("gte", _("From"))
    until = _moment("lt", _("Until"))

    def by_skill(self, calls: QuerySet, name: str, value: str) -> QuerySet:
        skill = lookup.skills_for(self.viewer).filter(lookup.named(value)).first()
        if skill and policy.may(self.viewer, policy.Action.READ):
            return calls.filter(skill=skill)
        # Matching what was typed tells an agent nothing about the skills that it may not see.
        return calls.filter(Q(skill_name=value) | Q(skill=skill) if skill else Q(skill_name=value))

    def by_domain(self, calls: QuerySet, name: str, value: str) -> QuerySet:
        if not policy.may(self.viewer, policy.Action.READ):
            return calls.filter(version__domain=value)
        return calls.filter(Q(version__domain=value) | Q(version=None, skill__head__domain=value))

    def by_mark(self, calls: QuerySet, name: str, value: str) -> QuerySet:
        return calls.filter(_MARKS[value])

    def by_field(self, calls: QuerySet, name: str, value: str) -> QuerySet:
        # Rollups write `lines[]` for every index of a list.
        start, is_cut, _rest = jsontext.dumps(value).partition("[]")
        return calls.filter(**{f"{name}__contains": f'"field":{start}{is_cut[:1]}'})

    def by_status(self, calls: QuerySet, name: str, value: str) -> QuerySet:
        if value in _HOW_THE_SKILL_DID:
            return calls.filter(status__in=_HOW_THE_SKILL_DID[value])
        # What the caller was told: a refusal is `failed`, and a fallback's answer stands for the call's.
        own = (value, Status.REFUSED) if value == Status.FAILED else (value,)
        told = Q(status__in=own, fallback_status="")
        if value in RAN:
            told |= Q(status__in=(Status.FAILED, Status.REFUSED), fallback_status=value)
        return calls.filter(told)


class SkillFilters(Filters):
    q = filters.CharFilter(label=_("Search"), method="by_text")
    domain = filters.CharFilter("head__domain", label=_("Domain"))
    team = filters.CharFilter("team__name", label=_("Team"))
    effect = filters.ChoiceFilter(
        "head__effect", label=_("Effect"), choices=Effect.choices, empty_label=_("Any effect")
    )
    tag = filters.CharFilter(label=_("Tag"), method="by_tag")
    state = filters.ChoiceFilter(
        label=_("State"), method="by_state", choices=list(SKILL_STATES.items()), empty_label=_("Any state")
    )

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        """Archived skills are listed only when they are asked for."""
        wanted = self.form.cleaned_data.get("state") == "archived"
        return super().filter_queryset(queryset.filter(archived_at__isnull=not wanted))  # type: ignore[no-untyped-call]

    def by_text(self, skills: QuerySet, name: str, value: str) -> QuerySet:
        for word in value.split()[:10]:
            skills = skills.filter(
                Q(name__icontains=word) | Q(alias__icontains=word) | Q(head__description__icontains=word)
            )
        return skills

    def by_tag(self, skills: QuerySet, name: str, value: str) -> QuerySet:
        return skills.filter(pk__in=[pk for pk, tags in skills.values_list("pk", "tags") if value in tags])

    def by_state(self, skills: QuerySet, name: str, value: str) -> QuerySet:
        if value == "archived":
            return skills
        if value == "disabled":
            return skills.filter(enabled=False)
        return skills.filter(enabled=True, live__isnull=value == "not_live")


class AuditFilters(Filters):
    actor = filters.CharFilter("actor", label=_("Who"))
    action = filters.CharFilter("action", "startswith", label=_("Action"))
    target = filters.CharFilter("target", "icontains", label=_("Target"))
    since = _moment("gte", _("From"))
    until = _moment("lt", _("Until"))
