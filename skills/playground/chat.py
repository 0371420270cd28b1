"""One turn of a chat: route, then run the client's agent loop with the gateway in this process."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.models import Principal
from skills.calls.models import Source
from skills.core.errors import Conflict, Invalid
from skills.execution import intake
from skills.execution.answers import Answer
from skills.playground import conversations, model, toolbox
from skills.playground.conversations import Conversation
from skills.registry.models import Version
from skillyard_client import loop
from skillyard_client.dialects import OPENAI, Reply, ToolCall
from skillyard_client.loop import Loop, Turn

DEFAULT_ROUNDS, MAX_ROUNDS = loop.DEFAULT_ROUNDS, 20
MAX_TURNS = 30
# A turn holds one of the web process's few threads for as long as the model takes.
_places = threading.BoundedSemaphore(4)


@dataclass(frozen=True)
class Gateway:
    """What an agent gets from the console."""

    declare: Callable[[Version], dict[str, Any]]
    call_all: Callable[[Principal, Sequence[intake.Request]], list[Answer]]


def say(
    actor: Principal,
    gateway: Gateway,
    message: str,
    *,
    conversation: str = "",
    skill: str = "",
    max_rounds: int = DEFAULT_ROUNDS,
) -> Conversation:
    """Add a turn to a conversation, or start one. `skill` must be called in the first round."""
    policy.require(actor, policy.Action.READ)
    if not model.name():
        raise Conflict(_("No chat model is set up. Set SKILLYARD_CHAT_URL and SKILLYARD_CHAT_MODEL."))
    if not message.strip() or len(message) > intake.MAX_QUERY:
        raise Invalid.at("message", _("Write 1 to %(limit)d characters.") % {"limit": intake.MAX_QUERY})
    if not 1 <= max_rounds <= MAX_ROUNDS:
        raise Invalid.at("max_rounds", _("Use a whole number from 1 to %(limit)d.") % {"limit": MAX_ROUNDS})
    so_far = conversations.get(actor, conversation) if conversation else Conversation()
    if len(so_far.turns) >= MAX_TURNS:
        raise Conflict(_("A conversation holds %(limit)d turns. Start a new one.") % {"limit": MAX_TURNS})
    if not _places.acquire(blocking=False):
        raise Conflict(_("Too many chats are waiting for the model. Try again shortly."))
    try:
        turn = _take_turn(actor, gateway, so_far, message, skill, max_rounds)
    finally:
        _places.release()
    conversations.add(actor, so_far, turn)
    return so_far


def _take_turn(
    actor: Principal, gateway: Gateway, conversation: Conversation, text: str, force: str, max_rounds: int
) -> Turn:
    box = toolbox.pick(actor, conversation, text, force)
    common = intake.Request(
        "", session=conversation.session, query=text, route_id=box.route_id, source=Source.PLAYGROUND
    )

    def call_all(reply: Reply, calls: Sequence[ToolCall]) -> list[dict[str, Any]]:
        requests = [replace(common, skill=call.name, arguments=call.arguments) for call in calls]
        return [answer.body for answer in gateway.call_all(actor, requests)]

    ask = partial(model.ask, tools=[gateway.declare(version) for version in box.versions])
    offered = [version.skill.alias for version in box.versions]
    history = [message for turn in conversation.turns for message in turn.messages]
    turn, forced = Turn(text, [box.step]), box.forced.skill.alias if box.forced else ""
    try:
        Loop(OPENAI, ask, call_all, offered, history).run(turn, max_rounds, forced)
    except model.ModelFailure as failure:
        turn.error = str(failure)
    if turn.ending == "out_of_rounds" and not turn.answer:
        turn.answer = _("No answer was reached within the limit of rounds.")
    return turn
