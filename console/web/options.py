"""The settings page."""

from dataclasses import asdict
from typing import Any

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

_SECTIONS = {
    gettext_lazy("Approval"): ("allow_self_approval", "allow_unsandboxed_code", "blocking_checks"),
    gettext_lazy("When a skill is flagged"): (
        "min_success_percent",
        "unused_days",
        "misrouted_percent",
        "slow_ms",
        "bad_arguments_percent",
    ),
    gettext_lazy("Reviews"): ("review_anchor", "time_zone"),
    gettext_lazy("Retention"): ("payload_days", "request_days", "call_days"),
}


def _number(label: Any, help_text: Any = "") -> forms.IntegerField:
    return forms.IntegerField(label=label, help_text=help_text, required=False)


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
    min_success_percent = _number(gettext_lazy("Success under, in percent"))
    unused_days = _number(gettext_lazy("Unused for over, in days"))
    misrouted_percent = _number(gettext_lazy("Misrouted calls over, in percent"))
    slow_ms = _number(gettext_lazy("95th percentile over, in milliseconds"))
    bad_arguments_percent = _number(gettext_lazy("Invalid arguments over, in percent"))
    review_anchor = forms.CharField(
        label=gettext_lazy("First review"),
        help_text=gettext_lazy("Then one opens every 14 days. Empty for 14 days after the install."),
        required=False,
        widget=forms.DateInput({"type": "date"}),
    )
    time_zone = forms.CharField(
        label=gettext_lazy("Time zone"), help_text=gettext_lazy("Such as Asia/Shanghai."), required=False
    )
    payload_days = _number(gettext_lazy("Days to keep payloads"))
    request_days = _number(gettext_lazy("Days to keep request texts"))
    call_days = _number(gettext_lazy("Days to keep calls"), gettext_lazy("Charts and figures outlive them."))

    def sections(self) -> list[tuple[Any, list[forms.BoundField]]]:
        return [(title, [self[name] for name in names]) for title, names in _SECTIONS.items()]

    def changes(self) -> dict[str, Any]:
        """A number or a zone that is left empty stays as it was."""
        given = {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}
        if "review_anchor" in self.data:
            given["review_anchor"] = self.cleaned_data["review_anchor"]
        return given


@page(Action.ADMINISTER, post=Action.ADMINISTER)
def change(request: Request) -> HttpResponse:
    form = OptionsForm.of(request, initial=asdict(options.current()))
    if form.is_valid():
        with form.showing_refusals():
            options.change(request.user, **form.changes())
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
