"""Suspects, one at a time."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse

from analytics.misroutes import reading, triage
from analytics.misroutes.models import Kind
from console.web.pages import Request, page
from skills.access import policy
from skills.access.policy import Action
from skills.calls import lookup as calls
from skills.core.errors import NotFound
from skills.registry import lookup

_KEPT = ("skill", "suggested", "page")


@page(Action.TEACH)
def queue(request: Request) -> HttpResponse:
    actor = request.user
    skill, suggested = (
        lookup.get_skill(actor, request.GET[name]) if request.GET.get(name) else None
        for name in ("skill", "suggested")
    )
    rows = triage.queue(actor, reading.misroutes(actor, skill=skill, suggested=suggested))
    shown = Paginator(rows, 1).get_page(request.GET.get("page"))
    suspect = next(iter(shown), None)
    context = {
        "page": shown,
        "suspect": suspect,
        "text": suspect and reading.request_of(actor, suspect),
        "is_behavioural": suspect and suspect.kind == Kind.BEHAVIOURAL,
        "is_narrowed": skill or suggested,
        **_answered(request),
    }
    return render(request, "misroutes/triage.html", context)


@page(post=Action.TEACH)
def confirm(request: Request, pk: UUID) -> HttpResponse:
    # The page names the skill that it showed, since a later pass may suggest another.
    named = request.POST.get("expected_skill")
    triage.confirm(request.user, pk, lookup.get_skill(request.user, named) if named else None)
    return _next(request, pk)


@page(post=Action.TEACH)
def dismiss(request: Request, pk: UUID) -> HttpResponse:
    triage.dismiss(request.user, pk)
    return _next(request, pk)


def _next(request: Request, answered: UUID) -> HttpResponse:
    kept = {name: request.GET[name] for name in _KEPT if name in request.GET}
    return HttpResponseRedirect(f"{reverse('triage')}?{urlencode(kept | {'answered': str(answered)})}")


def _answered(request: Request) -> dict[str, Any]:
    """The last answer, which can become a regression case."""
    with suppress(ValueError, NotFound):
        call = calls.get_call(request.user, UUID(request.GET.get("answered", "")))
        if call.expected_skill and policy.may_read_payload(request.user, call):
            return {"answered": call, "may_add_case": policy.may_edit(request.user, call.expected_skill)}
    return {}
