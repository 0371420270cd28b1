"""Starting, watching and ending rollouts."""

from collections.abc import Iterable
from dataclasses import dataclass

from django import forms
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from analytics import charts
from analytics.models import Rollup
from analytics.rollups import reading
from analytics.rollups.tally import Tally
from console.web import audit, figures
from console.web.forms import ReasonForm, reason
from console.web.pages import Request, done, found, page, paginate
from console.web.words import version_name
from skills.access.models import Principal
from skills.access.policy import Action
from skills.audit.models import AuditEntry
from skills.registry import compare, lookup
from skills.registry.models import Version
from skills.rollout import releases
from skills.rollout.models import Rollout

Scope = Rollup.Scope


class SplitForm(ReasonForm):
    percent = forms.IntegerField(required=False)
    state = forms.CharField(required=False)


@dataclass(frozen=True)
class Standing:
    rollout: Rollout
    stable: Tally
    candidate: Tally

    @property
    def sentence(self) -> str:
        if not self.candidate.ran:
            return _("%(version)s has had no calls.") % {
                "version": version_name(self.rollout.candidate.label)
            }
        return _(
            "%(new)s failed %(new_bad)d of %(new_all)d calls, %(old)s failed %(old_bad)d of %(old_all)d."
        ) % {
            "new": version_name(self.rollout.candidate.label),
            "new_bad": self.candidate.failures,
            "new_all": self.candidate.ran,
            "old": version_name(self.rollout.stable.label),
            "old_bad": self.stable.failures,
            "old_all": self.stable.ran,
        }


def everything() -> QuerySet[Rollout]:
    return Rollout.objects.select_related("skill", "stable", "candidate", "started_by")


def with_figures(rollouts: Iterable[Rollout]) -> list[Standing]:
    by_id = {rollout.pk: rollout for rollout in rollouts}
    stable, candidate = reading.tallies(Scope.STABLE, by_id), reading.tallies(Scope.CANDIDATE, by_id)
    return [Standing(rollout, stable[pk], candidate[pk]) for pk, rollout in by_id.items()]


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
    shown = paginate(request, everything().order_by(F("ended_at").desc(nulls_first=True), "-pk"))
    context = {
        "page": shown,
        "rollouts": with_figures(shown),
        "unreleased": awaiting_release(request.user)[:50],
    }
    return render(request, "rollouts/list.html", context)


@page(Action.READ)
def detail(request: Request, pk: int) -> HttpResponse:
    rollout: Rollout = found(everything(), pk)
    figures.refresh()
    (standing,) = with_figures([rollout])
    end = rollout.ended_at or timezone.now()
    period = reading.Period.covering(min(rollout.started_at, end - 5 * reading.HOUR), end)
    lines = {
        version_name(version.label): (
            reading.series(scope, pk, period),
            figures.link(period, rollout=pk, version=version.label),
        )
        for scope, version in ((Scope.STABLE, rollout.stable), (Scope.CANDIDATE, rollout.candidate))
    }
    steps = AuditEntry.objects.filter(
        skill_id=rollout.skill_id, action__startswith="rollout.", at__gte=rollout.started_at
    )
    if following := rollout.skill.rollouts.filter(pk__gt=pk).last():
        steps = steps.filter(at__lt=following.started_at)
    context = {
        "rollout": rollout,
        "standing": standing,
        "sides": [
            (_("Stable"), rollout.stable, standing.stable, 100 - rollout.percent),
            (_("Candidate"), rollout.candidate, standing.candidate, rollout.percent),
        ],
        "changes": compare.compare(rollout.stable.definition, rollout.candidate.definition),
        "entries": audit.with_changes(steps[:100]),
    }
    if standing.stable.ran or standing.candidate.ran:
        context["charts"] = [
            (_("Success rate"), charts.success(lines)),
            (_("Latency"), charts.latency(lines)),
        ]
    return render(request, "rollouts/detail.html", context)


@page(post=Action.OPERATE)
def start(request: Request, pk: int) -> HttpResponse:
    percent = SplitForm(request.POST).required_data()["percent"]
    candidate = lookup.get_version(request.user, pk)
    rollout = releases.start(
        request.user, candidate, releases.DEFAULT_PERCENT if percent is None else percent, auto=False
    )
    return done(request, _("The rollout has started."), reverse("rollout", args=[rollout.pk]))


@page(post=Action.OPERATE)
def adjust(request: Request, pk: int) -> HttpResponse:
    data = SplitForm(request.POST).required_data()
    changes = {name: data[name] for name in ("percent", "state") if data[name] not in (None, "")}
    releases.adjust(request.user, found(everything(), pk), data["reason"], **changes)
    return done(request, _("The rollout is changed."))


@page(post=Action.OPERATE)
def promote(request: Request, pk: int) -> HttpResponse:
    releases.promote(request.user, found(everything(), pk), reason(request))
    return done(request, _("Promoted. The candidate now takes all traffic."))


@page(post=Action.OPERATE)
def roll_back(request: Request, pk: int) -> HttpResponse:
    releases.roll_back(request.user, found(everything(), pk), reason(request))
    return done(request, _("Rolled back. The stable version takes all traffic again."))
