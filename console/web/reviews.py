"""Reviews, and deciding their findings."""

from typing import Any

from django import forms
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.review import calendar, decisions, dependants, reviews
from analytics.review.models import Decision, Finding, Review
from analytics.rollups.reading import Period
from console import downloads
from console.web.forms import MAX_COMMENT, Form, Text, reason
from console.web.pages import Request, done, page, paginate
from skills.access import options, policy
from skills.access.models import Principal
from skills.access.policy import Action
from skills.registry.models import Skill


class DecisionForm(Form):
    decision = forms.ChoiceField(
        label=gettext_lazy("Decision"),
        choices=[("", gettext_lazy("Undecided")), *Decision.choices],
        required=False,
    )
    keep_until = forms.DateField(
        label=gettext_lazy("Keep until"),
        help_text=gettext_lazy("The flag stays down through this day."),
        required=False,
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
    )
    merge_into = forms.ModelChoiceField(
        Skill.objects.none(),
        label=gettext_lazy("Merge into"),
        required=False,
        empty_label=gettext_lazy("Not chosen yet"),
    )
    owner = forms.ModelChoiceField(
        Principal.objects.none(),
        label=gettext_lazy("Owner"),
        required=False,
        empty_label=gettext_lazy("Nobody yet"),
    )
    note = Text(gettext_lazy("Note"), rows=3, max_length=MAX_COMMENT)

    def __init__(self, *args: Any, finding: Finding, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        staff = [one.pk for one in Principal.objects.all() if policy.may(one, Action.READ)]
        others = Skill.objects.filter(archived_at=None).exclude(pk=finding.skill_id)
        self.fields["owner"].queryset = Principal.objects.filter(pk__in=staff)  # type: ignore[attr-defined]
        self.fields["merge_into"].queryset = others  # type: ignore[attr-defined]
        self.initial = {name: getattr(finding, name) for name in self.fields}
        if not finding.merge_into and (rival := finding.evidence.get("rival")):
            self.initial["merge_into"] = others.filter(name=rival).first()


# Opening takes either of two actions, which the domain checks.
@page(Action.READ, post=Action.READ)
def review_list(request: Request) -> HttpResponse:
    if request.method == "POST":
        return HttpResponseRedirect(reverse("review", args=[reviews.request(request.user).pk]))
    chosen = options.current()
    context = {
        "page": paginate(request, reviews.listed(request.user)),
        "may_request": reviews.may_request(request.user),
        "next_due": calendar.next_due(chosen).isoformat(),
        "time_zone": chosen.time_zone,
    }
    return render(request, "reviews/list.html", context)


@page(Action.READ)
def detail(request: Request, pk: int) -> HttpResponse:
    review = reviews.get(request.user, pk)
    if review.state == Review.State.PREPARING:
        response = render(request, "reviews/preparing.html", {"review": review})
        response["Refresh"] = "2"
        return response
    context = {
        "review": review,
        "period": _period(review),
        "findings": reviews.findings(review),
        "follow_ups": reviews.follow_ups(review),
    }
    return render(request, "reviews/detail.html", context)


@page(post=Action.REVIEW)
def close(request: Request, pk: int) -> HttpResponse:
    reviews.close(request.user, reviews.get(request.user, pk))
    return done(request, _("The review is closed."), reverse("review", args=[pk]))


@page(Action.READ)
def markdown(request: Request, pk: int) -> HttpResponse:
    return downloads.review_markdown(reviews.get(request.user, pk))


@page(Action.READ)
def csv(request: Request, pk: int) -> HttpResponse:
    return downloads.review_csv(reviews.get(request.user, pk))


@page(Action.READ, post=Action.REVIEW)
def decide(request: Request, pk: int) -> HttpResponse:
    finding = reviews.get_finding(request.user, pk)
    form = DecisionForm.of(request, finding=finding)
    if form.is_valid():
        with form.showing_refusals():
            decisions.decide(request.user, finding, **form.cleaned_data)
            return done(
                request,
                _("Saved the finding on %(skill)s.") % {"skill": finding.skill},
                _next(request, finding),
            )
        finding.refresh_from_db()
    context = {
        "finding": finding,
        "form": form,
        "period": _period(finding.review),
        "may_edit": policy.may_edit(request.user, finding.skill),
        "why_fixed": decisions.why_fixed(finding),
        "dependants": dependants.of(request.user, finding.skill),
    }
    return render(request, "reviews/finding.html", context, status=form.status)


@page(post=Action.RETIRE)
def retire(request: Request, pk: int) -> HttpResponse:
    finding = reviews.get_finding(request.user, pk)
    decisions.retire(request.user, finding, reason(request))
    message = _("%(skill)s is archived.") % {"skill": finding.skill}
    return done(request, message, reverse("review", args=[finding.review_id]))


def _next(request: Request, finding: Finding) -> str:
    if finding.decision == Decision.RETIRE and not finding.skill.archived_at:
        return request.path
    waiting = finding.review.findings.filter(decision="", later=None).exclude(pk=finding.pk).first()
    if waiting and "next" in request.POST:
        return reverse("finding", args=[waiting.pk])
    return reverse("review", args=[finding.review_id])


def _period(review: Review) -> Period:
    assert review.start and review.end  # noqa: PT018
    return Period.covering(review.start, review.end)
