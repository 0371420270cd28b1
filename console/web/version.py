"""One version's page: what it changes, and the next step for it."""

from functools import partial

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from analytics.canary import cautions
from console.web import checks, outline, queues
from console.web.forms import reason
from console.web.pages import PAGE_SIZE, Request, done, found, page
from skills import approval
from skills.access import options, policy
from skills.access.policy import Action
from skills.packages import review
from skills.registry import compare, drafts, lookup
from skills.registry.models import Skill, Version, spoken
from skills.rollout import releases
from skills.rollout.models import Rollout


@page(Action.READ, post=Action.REVIEW)
def detail(request: Request, pk: int) -> HttpResponse:
    version = lookup.get_version(request.user, pk)
    form = queues.CommentForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            return done(request, queues.decide(request, [pk], form.cleaned_data["comment"]), request.path)
    return _show(request, version, form)


def _show(request: Request, version: Version, form: queues.CommentForm) -> HttpResponse:
    actor, skill = request.user, version.skill
    other = _compared_with(request, version)
    self_approval = options.current().allow_self_approval
    context = {
        **outline.of(version),
        **checks.of_version(request, version),
        "skill": skill,
        "form": form,
        "other": other,
        "changes": compare.compare(other.definition, version.definition) if other else [],
        "siblings": skill.versions.exclude(pk=version.pk).only("label", "state", "skill")[:200],
        "may_edit": policy.may_edit(actor, skill) and not skill.archived_at,
        "may_decide": policy.may_decide(actor, version, self_approval=self_approval, approving=False),
        "reject_only": not policy.may_decide(actor, version, self_approval=self_approval),
        "next_pending": _next_pending(request, version),
        "files": review.files(version.executor, other.executor if other else {}),
        "rollout": releases.active(skill),
        "cautions": partial(cautions.of, skill.live, version) if skill.live else [],
        "defaults": Rollout(auto=True),
        "default_percent": releases.DEFAULT_PERCENT,
    }
    return render(request, "versions/detail.html", context, status=form.status)


def _next_pending(request: Request, version: Version) -> int | None:
    """So that a reviewer who reads versions one by one need not go back to the queue."""
    if not version.submitted_at or not policy.may(request.user, Action.REVIEW):
        return None
    pending = lookup.versions_for(request.user).filter(state=Version.State.PENDING).order_by("pk")
    for others in (pending.filter(pk__gt=version.pk), pending.filter(pk__lt=version.pk)):
        if ids := queues.decidable(request.user, others[:PAGE_SIZE]):
            return ids[0]
    return None


def _compared_with(request: Request, version: Version) -> Version | None:
    if wanted := request.GET.get("against"):
        return found(version.skill.versions.all(), wanted)
    if version.skill.live_id != version.pk:
        return version.skill.live
    return version.skill.versions.filter(pk__lt=version.pk, state=Version.State.APPROVED).first()


@page(post=Action.WRITE)
def submit(request: Request, pk: int) -> HttpResponse:
    version = lookup.get_version(request.user, pk)
    policy.require_edit(request.user, version.skill)
    form = queues.SubmitForm(request.POST)
    if form.is_valid():
        with form.showing_refusals():
            approval.submit(request.user, [pk], form.cleaned_data["comment"])
            return done(request, _("Submitted for approval."), reverse("version", args=[pk]))
    return _show(request, version, form)


@page(post=Action.WRITE)
def discard(request: Request, pk: int) -> HttpResponse:
    version = lookup.get_version(request.user, pk)
    drafts.discard(request.user, version)
    remains = Skill.objects.filter(pk=version.skill_id).exists()
    to = reverse("skill", args=[version.skill.alias]) if remains else reverse("skills")
    return done(request, _("Draft discarded."), to)


@page(post=Action.OPERATE)
def publish(request: Request, pk: int) -> HttpResponse:
    version = lookup.get_version(request.user, pk)
    releases.publish(request.user, version, reason(request))
    return done(request, _("%(version)s now takes all traffic.") % {"version": spoken(version.label)})
