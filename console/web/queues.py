"""The two queues that are cleared in bulk: drafts to submit, and pending versions to decide."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from console.web.forms import MAX_COMMENT, Form, Text
from console.web.pages import Request, done, page, paginate
from skills import approval
from skills.access import options, policy
from skills.access.models import Principal
from skills.access.policy import Action
from skills.checks import gate, lint, overlap
from skills.core.errors import Invalid, NotFound
from skills.registry import compare, lookup
from skills.registry.models import Version
from skills.routing import catalogue
from skills.routing.meaning import vectors

State = Version.State


class CommentForm(Form):
    comment = Text(gettext_lazy("Comment"), max_length=MAX_COMMENT)

    @contextmanager
    def showing_refusals(self) -> Iterator[None]:
        with super().showing_refusals():
            try:
                yield
            except gate.Blocked as blocked:
                for problem in blocked.problems:
                    self.add_error(None, problem["reason"])


class SubmitForm(CommentForm):
    comment = Text(gettext_lazy("Note for the reviewer"), max_length=MAX_COMMENT)


class BulkForm(CommentForm):
    # "Select all" sends the ids that the page knew of, so nothing that arrived since is decided unseen.
    everything = forms.RegexField(r"^[0-9]{1,18}( [0-9]{1,18})*$", required=False)

    def ids(self) -> list[int]:
        chosen = self.cleaned_data["everything"].split() or self.data.getlist("ids")  # type: ignore[attr-defined]
        return [int(pk) for pk in chosen if pk.isdecimal() and len(pk) < 19]


def decidable(actor: Principal, pending: QuerySet[Version]) -> list[int]:
    self_approval = options.current().allow_self_approval
    light = pending.select_related(None).only("author_ids", "submitted_by", "executor")
    return [v.pk for v in light if policy.may_decide(actor, v, self_approval=self_approval)]


def unfinished(versions: QuerySet[Version]) -> QuerySet[Version]:
    """Drafts, and rejections that nobody has followed up yet."""
    newer = Version.objects.filter(skill=OuterRef("skill"), pk__gt=OuterRef("pk"))
    return versions.filter(Q(state=State.DRAFT) | Q(~Exists(newer), state=State.REJECTED))


def decide(request: Request, ids: list[int], comment: str) -> str:
    if "reject" in request.POST:
        count = len(approval.reject(request.user, ids, comment))
        return ngettext("Rejected %(n)d version.", "Rejected %(n)d versions.", count) % {"n": count}
    if "approve" not in request.POST:
        raise Invalid.at("comment", _("Choose Approve or Reject."))
    count = len(approval.approve(request.user, ids, comment))
    return ngettext("Approved %(n)d version.", "Approved %(n)d versions.", count) % {"n": count}


def _submit(request: Request, ids: list[int], comment: str) -> str:
    count = len(approval.submit(request.user, ids, comment))
    return ngettext("Submitted %(n)d draft.", "Submitted %(n)d drafts.", count) % {"n": count}


@page(Action.READ, post=Action.REVIEW)
def pending(request: Request) -> HttpResponse:
    versions = _matching(request, State.PENDING).order_by("submitted_at", "pk")
    return _queue(request, "pending", versions, decidable(request.user, versions), decide)


@page(Action.READ, post=Action.WRITE)
def drafts(request: Request) -> HttpResponse:
    versions = _matching(request, State.DRAFT).filter(skill__archived_at=None).order_by("pk")
    light = versions.select_related(None).select_related("skill").only("skill__team")
    editable = [version.pk for version in light if policy.may_edit(request.user, version.skill)]
    return _queue(request, "drafts", versions, editable, _submit)


@page(Action.READ)
def decided(request: Request) -> HttpResponse:
    versions = _matching(request, State.APPROVED, State.REJECTED).order_by("-reviewed_at", "-pk")
    return render(request, "approvals/decided.html", {"tab": "decided", "page": paginate(request, versions)})


def _matching(request: Request, *states: str) -> QuerySet[Version]:
    text = request.GET.get("q", "").strip()
    return lookup.versions_for(request.user).filter(
        Q(skill__name__icontains=text) | Q(skill__source__icontains=text), state__in=states
    )


def _queue(
    request: Request, tab: str, versions: QuerySet[Version], mine: list[int], act: Callable[..., str]
) -> HttpResponse:
    form = BulkForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            try:
                if ids := form.ids():
                    return done(
                        request, act(request, ids, form.cleaned_data["comment"]), request.get_full_path()
                    )
                form.add_error(None, _("Select at least one version."))
            except NotFound as gone:
                form.add_error(None, str(gone))
    shown = paginate(request, versions.select_related("skill__live"))
    mine = mine[: approval.MAX_BATCH]
    overlaps = overlap.to_explain([catalogue.document(version) for version in shown], budget=vectors.AT_ONCE)
    context: dict[str, Any] = {
        "tab": tab,
        "form": form,
        "page": shown,
        "rows": [
            (version, _against_live(version), lint.remarks(version.skill.name, version.definition), names)
            for version, names in zip(shown, overlaps, strict=True)
        ],
        "mine": set(mine),
        "everything": " ".join(map(str, mine)),
        "refused": next((name for name in ("reject", "approve") if name in request.POST), ""),
        "chosen": request.POST.getlist("ids"),
    }
    return render(request, "approvals/queue.html", context, status=form.status)


def _against_live(version: Version) -> list[compare.Change]:
    live = version.skill.live
    return compare.compare(live.definition, version.definition) if live else []
