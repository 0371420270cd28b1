"""The playground's chat."""

from typing import Any

from django import forms
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from console import declarations, gateway
from console.web import playground_cases
from console.web.forms import Form, Text
from console.web.pages import Request, page
from skills.access.models import Principal
from skills.access.policy import Action
from skills.playground import chat, conversations, model, toolbox
from skills.playground.conversations import Turn
from skills.registry.models import Skill


class MessageForm(Form):
    message = Text(_("Message"), required=True)
    skill = forms.CharField(label=_("Force a skill"), required=False, widget=forms.Select)
    max_rounds = forms.IntegerField(
        label=_("Rounds at most"), initial=chat.DEFAULT_ROUNDS, min_value=1, max_value=chat.MAX_ROUNDS
    )


@page(Action.READ, post=Action.READ)
def talk(request: Request) -> HttpResponse:
    actor, id = request.user, request.GET.get("conversation", "")
    turns = conversations.get(actor, id).turns if id else []
    # A message that the model never got is ready to be sent again.
    unheard = turns[-1].request if turns and not turns[-1].messages else ""
    rounds = request.GET.get("rounds", chat.DEFAULT_ROUNDS)
    form = MessageForm.of(request, initial={"message": unheard, "max_rounds": rounds})
    if form.is_valid():
        with form.showing_refusals():
            way = chat.Gateway(declarations.declare, gateway.call_all_blocking)
            said = chat.say(actor, way, conversation=id, **form.cleaned_data)
            state = f"conversation={said.id}&rounds={form.cleaned_data['max_rounds']}"
            return HttpResponseRedirect(f"{request.path}?{state}#turn-{len(said.turns)}")
    names = [version.skill.name for version in toolbox.usable(actor)]
    form.fields["skill"].widget.choices = [("", _("Let the model choose")), *zip(names, names, strict=True)]
    context = {
        "model": model.name(),
        "form": form,
        "has_skills": bool(names),
        "turns": [_laid_out(actor, turn) for turn in turns],
    }
    return render(request, "playground/chat.html", context, status=form.status)


def _laid_out(actor: Principal, turn: Turn) -> dict[str, Any]:
    offered, calls = [tool["skill"] for tool in turn.steps[0]["tools"]], turn.of_kind("call")
    skills = Skill.objects.in_bulk([*offered, *(step["skill"] for step in calls)], field_name="name")
    # The skill that should have been called may be one that was not.
    call_ids = {step["skill"]: step["answer"].get("call_id") for step in calls}
    links = {
        name: playground_cases.link(actor, skills.get(name), turn.request, call_ids.get(name))
        for name in dict.fromkeys([*call_ids, *offered])
    }
    return {"turn": turn, "cases": [(name, url, name in call_ids) for name, url in links.items() if url]}
