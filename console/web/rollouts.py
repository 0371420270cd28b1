"""Starting, watching and ending rollouts."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django import forms
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics import charts
from analytics.canary import cautions, ledger, standing
from analytics.models import Rollup
from analytics.rollups import reading
from console.web import audit, figures
from console.web.forms import ReasonForm, reason
from console.web.pages import Request, done, found, page, paginate
from skills.access import principals
from skills.access.models import Principal
from skills.access.policy import Action
from skills.audit.models import AuditEntry
from skills.core.errors import Invalid
from skills.registry import compare, lookup
from skills.registry.models import Version, spoken
from skills.rollout import releases
from skills.rollout.models import Rollout

Scope = Rollup.Scope
_GUARDRAILS = {
    "failures": gettext_lazy("Failures"),
    "invalid": gettext_lazy("Invalid arguments"),
    "slow": gettext_lazy("Slow calls"),
}


class SplitForm(ReasonForm):
    percent = forms.IntegerField(required=False)
    state = forms.CharField(required=False)
    decider = forms.ChoiceField(required=False, choices=[("judge", ""), ("person", "")])
    steps = forms.RegexField(r"^[0-9%,， ]{1,60}$", required=False)
    minutes = forms.FloatField(required=False, min_value=0)
    margin = forms.FloatField(required=False)
    pinned = forms.CharField(required=False, max_length=4000)

    def terms(self) -> dict[str, Any]:
        """Only what the dialog sent."""
        data = self.required_data()
        terms = {name: data[name] for name in ("percent", "state", "margin") if data[name] not in (None, "")}
        if data["decider"]:
            terms["auto"] = data["decider"] == "judge"
        if data["steps"]:
            terms["steps"] = [int(step) for step in re.findall("[0-9]+", data["steps"])]
        if data["minutes"] is not None:
            terms["step_seconds"] = round(data["minutes"] * 60)
        if "pinned" in self.data:
            names = filter(None, map(str.strip, re.split("[,，]", data["pinned"])))
            terms["pinned"] = [_principal(name) for name in names]
        return terms


def _principal(name: str) -> Principal:
    if principal := principals.find(name):
        return principal
    raise Invalid.at(name, _("There is no person or agent of this name."))


def _rollout(request: Request, pk: int) -> Rollout:
    return found(releases.rollouts_for(request.user), pk)


def with_figures(rollouts: Iterable[Rollout]) -> list[standing.Standing]:
    ledger.catch_up()
    return standing.of_each(list(rollouts))


def awaiting_release(actor: Principal) -> QuerySet[Version]:
    """The last approved version of each skill, if it has never had traffic."""
    approved = lookup.versions_for(actor).filter(state=Version.State.APPROVED, skill__archived_at=None)
    return approved.filter(
        ~Exists(approved.filter(skill=OuterRef("skill"), reviewed_at__gt=OuterRef("reviewed_at"))),
        ~Exists(Rollout.objects.filter(candidate=OuterRef("pk"))),
        ~Exists(Rollup.objects.filter(scope=Scope.VERSION, key=OuterRef("pk"))),
        ~Q(pk=F("skill__live")),
        skill__live__isnull=False,
    )


@page(Action.READ)
def rollout_list(request: Request) -> HttpResponse:
    figures.refresh()
    rollouts = releases.rollouts_for(request.user)
    shown = paginate(request, rollouts.order_by(F("ended_at").desc(nulls_first=True), "-pk"))
    context = {
        "page": shown,
        "rollouts": with_figures(shown),
        "unreleased": awaiting_release(request.user)[:50],
    }
    return render(request, "rollouts/list.html", context)


@page(Action.READ)
def detail(request: Request, pk: int) -> HttpResponse:
    rollout = _rollout(request, pk)
    figures.refresh()
    (now,) = with_figures([rollout])
    lines, sides = {}, []
    for scope, role, version, share in (
        (Scope.STABLE, _("Stable"), rollout.stable, 100 - rollout.percent),
        (Scope.CANDIDATE, _("Candidate"), rollout.candidate, rollout.percent),
    ):
        series, step = reading.timeline(scope, pk, rollout.started_at, rollout.ended_at or timezone.now())
        lines[spoken(version.label)] = (series, partial(_calls_of, step, rollout=pk, version=version.label))
        sides.append((role, version, reading.tally(scope, pk), share))
    steps = AuditEntry.objects.filter(
        skill_id=rollout.skill_id, action__startswith="rollout.", at__gte=rollout.started_at
    )
    if following := rollout.skill.rollouts.filter(pk__gt=pk).last():
        steps = steps.filter(at__lt=following.started_at)
    context = {
        "rollout": rollout,
        "standing": now,
        "sides": sides,
        "guardrails": [(_GUARDRAILS[name], row) for name, row in now.guardrails.items()],
        "cautions": cautions.of(rollout.stable, rollout.candidate) if rollout.is_active else [],
        "pinned": ", ".join(releases.pinned_names(rollout)),
        "changes": compare.compare(rollout.stable.definition, rollout.candidate.definition),
        "entries": audit.with_changes(steps[:100]),
    }
    if any(tally.ran for _role, _version, tally, _share in sides):
        context["charts"] = [
            (_("Success rate"), charts.success(lines)),
            (_("Latency"), charts.latency(lines)),
        ]
    return render(request, "rollouts/detail.html", context)


def _calls_of(step: timedelta, start: datetime, status: str, **filters: Any) -> str:
    return figures.calls_url(reading.Period(start, start + step), status=status, **filters)


@page(post=Action.OPERATE)
def start(request: Request, pk: int) -> HttpResponse:
    terms = SplitForm(request.POST).terms()
    terms.pop("state", None)
    rollout = releases.start(request.user, lookup.get_version(request.user, pk), **terms)
    return done(request, _("The rollout has started."), reverse("rollout", args=[rollout.pk]))


@page(post=Action.OPERATE)
def adjust(request: Request, pk: int) -> HttpResponse:
    releases.adjust(request.user, _rollout(request, pk), reason(request), **SplitForm(request.POST).terms())
    return done(request, _("The rollout is changed."))


@page(post=Action.OPERATE)
def promote(request: Request, pk: int) -> HttpResponse:
    releases.promote(request.user, _rollout(request, pk), reason(request))
    return done(request, _("Promoted. The candidate now takes all traffic."))


@page(post=Action.OPERATE)
def roll_back(request: Request, pk: int) -> HttpResponse:
    releases.roll_back(request.user, _rollout(request, pk), reason(request))
    return done(request, _("Rolled back. The stable version takes all traffic again."))
