"""One turn of a chat: route, ask the model, run its calls, feed back their answers, and ask again."""

import secrets
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.models import Principal
from skills.calls.models import Source
from skills.core import jsontext
from skills.core.errors import Conflict, Invalid
from skills.execution import intake, schemas
from skills.execution.answers import NOT_AVAILABLE, Answer
from skills.playground import conversations, model, toolbox
from skills.playground.conversations import Conversation, Turn
from skills.playground.model import Message, ToolCall
from skills.registry.models import Version

DEFAULT_ROUNDS, MAX_ROUNDS = 5, 20
MAX_TURNS = 30
MAX_CALLS_PER_ROUND = 16
# A turn holds one of the web process's few threads for as long as the model takes.
_places = threading.BoundedSemaphore(4)

_INSTRUCTIONS = (
    "Use the tools when they help with the user's request, and call independent ones together. "
    "If a call fails, read its message, then correct the call or tell the user. Never invent a result."
)
_LAST_ROUND = "No more tool calls are possible. Tell the user what you found, and what is still open."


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
        turn = _Loop(actor, gateway, so_far, message, skill).run(max_rounds)
    finally:
        _places.release()
    conversations.add(actor, so_far, turn)
    return so_far


class _Loop:
    def __init__(
        self, actor: Principal, gateway: Gateway, conversation: Conversation, text: str, force: str
    ) -> None:
        self.actor, self.gateway, self.session = actor, gateway, conversation.session
        self.box = toolbox.pick(actor, conversation, text, force)
        self.tools = [gateway.declare(version) for version in self.box.versions]
        self.history = [message for turn in conversation.turns for message in turn.messages]
        self.turn = Turn(text, [self.box.step], messages=[{"role": "user", "content": text}])

    def run(self, max_rounds: int) -> Turn:
        turn = self.turn
        try:
            turn.answer = self._rounds(max_rounds)
        except model.ModelFailure as failure:
            turn.ending, turn.error = "model_failed", str(failure)
            # Calls that were made stay in the history, or the model would make them again.
            if not turn.of_kind("call"):
                return replace(turn, messages=[])
        turn.messages.append({"role": "assistant", "content": turn.answer or "(No answer was given.)"})
        return turn

    def _rounds(self, max_rounds: int) -> str:
        forced = self.box.forced
        # Forced once only, or the model could never answer.
        choice: Any = {"type": "function", "function": {"name": forced.skill.alias}} if forced else "auto"
        for number in range(1, max_rounds + 1):
            reply = self._ask(number, choice)
            if not reply.calls:
                return reply.text
            self._call(number, reply)
            choice = "auto"
        self.turn.ending = "out_of_rounds"
        # Some servers ignore this choice. Their calls are then dropped, unanswered and unrecorded.
        return self._ask(max_rounds + 1, "none").text or _(
            "No answer was reached within the limit of rounds."
        )

    def _ask(self, number: int, choice: Any) -> model.Reply:
        rules = f"{_INSTRUCTIONS} {_LAST_ROUND}" if choice == "none" else _INSTRUCTIONS
        started = time.monotonic()
        messages = [{"role": "system", "content": rules}, *self.history, *self.turn.messages]
        reply = model.ask(messages, self.tools, choice)
        step = {"kind": "model", "round": number, "text": reply.text}
        step["calls"] = 0 if choice == "none" else len(reply.calls)
        self.turn.steps.append(step | {"latency_ms": round((time.monotonic() - started) * 1000, 2)})
        return reply

    def _call(self, number: int, reply: model.Reply) -> None:
        calls = self._with_own_ids(reply.calls)
        common = intake.Request(
            "",
            session=self.session,
            query=self.turn.request,
            route_id=self.box.route_id,
            source=Source.PLAYGROUND,
        )
        requests = [replace(common, skill=c.name, arguments=c.arguments) for c in calls[:MAX_CALLS_PER_ROUND]]
        answers = [self._with_hint(answer.body) for answer in self.gateway.call_all(self.actor, requests)]
        answers += [_too_many(call) for call in calls[MAX_CALLS_PER_ROUND:]]
        said = {"role": "assistant", "content": reply.text or None, "tool_calls": list(map(_echo, calls))}
        self.turn.messages.append(said)
        for call, answer in zip(calls, answers, strict=True):
            self.turn.messages.append(
                {"role": "tool", "tool_call_id": call.id, "content": jsontext.dumps(answer)}
            )
            step = {"kind": "call", "round": number, "tool_call_id": call.id, "skill": answer["skill"]}
            self.turn.steps.append(step | {"arguments": call.arguments, "answer": answer})

    def _with_own_ids(self, calls: list[ToolCall]) -> list[ToolCall]:
        """Some servers send no id, or the same one again, and each result must name one call."""
        used = {"", *(message.get("tool_call_id") for message in (*self.history, *self.turn.messages))}
        kept = []
        for call in calls:
            kept.append(replace(call, id=f"call_{secrets.token_hex(8)}") if call.id in used else call)
            used.add(call.id)
        return kept

    def _with_hint(self, answer: dict[str, Any]) -> dict[str, Any]:
        if answer.get("error_code") != NOT_AVAILABLE:
            return answer
        return {**answer, "available": [version.skill.alias for version in self.box.versions]}


def _echo(call: ToolCall) -> Message:
    # Servers parse the history, and refuse all of it for one string that is not JSON.
    sent = schemas.as_sent(call.arguments)
    arguments = jsontext.dumps(sent if isinstance(sent, dict) else {})
    return {
        "id": call.id,
        "type": "function",
        "function": {"name": call.name or "unnamed", "arguments": arguments},
    }


def _too_many(call: ToolCall) -> dict[str, Any]:
    return {
        "skill": call.name,
        "status": "failed",
        "error_code": "TOO_MANY_CALLS",
        "message": f"This call was not run: make {MAX_CALLS_PER_ROUND} calls at a time at most.",
        "recoverable": True,
    }
