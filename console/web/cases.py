"""A skill's regression cases."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from console.web.forms import Form, JSONObject, Text
from console.web.pages import Request, done, page
from console.web.skill import frame
from skills.access import policy
from skills.access.policy import Action
from skills.checks import cases, results
from skills.checks.models import Expectation
from skills.core import jsontext
from skills.registry import lookup
from skills.registry.models import Skill
from skills.routing import catalogue, whatif


class Result(Text):
    """JSON if it parses, and else the text itself."""

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        try:
            return jsontext.loads(text) if text else None
        except ValueError as error:
            if text[0] in "{[":
                raise forms.ValidationError(str(error)) from None
            return text


class CaseForm(Form):
    request = Text(gettext_lazy("Request"), required=True, help_text=gettext_lazy("In a user's own words."))
    should_reach = forms.ChoiceField(
        label=gettext_lazy("It should"),
        choices=[("yes", gettext_lazy("Reach this skill")), ("no", gettext_lazy("Not reach this skill"))],
        required=False,
    )
    arguments = JSONObject(
        gettext_lazy("Arguments"), 4, help_text=gettext_lazy("Optional. With them, the skill is also called.")
    )
    expected_status = forms.ChoiceField(
        label=gettext_lazy("Expected status"),
        required=False,
        choices=[("", gettext_lazy("Success or no data")), *((s.value, s.label) for s in cases.EXPECTABLE)],
    )
    expected_result = Result(
        gettext_lazy("The result contains"),
        3,
        help_text=gettext_lazy("Optional JSON. The result may have more keys and items."),
    )


def rows(request: Request, skill: Skill, shown: Iterable[Expectation]) -> list[tuple[Expectation, bool]]:
    return [(case, cases.may_read(request.user, case, skill)) for case in shown]


@page(Action.READ)
def case_list(request: Request, alias: str) -> HttpResponse:
    skill = lookup.get_skill(request.user, alias)
    assert skill.head is not None
    own = list(skill.cases.all())
    replays, _waiting = whatif.Change(catalogue.document(skill.head)).replay([case.request for case in own])
    first = {replay.request: replay.after for replay in replays}
    skills = {other.pk: other for other, _document in whatif.others()}

    def now(case: Expectation) -> tuple[str, Skill | None]:
        if case.request not in first:
            return "running", None
        winner = first[case.request]
        return "passed" if cases.holds(case, skill.pk, winner) else "failed", skills.get(winner or 0)

    context = {
        **frame(request, skill, "cases"),
        "rows": [(case, readable, *now(case)) for case, readable in rows(request, skill, own)],
        "recommended": cases.RECOMMENDED,
    }
    return render(request, "checks/cases.html", context)


@page(Action.WRITE, post=Action.WRITE)
def add(request: Request, alias: str) -> HttpResponse:
    skill = lookup.get_skill(request.user, alias)
    policy.require_edit(request.user, skill)
    form = CaseForm.of(request, initial={name: request.GET.get(name) for name in ("request", "arguments")})
    if form.is_valid():
        data = form.cleaned_data | {"should_reach": form.cleaned_data["should_reach"] != "no"}
        if not data["should_reach"]:
            # The form hides the other fields then, yet sends them.
            data = {"request": data["request"], "should_reach": False}
        with form.showing_refusals():
            cases.add(request.user, skill, **data)
            return done(request, _("Case added."), reverse("skill-cases", args=[skill.alias]))
    context = {**frame(request, skill, "cases"), "form": form}
    return render(request, "checks/add_case.html", context, status=form.status)


@page(post=Action.WRITE)
def remove(request: Request, alias: str, pk: int) -> HttpResponse:
    skill = lookup.get_skill(request.user, alias)
    cases.remove(request.user, skill, pk)
    return done(request, _("Case removed."), reverse("skill-cases", args=[skill.alias]))


@page(post=Action.READ)
def run(request: Request, pk: int) -> HttpResponse:
    version = lookup.get_version(request.user, pk)
    results.run(request.user, version, side_effects="side_effects" in request.POST)
    return done(request, _("The cases were started."), reverse("version", args=[pk]) + "#cases")
