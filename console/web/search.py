"""The search box that is on every page."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from console.web.pages import Request, page
from skills import search
from skills.access.policy import Action


@page(Action.READ)
def results(request: Request) -> HttpResponse:
    text = request.GET.get("q", "").strip()
    found = search.find(request.user, text)
    if found.calls and not found.sessions:
        return redirect("call", found.calls[0].pk)
    return render(request, "search.html", {"searched": text, "found": found})
