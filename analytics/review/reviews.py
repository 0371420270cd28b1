"""Asking for a review, by hand or by the calendar, reading it, and closing it."""

from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from analytics.review import calendar
from analytics.review.models import Finding, FollowUp, Review
from skills.access import options, policy
from skills.access.generation import governed_change
from skills.access.models import Principal
from skills.audit import log as audit
from skills.core.errors import Conflict, NotFound


def may_request(actor: Principal) -> bool:
    return policy.may(actor, policy.Action.REVIEW) or policy.may(actor, policy.Action.OPERATE)


def request(actor: Principal) -> Review:
    """A web process prepares it: see `preparing`."""
    if not may_request(actor):
        policy.require(actor, policy.Action.REVIEW)
    with governed_change():
        review = Review.objects.create(requested_by=actor.name)
        audit.record(actor, "review.request", review)
    return review


def request_due() -> None:
    """After downtime only the newest day that was missed gets one: all would hold the same figures."""
    due = calendar.last_due(options.current())
    if due is None or Review.objects.filter(due_on__gte=due).exists():
        return
    actor = Principal.system("schedule")
    with governed_change():
        review, is_new = Review.objects.get_or_create(due_on=due, defaults={"requested_by": actor.name})
        if is_new:
            audit.record(actor, "review.request", review, after={"due_on": due.isoformat()})


def close(actor: Principal, review: Review) -> None:
    policy.require(actor, policy.Action.REVIEW)
    with governed_change():
        still_open = Review.objects.filter(pk=review.pk, state=Review.State.OPEN)
        if not still_open.update(state=Review.State.CLOSED, closed_at=timezone.now()):
            raise Conflict(_("%(review)s is not open.") % {"review": review})
        audit.record(actor, "review.close", review)


def listed(actor: Principal) -> QuerySet[Review]:
    policy.require(actor, policy.Action.READ)
    return Review.objects.annotate(
        finding_count=Count("findings"), undecided=Count("findings", filter=Q(findings__decision=""))
    ).order_by("-pk")


def get(actor: Principal, pk: int) -> Review:
    if review := listed(actor).filter(pk=pk).first():
        return review
    raise NotFound(_("There is no review with the id %(id)s.") % {"id": pk})


def findings(review: Review) -> QuerySet[Finding]:
    return review.findings.select_related("skill", "owner", "merge_into", "decided_by", "earlier", "later")


def get_finding(actor: Principal, pk: int) -> Finding:
    policy.require(actor, policy.Action.READ)
    if finding := Finding.objects.select_related("skill", "review").filter(pk=pk).first():
        return finding
    raise NotFound(_("There is no finding with the id %(id)s.") % {"id": pk})


def follow_ups(review: Review) -> QuerySet[FollowUp]:
    return review.follow_ups.select_related(
        "finding__skill", "finding__owner", "finding__merge_into", "finding__decided_by"
    )
