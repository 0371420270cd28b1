"""Writing drafts: of a new skill, of a new version, or one that exists."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from console.web import catalogue, outline
from console.web.definition_form import DefinitionForm, DraftForm, RegistrationForm, initial
from console.web.pages import Request, done, page
from console.web.queues import SubmitForm
from skills import approval
from skills.access import policy
from skills.access.policy import Action
from skills.core.errors import Conflict
from skills.registry import compare, definition, drafts, lookup
from skills.registry.models import Version
from skills.vault.models import Secret

# Any name can be typed. These are only offered.
_MOST_OFFERED = 2000


@page(Action.WRITE, post=Action.WRITE)
def register(request: Request) -> HttpResponse:
    start = initial(definition.defaults()) | {"type": "http", "team": request.user.team}
    start["name"] = request.GET.get("name", "")
    form = RegistrationForm.of(request, initial=start)
    if form.is_valid():
        data = form.cleaned_data
        with form.showing_refusals():
            version = drafts.register(
                request.user, data["name"], form.changes(), team=data["team"], tags=data["tags"]
            )
            return _saved(request, version)
    return _show(request, form)


@page(Action.WRITE, post=Action.WRITE)
def new_version(request: Request, pk: int) -> HttpResponse:
    """The base is in the address, so that a publish in the meantime cannot change it under the form."""
    base = lookup.get_version(request.user, pk)
    policy.require_edit(request.user, base.skill)
    form = DefinitionForm.of(request, initial=initial(base.definition))
    if form.is_valid():
        with form.showing_refusals():
            return _saved(request, drafts.new_version(request.user, base.skill, form.changes(), base=base))
    return _show(request, form, skill=base.skill, base=base)


@page(Action.WRITE, post=Action.WRITE)
def edit(request: Request, pk: int) -> HttpResponse:
    draft = lookup.get_version(request.user, pk)
    policy.require_edit(request.user, draft.skill)
    if request.method != "POST" and draft.state != Version.State.DRAFT:
        raise Conflict(_("Only a draft can be edited. Make a new version instead."))
    form = DraftForm.of(request, initial=initial(draft.definition) | {"revision": draft.revision})
    clash = None
    if form.is_valid():
        revision, changes = form.cleaned_data["revision"] or 0, form.changes()
        with form.showing_refusals():
            return _saved(request, drafts.edit(request.user, draft, changes, revision=revision))
        if revision != draft.revision:
            # Once the editor has seen what would be lost, saving again is a choice.
            clash = compare.compare(draft.definition, draft.definition | changes)
            form.data = form.data.copy()
            form.data["revision"] = draft.revision
    return _show(request, form, skill=draft.skill, draft=draft, clash=clash)


def _saved(request: Request, version: Version) -> HttpResponse:
    to = reverse("version", args=[version.pk])
    if "submit" not in request.POST:
        return done(request, _("Draft saved."), to)
    note = SubmitForm(request.POST)
    if note.is_valid():
        with note.showing_refusals():
            approval.submit(request.user, [version.pk], note.cleaned_data["comment"])
            return done(request, _("Submitted for approval."), to)
    # The draft exists now, so the next save must edit it and not make another.
    form = DraftForm(initial=initial(version.definition) | {"revision": version.revision})
    saved_at = reverse("version-edit", args=[version.pk])
    return _show(request, form, note, skill=version.skill, draft=version, saved_at=saved_at)


def _show(
    request: Request, form: DefinitionForm, note: SubmitForm | None = None, **context: Any
) -> HttpResponse:
    note = note or SubmitForm(initial={"comment": request.POST.get("comment", "")})
    skills, named = lookup.skills_for(request.user), request.GET.get("rival")
    callable_skills = skills.filter(archived_at=None).exclude(live=None).order_by("name")
    secrets = Secret.objects.all() if policy.may(request.user, Action.ADMINISTER) else Secret.objects.none()
    rival = skills.filter(lookup.named(named)).first() if named else None
    form.fields["description"].widget.attrs["autofocus"] = bool(rival) and not form.is_bound
    context |= {
        "form": form,
        "note": note,
        "rival": rival,
        "domains": catalogue.domains(),
        "skill_names": callable_skills.values_list("name", flat=True)[:_MOST_OFFERED],
        "secret_names": secrets.values_list("name", flat=True)[:_MOST_OFFERED],
        "places": outline.PLACES,
        "bodies": outline.BODIES,
        "auth_types": outline.AUTH_TYPES,
        "usual": definition.Policy(),
    }
    return render(request, "versions/editor.html", context, status=max(form.status, note.status))
