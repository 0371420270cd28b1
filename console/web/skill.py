"""One skill's page, and the switches on it."""

from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from analytics.flags import Health
from analytics.models import Rollup
from analytics.rollups import reading
from console import links
from console.web import audit, figures, grants, outline, rollouts
from console.web.forms import Form, Tags, TeamChoice, reason
from console.web.pages import Request, done, page, paginate
from skills import access_check
from skills.access import policy, principals
from skills.access.models import Principal
from skills.access.policy import Action
from skills.audit.models import AuditEntry
from skills.execution import breaker
from skills.registry import lookup, upkeep
from skills.registry.models import Skill, Version
from skills.rollout import releases


class LabelsForm(Form):
    tags = Tags()
    team = TeamChoice()


def frame(request: Request, skill: Skill, tab: str) -> dict[str, Any]:
    return {
        "skill": skill,
        "tab": tab,
        "may_edit": policy.may_edit(request.user, skill) and not skill.archived_at,
        "labels": LabelsForm(initial={"tags": ", ".join(skill.tags), "team": skill.team}),
    }


@page(Action.READ)
def overview(request: Request, alias: str) -> HttpResponse:
    skill = lookup.get_skill(request.user, alias)
    assert skill.head is not None
    figures.refresh()
    context = {
        **frame(request, skill, "overview"),
        **figures.overview(request, Rollup.Scope.SKILL, skill.pk, skill=skill.alias),
        **outline.of(skill.head),
        "breakers": breaker.tripped().filter(version__skill=skill),
        "flags": Health.read(request.user).flags_of(skill),
        "rollouts": rollouts.with_figures(filter(None, [releases.active(skill)])),
        "in_progress": skill.versions.filter(state__in=(Version.State.DRAFT, Version.State.PENDING))[:5],
        "unreleased": rollouts.awaiting_release(request.user).filter(skill=skill)[:1],
        "curl": outline.curl(skill.head, links.absolute(request, f"/api/v1/skills/{skill.alias}/invoke")),
    }
    return render(request, "skills/overview.html", context)


@page(Action.READ)
def versions(request: Request, alias: str) -> HttpResponse:
    skill = lookup.get_skill(request.user, alias)
    figures.refresh()
    shown = paginate(request, lookup.versions_for(request.user).filter(skill=skill))
    tallies = reading.tallies(Rollup.Scope.VERSION, [version.pk for version in shown])
    context = {
        **frame(request, skill, "versions"),
        "page": shown,
        "rows": [(version, tallies[version.pk]) for version in shown],
        "rollouts": rollouts.with_figures(releases.rollouts_for(request.user).filter(skill=skill)[:20]),
    }
    return render(request, "skills/versions.html", context)


@page(Action.ADMINISTER)
def access(request: Request, alias: str) -> HttpResponse:
    skill = lookup.get_skill(request.user, alias)
    head = skill.head
    assert head is not None
    candidates = grants.everything().filter(Q(skill=skill) | Q(skill=None))
    context = {
        **frame(request, skill, "access"),
        "grants": policy.Reach(candidates).grants_for(skill.pk, head.domain, head.effect),
        "principal_names": Principal.objects.values_list("name", flat=True),
    }
    if principal := principals.find(request.GET.get("principal", "").strip()):
        context["answer"] = access_check.explain(request.user, principal, skill)
    return render(request, "skills/access.html", context)


@page(Action.READ)
def history(request: Request, alias: str) -> HttpResponse:
    skill = lookup.get_skill(request.user, alias)
    entries = AuditEntry.objects.filter(policy.visible_history(request.user), skill_id=skill.pk)
    shown = paginate(request, entries)
    context = {**frame(request, skill, "history"), "page": shown, "entries": audit.with_changes(shown)}
    return render(request, "skills/history.html", context)


@page(post=Action.WRITE)
def relabel(request: Request, alias: str) -> HttpResponse:
    changes = LabelsForm(request.POST).required_data()
    if "team" not in request.POST:
        del changes["team"]
    upkeep.relabel(request.user, lookup.get_skill(request.user, alias), **changes)
    return done(request, _("Saved."))


@page(post=Action.OPERATE)
def disable(request: Request, alias: str) -> HttpResponse:
    upkeep.set_enabled(request.user, lookup.get_skill(request.user, alias), False, reason(request))
    return done(request, _("Disabled. Calls are refused from now on."))


@page(post=Action.OPERATE)
def enable(request: Request, alias: str) -> HttpResponse:
    upkeep.set_enabled(request.user, lookup.get_skill(request.user, alias), True, reason(request))
    return done(request, _("Enabled."))


@page(post=Action.RETIRE)
def archive(request: Request, alias: str) -> HttpResponse:
    skill = lookup.get_skill(request.user, alias)
    releases.archive(request.user, skill, reason(request))
    return done(request, _("Archived. Its history is kept."), reverse("skill", args=[skill.alias]))


@page(post=Action.RETIRE)
def restore(request: Request, alias: str) -> HttpResponse:
    upkeep.restore(request.user, lookup.get_skill(request.user, alias), reason(request))
    return done(request, _("Restored."))
