"""Secrets: stored, rotated and bound here, and never shown."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from console.web.forms import Form, Text, WriteOnly
from console.web.pages import Request, done, found, page, paginate
from skills.access.policy import Action
from skills.registry import secret_uses
from skills.registry.models import Version
from skills.vault import secrets
from skills.vault.models import Secret


class SecretForm(Form):
    name = forms.CharField(
        label=gettext_lazy("Name"), help_text=gettext_lazy("Skills refer to it by this name.")
    )
    value = Text(gettext_lazy("Value"), required=True, help_text=gettext_lazy("It is never shown again."))
    hosts = Text(
        gettext_lazy("Hosts"),
        help_text=gettext_lazy(
            "HTTP skills may send it only to these. One per line: api.example.com or *.corp"
        ),
    )
    versions = forms.ModelMultipleChoiceField(
        Version.objects.none(),
        label=gettext_lazy("Python versions that may read it"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, *args: Any, secret: Secret | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["value"].widget = WriteOnly()
        askers = secret_uses.python_versions(secret) if secret else []
        if askers:
            self.fields["versions"].queryset = Version.objects.filter(pk__in=askers).select_related("skill")  # type: ignore[attr-defined]
        else:
            del self.fields["versions"]
        if secret:
            del self.fields["name"]
            self.fields["value"].required = False
            self.fields["value"].label = _("New value")
            self.fields["value"].help_text = _("Leave it empty to keep the current one.")
            self.initial = {"hosts": "\n".join(secret.hosts), "versions": list(secret.versions.all())}

    def terms(self) -> dict[str, Any]:
        data = self.cleaned_data
        return data | {"value": data["value"] or None, "hosts": data["hosts"].replace(",", " ").split()}


@page(Action.ADMINISTER, post=Action.ADMINISTER)
def secret_list(request: Request) -> HttpResponse:
    form = SecretForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            secret = secrets.create(request.user, **form.terms())
            return done(
                request, _("Added %(name)s.") % {"name": secret.name}, reverse("secret", args=[secret.pk])
            )
    context = {
        "tab": "secrets",
        "form": form,
        "page": paginate(request, Secret.objects.prefetch_related("versions")),
    }
    return render(request, "access/secrets.html", context, status=form.status)


@page(Action.ADMINISTER, post=Action.ADMINISTER)
def detail(request: Request, pk: int) -> HttpResponse:
    secret = found(Secret.objects.all(), pk)
    form = SecretForm.of(request, secret=secret)
    if form.is_valid():
        with form.showing_refusals():
            secrets.change(request.user, secret, **form.terms())
            return done(request, _("Saved."), request.path)
    context = {"secret": secret, "form": form, "users": secret_uses.live_versions(secret)}
    return render(request, "access/secret.html", context, status=form.status)


@page(post=Action.ADMINISTER)
def delete(request: Request, pk: int) -> HttpResponse:
    secrets.delete(request.user, found(Secret.objects.all(), pk))
    return done(request, _("The secret is deleted."), reverse("secrets"))
