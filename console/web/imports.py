"""Importing skills from uploaded files, and exporting them."""

from typing import Any

from django import forms
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from console import downloads
from console.web.forms import Form
from console.web.pages import Request, page
from skills.access.policy import Action
from skills.core.errors import Invalid
from skills.importers import imports
from skills.importers.history import intake
from skills.registry import lookup
from skills.registry.models import Version


class UploadForm(Form):
    file = forms.FileField(
        label=_("File"),
        allow_empty_file=True,
        help_text=_(
            "An OpenAPI document, a SKILL.md, function declarations as JSON, or a zip of any number of "
            "Agent Skills or skill.yaml packages."
        ),
    )
    prefix = forms.CharField(  # type: ignore[assignment]
        label=_("Prefix"),
        required=False,
        help_text=_("Optional. With the prefix crm, the function search becomes crm.search."),
    )
    base_url = forms.CharField(
        label=_("Base URL"),
        required=False,
        help_text=_("Optional, for OpenAPI: the address of the service, in place of the document's servers."),
    )
    # The names that are ticked in the preview, if any is not.
    only = forms.JSONField(required=False, widget=forms.HiddenInput)

    def clean_only(self) -> set[str] | None:
        names = self.cleaned_data["only"]
        return set(map(str, names)) if isinstance(names, list) else None


@page(Action.WRITE, post=Action.WRITE)
def upload(request: Request) -> HttpResponse:
    form, report = UploadForm.of(request), None
    if form.is_valid():
        file = form.cleaned_data.pop("file")
        with form.showing_refusals():
            report = imports.import_file(request.user, file.name, file.read(), **form.cleaned_data)
    return render(request, "imports/upload.html", {"form": form, "report": report}, status=form.status)


@page(post=Action.WRITE)
def preview(request: Request) -> HttpResponse:
    context: dict[str, Any]
    try:
        given = UploadForm.of(request).required_data()
        file, how = given["file"], {name: given[name] for name in ("prefix", "base_url")}
        context = {"plans": list(imports.preview(request.user, file.name, file.read(), **how))}
    except Invalid as invalid:
        context = {"fault": str(invalid)}
    return render(request, "imports/preview.html", context)


@page(Action.READ)
def export(request: Request, alias: str = "") -> HttpResponse:
    return downloads.export(request.user, lookup.get_skill(request.user, alias) if alias else None)


@page(Action.READ)
def progress(request: Request) -> HttpResponse:
    """All that the viewer has ever imported. An import's page shows how much this grows while it waits."""
    versions = Version.objects.filter(created_by=request.user).count()
    return JsonResponse({"count": versions + intake.reported_by(request.user).count()})
