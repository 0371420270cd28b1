"""What needs the viewer today."""

from django.http import HttpResponse
from django.shortcuts import render

from analytics import flags
from analytics.models import Rollup
from analytics.review import reviews
from analytics.review.models import Review
from analytics.rollups import reading
from console.web import figures, queues, rollouts
from console.web.pages import Request, page
from skills.access import policy
from skills.access.models import ApiKey, Grant, Principal
from skills.access.policy import Action
from skills.execution import breaker
from skills.importers.servers.models import Server, Vanished
from skills.registry import lookup
from skills.registry.models import Skill, Version
from skills.rollout import releases
from skills.rollout.models import ACTIVE

SHOWN = 6


@page(Action.READ)
def home(request: Request) -> HttpResponse:
    figures.refresh()
    actor = request.user
    pending = lookup.versions_for(actor).filter(state=Version.State.PENDING).order_by("submitted_at", "pk")
    flagged = flags.current_flags(actor, detailed=False)
    period = reading.Period.last(flags.WINDOW_DAYS)
    mine = lookup.versions_for(actor).filter(created_by=actor, skill__archived_at=None)
    context = {
        "review": reviews.listed(actor).filter(state=Review.State.OPEN).first(),
        "pending": pending[:SHOWN],
        "decidable": len(queues.decidable(actor, pending)),
        "rollouts": rollouts.with_figures(releases.rollouts_for(actor).filter(state__in=ACTIVE)[:20]),
        "unreleased": rollouts.awaiting_release(actor)[:SHOWN],
        "breakers": breaker.tripped()[:SHOWN],
        "vanished": Vanished.objects.filter(skill__archived_at=None, skill__enabled=True).select_related(
            "skill", "server"
        )[:SHOWN],
        "unsynced": [server for server in Server.objects.all() if server.last_error or server.failed][:SHOWN],
        "flags": flagged[:SHOWN],
        "flag_count": len(flagged),
        "unfinished": queues.unfinished(mine)[:SHOWN],
        "period": period,
        "tally": reading.tally(Rollup.Scope.ALL, 0, period),
        "steps": _first_steps(actor),
    }
    return render(request, "home.html", context)


def _first_steps(actor: Principal) -> dict[str, bool] | None:
    """How far a new install is on the way to its first call."""
    if not policy.may(actor, Action.ADMINISTER) or reading.tally(Rollup.Scope.ALL, 0).ran:
        return None
    return {
        "registered": Skill.objects.exists(),
        "submitted": Version.objects.exclude(state=Version.State.DRAFT).exists(),
        "approved": Skill.objects.exclude(live=None).exists(),
        "granted": Grant.objects.exists() and ApiKey.objects.exists(),
    }
