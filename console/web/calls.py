"""The call log."""

from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from console.filters import CallFilters
from console.web.pages import PAGE_SIZE, Request, page
from skills.access import policy
from skills.access.policy import Action
from skills.calls import lookup
from skills.calls.models import Payload

# Counting a log of millions would take longer than showing it. Older calls are reached by filters.
MAX_LISTED = 10_000
_HAVE_FIELDS = ("skill", "status", "session", "caller")


@page(Action.READ)
def call_list(request: Request) -> HttpResponse:
    filters = CallFilters(request.GET, lookup.calls_for(request.user), actor=request.user)
    calls = filters.qs if filters.is_valid() else filters.queryset.none()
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
    return render(request, "calls/list.html", context)


@page(Action.READ)
def detail(request: Request, pk: UUID) -> HttpResponse:
    call = lookup.get_call(request.user, pk)
    readable = policy.may_read_payload(request.user, call)
    payload = Payload.objects.filter(call=call).first() if readable else None
    return render(request, "calls/detail.html", {"call": call, "readable": readable, "payload": payload})
