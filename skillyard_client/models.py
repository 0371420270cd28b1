"""Models for the agent loop. Each wraps the caller's own SDK client, so no SDK is imported here."""

from typing import Any, Protocol

from skillyard_client.dialects import ANTHROPIC, OPENAI, Dialect, Reply
from skillyard_client.loop import Question


class Model(Protocol):
    dialect: Dialect

    def ask(self, question: Question, tools: list[Any]) -> Reply: ...


def openai_request(question: Question, tools: list[Any]) -> dict[str, Any]:
    messages = [{"role": "system", "content": question.instructions}, *question.messages]
    choice: Any = "auto" if question.may_call else "none"
    if question.forced:
        choice = {"type": "function", "function": {"name": question.forced}}
    # Servers refuse an empty list of tools, and a choice without any.
    return {"messages": messages} | ({"tools": tools, "tool_choice": choice} if tools else {})


class OpenAIModel:
    """Takes an `openai.OpenAI`. The options go to `chat.completions.create`."""

    dialect: Dialect = OPENAI

    def __init__(self, sdk: Any, model: str, **options: Any) -> None:
        self._sdk, self._options = sdk, {"model": model, **options}

    def ask(self, question: Question, tools: list[Any]) -> Reply:
        request = self._options | openai_request(question, tools)
        return self.dialect.read(self._sdk.chat.completions.create(**request))


class AnthropicModel:
    """Takes an `anthropic.Anthropic`. The options go to `messages.create`."""

    dialect: Dialect = ANTHROPIC

    def __init__(self, sdk: Any, model: str, **options: Any) -> None:
        self._sdk, self._options = sdk, {"model": model, "max_tokens": 4096, **options}

    def ask(self, question: Question, tools: list[Any]) -> Reply:
        request = self._options | {"system": question.instructions, "messages": question.messages}
        choice = {"type": "auto" if question.may_call else "none"}
        if question.forced:
            choice = {"type": "tool", "name": question.forced}
        if tools:
            request |= {"tools": tools, "tool_choice": choice}
        return self.dialect.read(self._sdk.messages.create(**request))
