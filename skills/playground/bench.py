"""Running one version by hand. The live one is called like any other time, and the rest are tried out."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.generation import snapshot
from skills.access.models import Principal
from skills.calls.models import Source
from skills.core.errors import Conflict
from skills.execution import intake, trials
from skills.executors.base import Failure
from skills.registry import lookup
from skills.registry.models import Version


@dataclass(frozen=True)
class Outlook:
    """What a run would meet. It only informs: the call itself is checked again."""

    is_trial: bool
    obstacle: str = ""
    confined: bool = False


def outlook(actor: Principal, version: Version) -> Outlook:
    is_trial = _is_trial(version)
    if version.executor["type"] == "external":
        return Outlook(is_trial, _("This skill runs in the agent, not in the gateway."))
    if version.skill.state in ("disabled", "archived"):
        return Outlook(is_trial, _("A disabled or archived skill runs nothing."))
    if not is_trial:
        needs_grant = _("Running a live skill needs a grant, and you have none for this one. Ask an admin.")
        return Outlook(False, "" if policy.reach(actor).covers(version) else needs_grant)
    try:
        return Outlook(True, confined=trials.admit(actor, version, snapshot()).confined)
    except Failure as refusal:
        return Outlook(True, refusal.message)


def request_for(
    version: Version, arguments: Any, *, query: str = "", route_id: str = "", digest: str = ""
) -> intake.Request:
    """`digest` is that of the definition which the runner has read."""
    if digest not in ("", version.digest):
        raise Conflict(_("The version changed after you opened it. Look at it again before you run it."))
    return intake.Request(
        version.skill.name,
        arguments,
        query=query,
        route_id=route_id,
        source=Source.PLAYGROUND,
        version_id=version.pk,
        trial=version.pk if _is_trial(version) else 0,
        trial_digest=version.digest,
    )


def drafts_for(actor: Principal) -> QuerySet[Version]:
    """The work in progress that the actor may try, newest first."""
    states = (Version.State.DRAFT, Version.State.PENDING)
    open_ = lookup.versions_for(actor).filter(state__in=states, skill__enabled=True, skill__archived_at=None)
    return open_.filter(policy.triable_versions(actor))


def _is_trial(version: Version) -> bool:
    return version.pk != version.skill.live_id
