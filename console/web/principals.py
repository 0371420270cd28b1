"""People and agents, with their keys."""

from datetime import timedelta
from typing import Any

from django import forms
from django.db.models import Count, Max, Q
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from console import links
from console.web import catalogue, grants
from console.web.forms import Form, TeamChoice
from console.web.pages import Request, done, found, page, paginate
from skills import access_check
from skills.access import invitations, keys, policy, principals
from skills.access.models import ApiKey, Principal, Role
from skills.access.policy import Action
from skills.registry import lookup
from skills.registry.models import Skill
from skills.rollout import serving

_ROLE_HINTS = {
    Role.ADMIN: gettext_lazy("Admin: everything, with people, keys, grants and settings"),
    Role.AUTHOR: gettext_lazy("Author: registers skills, and edits those of their team"),
    Role.REVIEWER: gettext_lazy("Reviewer: approves or rejects the work of others"),
    Role.OPERATOR: gettext_lazy("Operator: publishes, rolls out, rolls back and disables"),
    Role.VIEWER: gettext_lazy("Viewer: reads the catalogue and analytics, without payloads"),
    Role.AGENT: gettext_lazy("Agent: calls what is granted, with a key and no console"),
}


class RolesForm(Form):
    roles = forms.MultipleChoiceField(
        label=gettext_lazy("Roles"), choices=list(_ROLE_HINTS.items()), widget=forms.CheckboxSelectMultiple
    )
    team = TeamChoice()


class NewPrincipalForm(RolesForm):
    field_order = ["name"]
    name = forms.CharField(label=gettext_lazy("Name"))


class RateForm(Form):
    rate_limit = forms.IntegerField(
        label=gettext_lazy("Calls per minute"),
        help_text=gettext_lazy("Leave it empty for no limit."),
        required=False,
        min_value=1,
        max_value=keys.MAX_RATE_LIMIT,
    )


class KeyForm(RateForm):
    label = forms.CharField(label=gettext_lazy("Label"), required=False, max_length=128)
    days = forms.IntegerField(
        label=gettext_lazy("Expires after, in days"),
        help_text=gettext_lazy("Leave it empty for a key that never expires."),
        required=False,
        min_value=1,
        max_value=3650,
    )


@page(Action.ADMINISTER)
def principal_list(request: Request) -> HttpResponse:
    usable = Q(keys__revoked_at=None) & (Q(keys__expires_at=None) | Q(keys__expires_at__gt=timezone.now()))
    rows = (
        Principal.objects.filter(name__icontains=request.GET.get("q", "").strip())
        .select_related("team")
        .annotate(key_count=Count("keys", usable), key_used_at=Max("keys__last_used_at"))
        .order_by("-is_active", "name")
    )
    return render(request, "access/principals.html", {"tab": "principals", "page": paginate(request, rows)})


@page(Action.ADMINISTER, post=Action.ADMINISTER)
def add(request: Request) -> HttpResponse:
    form = NewPrincipalForm.of(request, initial={"roles": request.GET.getlist("role")})
    if form.is_valid():
        with form.showing_refusals():
            made = principals.create_principal(request.user, **form.cleaned_data)
            return done(
                request, _("Added %(name)s.") % {"name": made.name}, reverse("principal", args=[made.pk])
            )
    return render(request, "access/add_principal.html", {"form": form}, status=form.status)


@page(Action.ADMINISTER, post=Action.ADMINISTER)
def detail(request: Request, pk: int) -> HttpResponse:
    principal = found(Principal.objects.all(), pk)
    form = RolesForm.of(request, initial={"roles": principal.roles, "team": principal.team})
    if form.is_valid():
        with form.showing_refusals():
            principals.update_principal(request.user, principal, **form.cleaned_data)
            return done(request, _("Saved."), request.path)
    return show(request, principal, form)


@page(post=Action.ADMINISTER)
def set_active(request: Request, pk: int) -> HttpResponse:
    active = request.POST.get("active") == "yes"
    principals.update_principal(request.user, found(Principal.objects.all(), pk), is_active=active)
    return done(request, _("Reactivated.") if active else _("Deactivated. All their keys are revoked."))


@page(post=Action.ADMINISTER)
def invite(request: Request, pk: int) -> HttpResponse:
    person = found(Principal.objects.all(), pk)
    link = links.absolute(request, reverse("invitation", args=[invitations.invite(request.user, person)]))
    return show(request, person, invitation=link)


@page(post=Action.ADMINISTER)
def create_key(request: Request, pk: int) -> HttpResponse:
    principal, data = found(Principal.objects.all(), pk), KeyForm(request.POST).required_data()
    expires_at = timezone.now() + timedelta(days=data["days"]) if data["days"] else None
    _key, token = keys.create_key(
        request.user, principal, label=data["label"], expires_at=expires_at, rate_limit=data["rate_limit"]
    )
    # Shown in this answer, since a redirect would have to store the key somewhere on the way.
    return show(request, principal, token=token)


@page(post=Action.ADMINISTER)
def limit_key(request: Request, pk: int) -> HttpResponse:
    key = found(ApiKey.objects.all(), pk)
    keys.set_rate_limit(request.user, key, **RateForm(request.POST).required_data())
    return done(request, _("Saved."), reverse("principal", args=[key.principal_id]))


@page(post=Action.ADMINISTER)
def revoke_key(request: Request, pk: int) -> HttpResponse:
    key = found(ApiKey.objects.all(), pk)
    keys.revoke_key(request.user, key)
    return done(request, _("The key is revoked."), reverse("principal", args=[key.principal_id]))


def show(
    request: Request, principal: Principal, form: RolesForm | None = None, **secret: Any
) -> HttpResponse:
    form = form or RolesForm(initial={"roles": principal.roles, "team": principal.team})
    context = {
        **secret,
        "principal": principal,
        "may_sign_in": policy.may(principal, Action.READ),
        "form": form,
        "key_form": KeyForm(),
        "keys": principal.keys.all()[:200],
        "grants": grants.everything().filter(policy.held_by(principal)),
        "callable": len(serving.versions_for(principal)),
        "skill_names": catalogue.names(),
    }
    if skill := Skill.objects.filter(lookup.named(request.GET.get("skill", "").strip())).first():
        context["answer"] = access_check.explain(request.user, principal, skill)
    return render(request, "access/principal.html", context, status=form.status)
