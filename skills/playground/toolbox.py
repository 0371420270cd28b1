"""Which skills the model is shown in one turn."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from skills.access.models import Principal
from skills.calls.models import Source
from skills.core.errors import Invalid
from skills.playground.conversations import Conversation
from skills.registry.models import Version
from skills.rollout import serving
from skills.routing import router

# Of the skills that were called earlier, and of the last turn's best.
_KEPT_CALLED, _KEPT_OFFERED = 10, 3


@dataclass(frozen=True)
class Toolbox:
    versions: list[Version]
    forced: Version | None
    route_id: str
    step: dict[str, Any]


def usable(actor: Principal, session: str = "") -> list[Version]:
    return [v for v in serving.versions_for(actor, session) if v.executor["type"] != "external"]


def pick(actor: Principal, conversation: Conversation, text: str, force: str) -> Toolbox:
    versions = usable(actor, conversation.session)
    by_name = {name: version for version in versions for name in (version.skill.name, version.skill.alias)}
    if force and force not in by_name:
        raise Invalid.at("skill", _("Choose a live skill that is granted to you and runs in the gateway."))
    ranking = router.route(
        actor, text, limit=router.MAX_LIMIT, session=conversation.session, source=Source.PLAYGROUND
    )
    scores = {r.version.skill.name: r.hit.score for r in ranking.results if r.version.skill.name in by_name}
    reasons = {by_name[force].skill.name: "forced"} if force else {}
    for reason, names in (("routed", list(scores)[: router.DEFAULT_LIMIT]), ("kept", _earlier(conversation))):
        reasons |= {name: reason for name in names if name in by_name and name not in reasons}
    tools = [
        {"skill": name, "alias": by_name[name].skill.alias, "score": scores.get(name), "reason": reason}
        for name, reason in reasons.items()
    ]
    route_id = str(ranking.route.pk)
    step = {"kind": "route", "route_id": route_id, "matched": ranking.route.matched, "tools": tools}
    return Toolbox([by_name[name] for name in reasons], by_name[force] if force else None, route_id, step)


def _earlier(conversation: Conversation) -> list[str]:
    """A follow-up such as "the second one" says nothing that a router could go by."""
    steps = [step for turn in conversation.turns for step in turn.of_kind("call")]
    called = list(dict.fromkeys(step["skill"] for step in reversed(steps)))
    offered = [tool["skill"] for turn in conversation.turns[-1:] for tool in turn.steps[0]["tools"]]
    return called[:_KEPT_CALLED] + offered[:_KEPT_OFFERED]
