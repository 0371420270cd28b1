"""The settings page."""

from dataclasses import asdict

from django import forms
from django.conf import settings
from django.db import connection
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from console import __version__
from console.runtime import environment
from console.web.forms import Form
from console.web.packages import sandbox_level
from console.web.pages import Request, done, page
from skills.access import options
from skills.access.policy import Action
from skills.checks import gate


class OptionsForm(Form):
    allow_self_approval = forms.BooleanField(
        label=gettext_lazy("Let people approve their own versions"),
        help_text=gettext_lazy("For a one-person install (allow_self_approval). The change is audited."),
        required=False,
    )
    allow_unsandboxed_code = forms.BooleanField(
        label=gettext_lazy("Run Python skills even without a sandbox"),
        help_text=gettext_lazy(
            "Matters only on a host that has none (allow_unsandboxed_code). There, approved code can read "
            "the database and every secret. The change is audited."
        ),
        required=False,
    )
    blocking_checks = forms.MultipleChoiceField(
        label=gettext_lazy("Checks that block a version instead of warning"),
        choices=list(gate.CHECKS.items()),
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )


@page(Action.ADMINISTER, post=Action.ADMINISTER)
def change(request: Request) -> HttpResponse:
    form = OptionsForm.of(request, initial=asdict(options.current()))
    if form.is_valid():
        with form.showing_refusals():
            options.change(request.user, **form.cleaned_data)
            return done(request, _("Saved."), request.path)
    facts = {
        _("Version"): __version__,
        _("Database"): connection.display_name,
        _("Broker"): "Redis" if settings.REDIS_URL else _("Embedded"),
        _("Public address"): settings.PUBLIC_URL or _("Not set"),
        _("Private hosts that skills may reach"): environment.text("EGRESS_ALLOW") or _("None"),
        _("Sandbox for Python skills"): sandbox_level(),
        _("Packages for Python skills"): settings.SKILL_PACKAGES or _("The standard library"),
    }
    return render(request, "settings.html", {"form": form, "facts": facts}, status=form.status)
