"""The agent loop: ask the model, run its calls, feed back their answers, and ask again.

The playground runs this too, so the loop itself knows neither HTTP nor any SDK.
"""

import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from skillyard_client.dialects import Answer, Dialect, Message, Reply, ToolCall

DEFAULT_ROUNDS = 5
MAX_CALLS_PER_ROUND = 16
INSTRUCTIONS = (
    "Use the tools when they help with the user's request, and call independent ones together. "
    "If a call fails, read its message, then correct the call or tell the user. Never invent a result."
)
_LAST_ROUND = "No more tool calls are possible. Tell the user what you found, and what is still open."

# Runs these calls of a reply side by side, and gives an answer for each, in order.
CallAll = Callable[[Reply, Sequence[ToolCall]], list[Answer]]


@dataclass
class Turn:
    request: str
    # The trace. Each step has a `kind`: route, model or call.
    steps: list[dict[str, Any]] = field(default_factory=list)
    # answered, out_of_rounds or model_failed
    ending: str = "answered"
    answer: str = ""
    error: str = ""
    # What the model is sent of this turn from now on.
    messages: list[Message] = field(default_factory=list)

    def of_kind(self, kind: str) -> list[dict[str, Any]]:
        return [step for step in self.steps if step["kind"] == kind]


@dataclass(frozen=True)
class Question:
    instructions: str
    messages: list[Message]
    # The name of a tool that must be called.
    forced: str = ""
    may_call: bool = True


@dataclass(frozen=True)
class Loop:
    dialect: Dialect
    ask: Callable[[Question], Reply]
    call_all: CallAll
    # The names of the tools on offer.
    offered: Sequence[str]
    history: Sequence[Message] = ()
    instructions: str = INSTRUCTIONS

    def run(self, turn: Turn, max_rounds: int = DEFAULT_ROUNDS, forced: str = "") -> None:
        """Fills in `turn`. If `ask` raises, so does this, and the turn is still fit to be continued."""
        turn.messages.append({"role": "user", "content": turn.request})
        try:
            turn.answer = self._rounds(turn, max_rounds, forced)
        except BaseException:
            turn.ending = "model_failed"
            raise
        finally:
            turn.messages.append({"role": "assistant", "content": turn.answer or "(No answer was given.)"})
            # Calls that were made stay in the history, or the model would make them again.
            if turn.ending == "model_failed" and not turn.of_kind("call"):
                turn.messages.clear()

    def _rounds(self, turn: Turn, max_rounds: int, forced: str) -> str:
        for number in range(1, max_rounds + 1):
            messages = [*self.history, *turn.messages]
            # Forced once only, or the model could never answer.
            reply = self._ask(
                turn, number, Question(self.instructions, messages, forced if number == 1 else "")
            )
            if not reply.calls:
                return reply.text
            reply = with_own_ids(reply, (id for message in messages for id in self.dialect.answered(message)))
            answers = answer_all(reply, self.call_all, self.offered)
            turn.messages += [self.dialect.said(reply), *self.dialect.results(reply.calls, answers)]
            for call, answer in zip(reply.calls, answers, strict=True):
                step = {"kind": "call", "round": number, "tool_call_id": call.id, "skill": answer["skill"]}
                turn.steps.append(step | {"arguments": call.arguments, "answer": answer})
        turn.ending = "out_of_rounds"
        # Some servers call tools even so. Those calls are dropped, unanswered and unrecorded.
        last = Question(f"{self.instructions} {_LAST_ROUND}", [*self.history, *turn.messages], may_call=False)
        return self._ask(turn, max_rounds + 1, last).text

    def _ask(self, turn: Turn, number: int, question: Question) -> Reply:
        started = time.monotonic()
        reply = self.ask(question)
        step = {"kind": "model", "round": number, "text": reply.text}
        step["calls"] = len(reply.calls) if question.may_call else 0
        turn.steps.append(step | {"latency_ms": round((time.monotonic() - started) * 1000, 2)})
        return reply


def with_own_ids(reply: Reply, earlier: Iterable[str] = ()) -> Reply:
    """Some servers send no id, or the same one again, and each result must name one call."""
    used, calls = {"", *earlier}, []
    for call in reply.calls:
        calls.append(replace(call, id=f"call_{secrets.token_hex(8)}") if call.id in used else call)
        used.add(call.id)
    return replace(reply, calls=calls)


def answer_all(reply: Reply, call_all: CallAll, offered: Sequence[str]) -> list[Answer]:
    """Exactly one answer for each call, whether or not it is run."""
    refusals = [_refusal(place, call) for place, call in enumerate(reply.calls)]
    ran = iter(call_all(reply, [c for c, refusal in zip(reply.calls, refusals, strict=True) if not refusal]))
    answers = [refusal or next(ran) for refusal in refusals]
    hint = {"available": list(offered)}
    return [answer | hint if answer.get("error_code") == "NOT_AVAILABLE" else answer for answer in answers]


def _refusal(place: int, call: ToolCall) -> Answer | None:
    if place >= MAX_CALLS_PER_ROUND:
        message = f"This call was not run: make {MAX_CALLS_PER_ROUND} calls at a time at most."
        return failure(call.name, "TOO_MANY_CALLS", message, recoverable=True)
    if call.cut_off:
        message = "This call was not run: your reply was cut off inside it."
        return failure(call.name, "TRUNCATED_ARGUMENTS", message, recoverable=True)
    return None


def failure(skill: str, code: str, message: str, *, recoverable: bool = False) -> Answer:
    fault = {"error_code": code, "message": message[:200], "recoverable": recoverable}
    return {"skill": skill, "status": "failed", **fault}
