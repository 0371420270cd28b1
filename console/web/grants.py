"""Who may call what."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from console.web import catalogue
from console.web.forms import Form
from console.web.pages import Request, done, found, page, paginate
from skills.access import grants, policy
from skills.access.models import Effect, Grant, Principal, Role, Team
from skills.access.policy import Action
from skills.core.errors import Invalid
from skills.registry import lookup
from skills.registry.models import Skill


def _holders() -> list[Any]:
    active = Principal.objects.filter(is_active=True)
    return [
        ("", _("Choose…")),
        (_("People and agents"), [(f"principal:{p.pk}", p.name) for p in active]),
        (_("Teams"), [(f"team:{team.pk}", team.name) for team in Team.objects.all()]),
        (_("Everyone with a role"), [(f"role:{value}", label) for value, label in Role.choices]),
    ]


class GrantForm(Form):
    holder = forms.ChoiceField(label=pgettext_lazy("grant", "Who"), choices=_holders)
    scope = forms.ChoiceField(
        label=gettext_lazy("May call"),
        choices=[
            ("skill", gettext_lazy("One skill")),
            ("domain", gettext_lazy("One domain")),
            ("all", gettext_lazy("All skills")),
        ],
    )
    skill = forms.CharField(
        label=gettext_lazy("Skill"), required=False, widget=forms.TextInput({"list": "skills"})
    )
    domain = forms.CharField(
        label=gettext_lazy("Domain"),
        required=False,
        max_length=128,
        widget=forms.TextInput({"list": "domains"}),
    )
    max_effect = forms.ChoiceField(
        label=gettext_lazy("Up to"),
        choices=[(Effect.WRITE, gettext_lazy("Read and write")), (Effect.READ, gettext_lazy("Read only"))],
        help_text=gettext_lazy("A destructive skill needs a grant that names it."),
    )

    def terms(self) -> dict[str, Any]:
        data = self.cleaned_data
        kind, _colon, key = data["holder"].partition(":")
        models = {"principal": Principal.objects.all(), "team": Team.objects.all()}
        scope = data["scope"]
        target = True if scope == "all" else data[scope]
        if not target:
            raise Invalid.at(scope, _("Required."))
        if scope == "skill" and not (target := Skill.objects.filter(lookup.named(data["skill"])).first()):
            raise Invalid.at("skill", _("No skill has this name or alias."))
        holder = found(models[kind], key) if kind in models else key
        return {kind: holder, scope: target, "max_effect": data["max_effect"]}


def everything() -> QuerySet[Grant]:
    return Grant.objects.select_related("principal", "team", "skill")


@page(Action.ADMINISTER)
def grant_list(request: Request) -> HttpResponse:
    text = request.GET.get("q", "").strip()
    columns = ("principal__name", "team__name", "role", "skill__name", "domain")
    rows = everything().filter(Q.create([(f"{c}__icontains", text) for c in columns], Q.OR))
    return render(request, "access/grants.html", {"tab": "grants", "page": paginate(request, rows)})


@page(Action.ADMINISTER, post=Action.ADMINISTER)
def add(request: Request) -> HttpResponse:
    form = GrantForm.of(request, initial=request.GET.dict())
    if form.is_valid():
        with form.showing_refusals():
            made = grants.grant(request.user, **form.terms())
            to = reverse("principal", args=[made.principal_id]) if made.principal_id else reverse("grants")
            head = made.skill and made.skill.head
            if head and not policy.Reach([made]).covers(head):
                messages.error(
                    request, _("This grant is read-only, so it does not reach the skill as it is now.")
                )
            return done(request, _("Granted."), to)
    context = {"form": form, "skills": catalogue.names(), "domains": catalogue.domains()}
    return render(request, "access/add_grant.html", context, status=form.status)


@page(post=Action.ADMINISTER)
def remove(request: Request, pk: int) -> HttpResponse:
    grants.remove_grant(request.user, found(everything(), pk))
    return done(request, _("The grant is removed. It stops with the next call."))
