"""Draft → pending → approved or rejected. Each step takes many versions, and changes all or none."""

from collections.abc import Sequence
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from skills.access import options, policy
from skills.access.generation import governed_change
from skills.access.models import Principal
from skills.audit import log as audit
from skills.checks import gate, results
from skills.core.errors import Conflict, Invalid, NotFound
from skills.registry import lookup, upkeep, workflows
from skills.registry.models import Version

MAX_BATCH = 10_000
State = Version.State


def submit(actor: Principal, ids: Sequence[int], comment: str = "") -> list[Version]:
    """`comment` is also the reason for an overlap."""
    policy.require(actor, policy.Action.WRITE)
    checked = _submittable(actor, ids)
    # Before the transaction, since the checks may wait for embeddings.
    planned = gate.before_submit(checked, comment)
    with governed_change():
        versions = _submittable(actor, ids)
        if [version.digest for version in versions] != [version.digest for version in checked]:
            raise Conflict(_("A draft was edited while it was being checked. Nothing was changed."))
        stamp = {"submitted_by_id": actor.pk, "submitted_at": timezone.now(), "submit_comment": comment}
        versions = _move(actor, versions, "submit", State.DRAFT, State.PENDING, comment, stamp)
        results.keep(versions, planned)
    results.start(actor, planned)
    return versions


def _submittable(actor: Principal, ids: Sequence[int]) -> list[Version]:
    versions = _load(actor, ids)
    for version in versions:
        policy.require_edit(actor, version.skill)
    _require_state(versions, State.DRAFT, State.PENDING)
    return versions


def approve(actor: Principal, ids: Sequence[int], comment: str = "") -> list[Version]:
    """A skill's first approved version goes live. Later ones wait for an operator."""
    with governed_change():
        versions = _decide(actor, ids, "approve", State.APPROVED, comment)
        gate.before_approval(versions)
        upkeep.make_first_live(actor, versions)
        workflows.pin(actor, versions)
        return versions


def reject(actor: Principal, ids: Sequence[int], comment: str) -> list[Version]:
    with governed_change():
        versions = _decide(actor, ids, "reject", State.REJECTED, comment)
        # Checked last, so that someone who may not reject at all is told that instead.
        if not comment.strip():
            raise Invalid.at("comment", _("Say why, so that the author knows what to change."))
        return versions


def _decide(actor: Principal, ids: Sequence[int], verb: str, verdict: State, comment: str) -> list[Version]:
    policy.require(actor, policy.Action.REVIEW)
    versions = _load(actor, ids)
    self_approval = options.current().allow_self_approval
    for version in versions:
        policy.require_decide(
            actor, version, self_approval=self_approval, approving=verdict == State.APPROVED
        )
    stamp = {"reviewed_by_id": actor.pk, "reviewed_at": timezone.now(), "review_comment": comment}
    return _move(actor, versions, verb, State.PENDING, verdict, comment, stamp)


def _load(actor: Principal, ids: Sequence[int]) -> list[Version]:
    if not 0 < len(ids) <= MAX_BATCH:
        raise Invalid.at("ids", _("Choose between 1 and %(limit)d versions.") % {"limit": MAX_BATCH})
    storable = [pk for pk in ids if 0 < pk < 2**63]
    versions = list(lookup.versions_for(actor).filter(pk__in=storable).order_by("pk"))
    if missing := set(ids) - {version.pk for version in versions}:
        raise NotFound(_("There is no version with the id %(id)s.") % {"id": min(missing)})
    return versions


def _require_state(versions: list[Version], old: State, new: State) -> None:
    for version in versions:
        if version.state != old:
            names = {"version": version, "state": State(version.state).label, "needed": old.label}
            raise Conflict(
                _("%(version)s is in the state “%(state)s”, not “%(needed)s”. Nothing was changed.") % names
            )
        if version.skill.archived_at and new != State.REJECTED:
            raise Conflict(_("%(skill)s is archived. Restore it first.") % {"skill": version.skill})


def _move(
    actor: Principal,
    versions: list[Version],
    verb: str,
    old: State,
    new: State,
    comment: str,
    stamp: dict[str, Any],
) -> list[Version]:
    _require_state(versions, old, new)
    ids = [version.pk for version in versions]
    if Version.objects.filter(pk__in=ids, state=old).update(state=new, **stamp) != len(ids):
        raise Conflict(_("Someone else was faster. Nothing was changed."))
    audit.record_all(
        audit.entry(
            actor,
            f"version.{verb}",
            version,
            before={"state": old.value},
            after={"state": new.value, "digest": version.digest},
            skill_id=version.skill_id,
            comment=comment,
        )
        for version in versions
    )
    return _load(actor, ids)
