"""Tool calls and their results, as OpenAI's chat completions and Anthropic's messages spell them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

Message = dict[str, Any]
# The gateway's envelope: `status`, and `result` or what went wrong.
Answer = dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    # As the model wrote them, which may not be JSON. The gateway repairs them.
    arguments: str
    # The reply ended inside this call, and its arguments do not show it.
    cut_off: bool = False
    raw: Message = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Reply:
    text: str
    calls: list[ToolCall]
    # Of the whole response. Empty if only its message was given.
    id: str = ""
    raw: Message = field(default_factory=dict, repr=False)


class Dialect(Protocol):
    format: str

    def read(self, response: Any) -> Reply:
        """Takes a response or its message, as the SDK's object or as a dict."""

    def said(self, reply: Reply) -> Message:
        """The assistant's message, fit to be sent back."""

    def results(self, calls: Sequence[ToolCall], answers: Sequence[Answer]) -> list[Message]: ...

    def answered(self, message: Message) -> Iterator[str]:
        """The ids of the calls whose results this message holds."""


class OpenAI:
    format = "openai"

    def read(self, response: Any) -> Reply:
        body = _plain(response)
        choice = body["choices"][0] if "choices" in body else {"message": body}
        message, calls = choice["message"], []
        text = message.get("content") or message.get("refusal") or ""
        if not isinstance(text, str):
            text = "".join(part.get("text", "") for part in text)
        for call in message.get("tool_calls") or ():
            function = call.get("function") or {}
            given = function.get("arguments") or ""
            arguments = given if isinstance(given, str) else dumps(given)
            cut_off = not arguments.strip() and choice.get("finish_reason") == "length"
            name = str(function.get("name") or "")
            calls.append(ToolCall(str(call.get("id") or ""), name, arguments, cut_off, call))
        return Reply(text, calls, str(body.get("id") or ""), message)

    def said(self, reply: Reply) -> Message:
        # Some compatible servers want their reasoning back, and its signature in `extra_content`.
        message = {
            "role": "assistant",
            "content": reply.text or None,
            **_only(reply.raw, "reasoning_content"),
        }
        if not reply.calls:
            return message | {"content": reply.text}
        return message | {"tool_calls": [self._echo(call) for call in reply.calls]}

    def _echo(self, call: ToolCall) -> Message:
        # Servers parse the history, and refuse all of it for one string that is not JSON.
        arguments = call.arguments if _is_object(call.arguments) else "{}"
        function = {"name": call.name or "unnamed", "arguments": arguments}
        return {"id": call.id, "type": "function", "function": function, **_only(call.raw, "extra_content")}

    def results(self, calls: Sequence[ToolCall], answers: Sequence[Answer]) -> list[Message]:
        return [
            {"role": "tool", "tool_call_id": call.id, "content": dumps(answer)}
            for call, answer in zip(calls, answers, strict=True)
        ]

    def answered(self, message: Message) -> Iterator[str]:
        if message.get("role") == "tool":
            yield message["tool_call_id"]


class Anthropic:
    format = "anthropic"

    def read(self, response: Any) -> Reply:
        body = _plain(response)
        content = body["content"]
        blocks = (
            [{"type": "text", "text": content}] if isinstance(content, str) else list(map(_plain, content))
        )
        unfinished = blocks[-1] if blocks and body.get("stop_reason") == "max_tokens" else None
        calls = [
            ToolCall(b.get("id") or "", b["name"], dumps(b.get("input") or {}), b is unfinished, b)
            for b in blocks
            if b["type"] == "tool_use"
        ]
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        return Reply(text, calls, str(body.get("id") or ""), {"content": blocks})

    def said(self, reply: Reply) -> Message:
        # Thinking must go back as it came, and an empty text is refused.
        calls = iter(reply.calls)
        blocks = [
            {**block, "id": next(calls).id} if block["type"] == "tool_use" else block
            for block in reply.raw["content"]
            if block["type"] != "text" or block["text"].strip()
        ]
        return {"role": "assistant", "content": blocks}

    def results(self, calls: Sequence[ToolCall], answers: Sequence[Answer]) -> list[Message]:
        blocks = [
            {
                "type": "tool_result",
                "tool_use_id": call.id,
                "content": dumps(answer),
                "is_error": answer["status"] in ("failed", "invalid_params"),
            }
            for call, answer in zip(calls, answers, strict=True)
        ]
        return [{"role": "user", "content": blocks}] if blocks else []

    def answered(self, message: Message) -> Iterator[str]:
        if isinstance(blocks := message.get("content"), list):
            yield from (block["tool_use_id"] for block in map(_plain, blocks) if "tool_use_id" in block)


OPENAI, ANTHROPIC = OpenAI(), Anthropic()
DIALECTS: dict[str, Dialect] = {dialect.format: dialect for dialect in (OPENAI, ANTHROPIC)}


def dumps(value: Any) -> str:
    # Half of a surrogate pair could not be sent.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace").decode()


def _plain(value: Any) -> Message:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True, warnings=False)
    return value


def _only(message: Message, key: str) -> Message:
    return {key: message[key]} if message.get(key) else {}


def _is_object(text: str) -> bool:
    try:
        # `int` refuses NaN and Infinity, as a strict parser does.
        return isinstance(json.loads(text, parse_constant=int), dict)
    except (ValueError, RecursionError):
        return False
