"""The panel of checks, for a version and for what is being typed."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from analytics.misroutes import reading
from console.web import cases
from console.web.definition_form import DefinitionForm, initial
from console.web.pages import Request, page
from skills.access import policy
from skills.access.policy import Action
from skills.checks import report, results
from skills.checks.models import Verdict
from skills.core.errors import Invalid
from skills.registry import definition, lookup
from skills.registry.models import Skill, Version


def of_version(request: Request, version: Version) -> dict[str, Any]:
    found = report.of_version(request.user, version)
    kept = results.of(version)
    makes_calls = (
        version.executor["type"] != "external" and version.skill.cases.exclude(arguments=None).exists()
    )
    verdicts = {result.verdict for result in kept}
    return {
        "version": version,
        "report": found,
        "results": cases.rows(request, version.skill, kept),
        "case_count": version.skill.cases.count(),
        "may_run": version.state in results.OPEN and policy.may_try(request.user, version.skill),
        "is_held": makes_calls and results.has_side_effects(version),
        "was_refused": any(result.error_code == "TRIAL_REFUSED" for result in kept),
        "ask_again": found.is_partial or any(result.execution == Verdict.RUNNING for result in kept),
        "has_failed": Verdict.FAILED in verdicts,
    }


@page(Action.READ, post=Action.WRITE)
def version_panel(request: Request, pk: int) -> HttpResponse:
    version = lookup.get_version(request.user, pk)
    if request.method != "POST":
        return render(request, "checks/review.html", of_version(request, version))
    policy.require_edit(request.user, version.skill)
    return _preview(request, version.skill, version.definition)


@page(post=Action.WRITE)
def registration_panel(request: Request) -> HttpResponse:
    return _preview(request, Skill(name=request.POST.get("name", "").strip()[:128]), definition.defaults())


def _preview(request: Request, skill: Skill, base: dict[str, Any]) -> HttpResponse:
    """Half-typed fields are left as they were, so that the rest is still checked."""
    form = DefinitionForm(request.POST, initial=initial(base))
    form.is_valid()
    if "description" not in form.cleaned_data:
        return render(request, "checks/live.html")
    unread = list(form.errors)
    form.cleaned_data = {name: form.cleaned_data.get(name) for name in form.fields}
    form.changed_data = [name for name in form.changed_data if name not in unread]
    changes = form.changes()
    # A URL is invalid until its last letter. Only lint reads the executor, and takes any.
    executor = changes.pop("executor", base["executor"])
    changes.pop("policy", None)
    whole = None
    while whole is None:
        try:
            whole = definition.checked(changes, base | {"executor": {}})
        except Invalid as invalid:
            faulty = {form.field_for(problem["field"]) for problem in invalid.problems} & changes.keys()
            if not faulty:
                return render(request, "checks/live.html", {"refusal": invalid})
            unread += sorted(filter(None, faulty))
            changes = {name: value for name, value in changes.items() if name not in faulty}
    named = request.GET.get("rival")
    rival = lookup.get_skill(request.user, named) if named and skill.pk else None
    watched = reading.between(request.user, skill, rival) if rival else []
    found = report.of(request.user, skill, whole | {"executor": executor}, watched=watched)
    labels = [form.fields[name].label for name in unread]
    context = {"report": found, "unread": labels, "editing": True, "rival": rival}
    return render(request, "checks/live.html", context)
