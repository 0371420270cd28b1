"""Volume, success and latency of the whole catalogue, and the skills behind them."""

from django.http import HttpResponse
from django.shortcuts import render

from analytics.flags import Health
from analytics.models import Rollup
from analytics.rollups import reading
from console.web import catalogue, figures
from console.web.pages import Request, page
from skills.access.policy import Action
from skills.registry import lookup

SHOWN = 10


@page(Action.READ)
def dashboard(request: Request) -> HttpResponse:
    figures.refresh()
    context = figures.overview(request, Rollup.Scope.ALL, 0)
    counts = reading.counts(Rollup.Scope.SKILL, context["period"])
    failing = sorted((pk for pk in counts if counts[pk].failures), key=lambda pk: -counts[pk].failures)
    busiest = sorted(counts, key=lambda pk: -counts[pk].total)
    health, skills = Health.read(request.user), lookup.skills_for(request.user)
    for name, ids in (("failing", failing), ("busiest", busiest)):
        context[name] = catalogue.rows(skills, ids[:SHOWN], health, context["period"])
    return render(request, "dashboard.html", context)
