"""Calls that ran elsewhere: uploading a history, and the names in it that no skill has."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from console import links
from console.web.forms import Form
from console.web.pages import Request, page, paginate
from skills.access.policy import Action
from skills.importers.history import files, intake, moments, unregistered


class HistoryForm(Form):
    file = forms.FileField(
        label=_("File"),
        allow_empty_file=True,
        help_text=_(
            "CSV, JSON Lines or JSON, up to 32 MiB. Each call needs id, at, skill and status, and may have "
            "version, latency_ms, query, session and expected_skill. Misroutes are found from query."
        ),
    )
    zone = forms.CharField(
        label=_("Time zone"),
        required=False,
        initial="UTC",
        help_text=_("For times that name none, such as Asia/Shanghai."),
    )
    date_order = forms.ChoiceField(
        label=_("Date order"),
        required=False,
        choices=[
            ("", _("Refuse ambiguous dates")),
            ("dmy", _("Day first: 01/02 is 1 February")),
            ("mdy", _("Month first: 01/02 is January 2")),
        ],
    )


@page(Action.OPERATE, post=Action.OPERATE)
def upload(request: Request) -> HttpResponse:
    form, report = HistoryForm.of(request), None
    if form.is_valid():
        data = form.cleaned_data
        with form.showing_refusals():
            calendar = moments.Calendar.of(data["zone"], data["date_order"])
            report = intake.import_calls(request.user, files.read(data["file"].file, calendar))
    context = {"form": form, "report": report, "traces_url": links.absolute(request, "/v1/traces")}
    return render(request, "reported/upload.html", context, status=form.status)


@page(Action.READ)
def unregistered_names(request: Request) -> HttpResponse:
    names = paginate(request, unregistered.names(request.user))
    return render(request, "reported/unregistered.html", {"page": names})
