"""The playground: how a request ranks, and running one version by hand."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from console import gateway
from console.web import catalogue, playground_cases
from console.web.arguments import ArgumentsForm
from console.web.pages import Request, found, page
from skills.access import policy
from skills.access.policy import Action
from skills.core.errors import NotFound
from skills.playground import bench, explain
from skills.registry import lookup
from skills.registry.models import Skill, Version

_LISTED = 8


@page(Action.READ, post=Action.READ)
def try_out(request: Request) -> HttpResponse:
    query, domain = request.GET.get("q", "").strip(), request.GET.get("domain", "")
    in_service = Skill.objects.filter(archived_at=None)
    domains = in_service.exclude(live=None).exclude(live__domain="").values_list("live__domain", flat=True)
    context: dict[str, Any] = {
        "query": query,
        "domain": domain,
        "domains": domains.order_by("live__domain").distinct(),
        "skill_names": catalogue.names(),
        "drafts": bench.drafts_for(request.user)[:_LISTED],
    }
    if query:
        route, rows = explain.rank(request.user, query, domain=domain)
        scale = 100 / max([0.001, *(row.hit.score for row in rows)])
        context |= {"route": route, "rows": [(row, round(max(row.hit.score, 0) * scale)) for row in rows]}
    if version := _chosen(request, context):
        context |= _runner(request, version, query, str(context["route"].pk) if query else "")
    status = context["form"].status if version else 404 if "unknown" in context else 200
    return render(request, "playground/bench.html", context, status=status)


def _chosen(request: Request, context: dict[str, Any]) -> Version | None:
    if pk := request.GET.get("version"):
        return found(lookup.versions_for(request.user), pk)
    if not (name := request.GET.get("skill", "").strip()):
        return None
    try:
        return lookup.get_version(request.user, lookup.get_skill(request.user, name).head_id or 0)
    except NotFound:
        context["unknown"] = _("There is no skill named %(name)s.") % {"name": name[:128]}
        return None


def _runner(request: Request, version: Version, query: str, route_id: str) -> dict[str, Any]:
    actor, form, answer = request.user, ArgumentsForm.of(request, version=version), None
    if form.is_valid():
        with form.showing_refusals():
            digest = request.POST.get("digest", "")
            asked = bench.request_for(version, form.arguments, query=query, route_id=route_id, digest=digest)
            answer = gateway.call_blocking(actor, asked).body
            form.show(answer.get("errors", []))
    skill = version.skill
    others = list(skill.versions.all()[:5]) if policy.may_try(actor, skill) else []
    return {
        "version": version,
        "versions": sorted({version, *others, *filter(None, [skill.live])}, key=lambda other: other.pk),
        "outlook": bench.outlook(actor, version),
        "form": form,
        "answer": answer,
        "case_url": playground_cases.link(actor, skill, query, answer["call_id"] if answer else None),
    }
