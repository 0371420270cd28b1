"""Importing skills from uploaded files."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from console.web.forms import Form
from console.web.pages import Request, page
from skills.access.policy import Action
from skills.importers import imports


class UploadForm(Form):
    file = forms.FileField(
        label=_("File"),
        allow_empty_file=True,
        help_text=_(
            "A zip of packages, each with a skill.yaml. Or function declarations as a JSON array or "
            "JSON Lines: bare, OpenAI, Anthropic or MCP shape."
        ),
    )
    prefix = forms.CharField(  # type: ignore[assignment]
        label=_("Prefix"),
        required=False,
        help_text=_("Optional. With the prefix crm, the function search becomes crm.search."),
    )


@page(Action.WRITE, post=Action.WRITE)
def upload(request: Request) -> HttpResponse:
    form, report = UploadForm.of(request), None
    if form.is_valid():
        file, prefix = form.cleaned_data["file"], form.cleaned_data["prefix"]
        with form.showing_refusals():
            report = imports.import_file(request.user, file.name, file.read(), prefix=prefix)
    return render(request, "import.html", {"form": form, "report": report}, status=form.status)
