"""Changing the skills that were ticked in the list, after a page that names them and asks."""

import re
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from console.web.forms import Form, ReasonForm, Tags, TeamChoice
from console.web.pages import Request, done, page
from skills import bulk
from skills.access.policy import Action
from skills.bulk import Change
from skills.core.errors import Invalid
from skills.registry import lookup


class TeamForm(Form):
    team = TeamChoice()


class TagsForm(Form):
    tags = Tags()


_QUESTIONS: dict[Change, tuple[type[Form], Any]] = {
    Change.DISABLE: (ReasonForm, gettext_lazy("Every call of them is refused until you enable them again.")),
    Change.ENABLE: (ReasonForm, gettext_lazy("Those that are live take calls again at once.")),
    Change.ARCHIVE: (
        ReasonForm,
        gettext_lazy("Agents can no longer call them, and their rollouts end. They can be restored."),
    ),
    Change.RESTORE: (ReasonForm, gettext_lazy("They return to the lists, and to the agents that had them.")),
    Change.SET_TEAM: (TeamForm, gettext_lazy("The team's authors can edit them, and read their payloads.")),
    Change.ADD_TAGS: (TagsForm, gettext_lazy("Their other tags stay.")),
    Change.REMOVE_TAGS: (TagsForm, gettext_lazy("Their other tags stay.")),
}


# Each change needs its own role, which the domain checks.
@page(post=Action.READ)
def change_skills(request: Request) -> HttpResponse:
    sent = request.POST
    if sent.get("change") not in Change.values:
        raise Invalid.at("change", _("Required."))
    change = Change(sent["change"])
    ids = set(re.findall("[0-9]{1,18}", sent.get("everything") or " ".join(sent.getlist("ids"))))
    bulk.check(request.user, change, len(ids))
    skills = list(lookup.skills_for(request.user).filter(pk__in=ids))
    shape, consequence = _QUESTIONS[change]
    form = shape(sent if "confirmed" in sent else None)
    back = f"{reverse('skills')}?{sent.get('filters', '')}".removesuffix("?")
    if form.is_valid():
        with form.showing_refusals():
            bulk.apply(request.user, change, skills, **form.cleaned_data)
            text = ngettext(
                "%(change)s: done for %(n)d skill.", "%(change)s: done for %(n)d skills.", len(skills)
            )
            return done(request, text % {"change": change.label, "n": len(skills)}, back)
    context = {
        "change": change,
        "consequence": consequence,
        "is_destructive": change in (Change.DISABLE, Change.ARCHIVE),
        "skills": skills,
        "form": form,
        "back": back,
    }
    return render(request, "skills/bulk.html", context, status=form.status)
