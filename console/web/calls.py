"""The call log."""

from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from analytics import causes
from console.filters import CallFilters
from console.web import catalogue
from console.web.pages import PAGE_SIZE, Request, page
from skills.access import policy
from skills.access.policy import Action
from skills.calls import lookup, routes
from skills.calls.models import Call, Payload
from skills.registry.models import Skill

# Counting a log of millions would take longer than showing it. Older calls are reached by filters.
MAX_LISTED = 10_000
_HAVE_FIELDS = ("skill", "status", "session", "caller")
_FAILING = ("failures", "failed", "partial", "refused", "invalid_params")


@page(Action.READ)
def call_list(request: Request) -> HttpResponse:
    filters = CallFilters(request.GET, lookup.calls_for(request.user), actor=request.user)
    calls = filters.qs if filters.is_valid() else filters.queryset.none()  # type: ignore[no-untyped-call]
    shown = Paginator(calls[:MAX_LISTED], PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "filters": filters.form,
        "narrowed": [
            (field, value)
            for field in filters.form
            if field.name not in _HAVE_FIELDS and (value := filters.form.cleaned_data.get(field.name))
        ],
        "page": shown,
        "is_cut": shown.paginator.count == MAX_LISTED,
        "rows": [(call, policy.may_read_payload(request.user, call)) for call in shown],
    }
    if request.GET.get("status") in _FAILING and not request.GET.get("error_code"):
        context["causes"] = causes.commonest(request.user, calls)
    return render(request, "calls/list.html", context)


@page(Action.READ)
def detail(request: Request, pk: UUID) -> HttpResponse:
    call = lookup.get_call(request.user, pk)
    readable = policy.may_read_payload(request.user, call)
    payload = Payload.objects.filter(call=call).first() if readable else None
    context = {"call": call, "readable": readable, "payload": payload, "tree": _tree(call)}
    context["offered"] = _offered(call)
    context["skill_names"] = catalogue.names()
    return render(request, "calls/detail.html", context)


def _offered(call: Call) -> list[Skill]:
    route = routes.leading_to(call, "") if call.route_id else None
    ids = route.skill_ids[:5] if route else []
    by_id = Skill.objects.in_bulk(ids)
    return [by_id[pk] for pk in ids if pk in by_id]


def _tree(call: Call) -> list[dict[str, Any]]:
    """The whole tree that the call is part of, with a bar for each on a scale of 1,000."""
    while call.parent:
        call = call.parent
    rows = [(depth, c, (c.at - call.at).total_seconds() * 1000) for depth, c in lookup.tree(call)]
    scale = 990 / max(1, *(start + (c.latency_ms or 0) for _depth, c, start in rows))
    return [
        {
            "call": c,
            "depth": depth,
            "start_ms": start,
            "left": start * scale,
            "width": max((c.latency_ms or 0) * scale, 5),
        }
        for depth, c, start in rows
        if len(rows) > 1
    ]
