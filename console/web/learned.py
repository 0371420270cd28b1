"""What the router has learned for a skill, and teaching it."""

from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from console.web import skill as skill_page
from console.web.forms import Form, Text
from console.web.pages import Request, done, page, paginate
from skills.access import policy
from skills.access.policy import Action
from skills.calls import lookup as calls
from skills.core.errors import Invalid, NotFound
from skills.registry import lookup
from skills.routing import learning


class TeachingForm(Form):
    texts = Text(
        gettext_lazy("Requests"), 4, required=True, help_text=gettext_lazy("One per line, as users write.")
    )


class FeedbackForm(Form):
    expected_skill = forms.CharField(max_length=128)


@page(Action.READ, post=Action.TEACH)
def examples(request: Request, alias: str) -> HttpResponse:
    skill, form = lookup.get_skill(request.user, alias), TeachingForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            learning.teach(
                request.user, skill, [t for t in form.cleaned_data["texts"].split("\n") if t.strip()]
            )
            return done(request, _("Learned. It counts from the next route on."), request.path)
    shown = paginate(request, learning.examples_of(skill))
    context = {
        **skill_page.frame(request, skill, "learned"),
        "form": form,
        "page": shown,
        "rows": [(example, learning.may_read(request.user, example)) for example in shown],
        "may_teach": policy.may_teach(request.user, skill),
    }
    return render(request, "skills/learned.html", context, status=form.status)


@page(post=Action.TEACH)
def confirm(request: Request, pk: int) -> HttpResponse:
    learning.confirm(request.user, learning.get_example(request.user, pk))
    return done(request, _("Confirmed."))


@page(post=Action.TEACH)
def remove(request: Request, pk: int) -> HttpResponse:
    learning.remove(request.user, learning.get_example(request.user, pk))
    return done(request, _("Removed. The same feedback will not teach it again."))


@page(post=Action.READ)
def feedback(request: Request, pk: UUID) -> HttpResponse:
    call = calls.get_call(request.user, pk)
    try:
        expected = lookup.get_skill(
            request.user, FeedbackForm(request.POST).required_data()["expected_skill"]
        )
    except NotFound as unknown:
        raise Invalid.at(_("Skill"), str(unknown)) from None
    learning.give_feedback(request.user, call, expected)
    return done(request, _("Noted: %(skill)s was the right skill.") % {"skill": expected.name})
