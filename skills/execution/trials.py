"""Trying out a version, approved or not: whether it may run, and on what terms."""

from copy import copy
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from skills.access import options, policy
from skills.access.generation import Snapshot
from skills.access.models import Effect, Principal
from skills.calls.models import WorkingCopy
from skills.core.errors import Forbidden
from skills.execution import records
from skills.executors.base import Failure
from skills.registry import workflows
from skills.registry.models import Version
from skills.rollout import serving

_MARK = "trial:"
# A draft that calls itself a read, or idempotent, must not get an approved write sent twice.
_REPEATING = ("retries", "idempotent", "fallback", "concurrency_limit")


@dataclass(frozen=True)
class Trial:
    # A copy, with the effect and the rules that hold for this run. It is never saved.
    version: Version
    # The approved versions whose secrets it may use.
    secrets_of: tuple[int, ...]
    # Without secrets, network, files and the skill's real stores.
    confined: bool


def mark(version: Version) -> str:
    """Kept as the working copy's `request_digest`: the definition that the runner asked for."""
    return (_MARK + version.digest)[:64]


def is_trial(work: WorkingCopy) -> bool:
    return work.request_digest.startswith(_MARK)


def find(pk: int | None, cached: Snapshot) -> Version | None:
    try:
        return serving.version(pk or 0, cached)
    except Version.DoesNotExist:
        return None


def changed() -> Failure:
    message = _("The draft was changed or discarded before it could run. Look at it again.")
    return Failure("DRAFT_CHANGED", message, kind="parameter", recoverable=False, sent=False)


def admit(actor: Principal, version: Version, cached: Snapshot) -> Trial:
    """Raises Failure. Only the object that is returned may run: the row can change at any time."""
    skill = version.skill
    if skill.state in ("disabled", "archived"):
        raise records.not_available(skill.name, skill.state)
    approved = list(Version.objects.filter(skill=skill, state=Version.State.APPROVED))
    twins = [other for other in approved if other.executor == version.executor]
    strongest = max(twins, key=lambda v: (Effect.values.index(v.effect), v.pk == skill.live_id), default=None)
    try:
        trusted = policy.require_trial(
            actor, version, twin=strongest, self_approval=options.current().allow_self_approval
        )
    except Forbidden as refusal:
        raise _refused(str(refusal)) from None
    holders = tuple(other.pk for other in twins or approved) if trusted else ()
    confined = not trusted and version.executor["type"] == "python"
    return Trial(_as_tried(version, strongest), holders, confined)


def _as_tried(version: Version, twin: Version | None) -> Version:
    tried = copy(version)
    vars(tried).pop("rules", None)
    rules: dict[str, Any] = {**version.policy, "breaker_failures": 0}
    if twin and twin.effect != Effect.READ:
        tried.effect = twin.effect
        rules |= {name: getattr(twin.rules, name) for name in _REPEATING}
    tried.policy = rules
    if workflows.is_workflow(version.executor) and not version.pins:
        tried.pins = _pins(version)
    return tried


def _pins(workflow: Version) -> dict[str, int]:
    """As approval would pin them now. Being a step must not let unapproved work run."""
    pins = {}
    for step, child in workflows.children(workflow):
        if child is None or child.state != Version.State.APPROVED:
            reason = _("Step %(id)s needs an approved version of %(skill)s. Try that skill by itself.")
            raise _refused(reason % step)
        pins[step["id"]] = child.pk
    return pins


def _refused(message: str) -> Failure:
    return Failure("TRIAL_REFUSED", message, kind="parameter", recoverable=False, sent=False)
