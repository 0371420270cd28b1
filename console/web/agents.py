"""Adding an agent with its first grant and key in one step."""

from typing import Any

from django import forms
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from console.web import catalogue
from console.web.forms import Form
from console.web.grants import GrantForm
from console.web.pages import Request, page
from console.web.principals import show
from skills.access import grants, keys, principals
from skills.access.models import Role
from skills.access.policy import Action


def _reaches() -> list[Any]:
    return [
        ("", _("Nothing yet")),
        (_("One domain"), [(f"domain:{domain}", domain) for domain in catalogue.domains()]),
        ("all", _("All skills")),
    ]


class AgentForm(Form):
    name = forms.CharField(label=gettext_lazy("Name"), widget=forms.TextInput({"autofocus": True}))
    reach = forms.ChoiceField(label=gettext_lazy("May call"), choices=_reaches, required=False)
    max_effect = GrantForm.base_fields["max_effect"]


@page(Action.ADMINISTER, post=Action.ADMINISTER)
def add(request: Request) -> HttpResponse:
    actor, form = request.user, AgentForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            name, reach, most = (form.cleaned_data[key] for key in ("name", "reach", "max_effect"))
            with transaction.atomic():
                agent = principals.create_principal(actor, name, [Role.AGENT])
                if reach:
                    domain = reach.partition(":")[2]
                    grants.grant(actor, principal=agent, domain=domain, all=reach == "all", max_effect=most)
                _key, token = keys.create_key(actor, agent)
            return show(request, agent, token=token)
    return render(request, "access/add_agent.html", {"form": form}, status=form.status)
