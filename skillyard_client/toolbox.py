"""The tools for one request, and running a model's calls of them."""

import hashlib
import json
import secrets
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from skillyard_client import external, paging
from skillyard_client.dialects import DIALECTS, Answer, Message, Reply, ToolCall
from skillyard_client.gateway import Gateway, GatewayError, not_run, path_of
from skillyard_client.loop import MAX_CALLS_PER_ROUND, answer_all, with_own_ids


@dataclass(frozen=True)
class Tool:
    skill: str
    alias: str
    declaration: Any
    # For an `external` skill.
    handler: external.Handler | None = None


@dataclass
class Toolbox:
    gateway: Gateway = field(repr=False)
    format: str
    session: str
    tools: list[Tool]
    query: str = ""
    route_id: str = ""
    # False when the router found no tool plausible. The best ones are here even so.
    matched: bool = True
    # The gateway replays its own calls. These ran here.
    _handled: dict[str, Answer] = field(default_factory=dict, repr=False)

    @property
    def declarations(self) -> list[Any]:
        """For the SDK's `tools` parameter. Read it before each request: a cut result adds a tool."""
        return [tool.declaration for tool in self.tools]

    @property
    def names(self) -> list[str]:
        return [tool.alias for tool in self.tools]

    def run(self, response: Any) -> list[Message]:
        """Run a response's tool calls in parallel. Gives the assistant's message, then their results.

        Failures become results that the model can read. The same response, given again, runs nothing again.
        """
        if self.format not in DIALECTS:
            raise ValueError(
                f"Messages are made for {' and '.join(DIALECTS)}. For {self.format}, use call()."
            )
        dialect = DIALECTS[self.format]
        reply = dialect.read(response)
        answers = answer_all(reply, self.call_all, self.names)
        reply = with_own_ids(reply)
        return [dialect.said(reply), *dialect.results(reply.calls, answers)]

    def call(self, name: str, arguments: Mapping[str, Any] | str = "", *, key: str = "") -> Answer:
        """One call, by name or alias. Calls that share an idempotency `key` run once."""
        text = arguments if isinstance(arguments, str) else json.dumps(dict(arguments))
        return self._all([(name, text, _digest(key) if key else secrets.token_hex(16))])[0]

    def call_all(self, reply: Reply, calls: Sequence[ToolCall]) -> list[Answer]:
        # A call's id alone is no key: some servers number them from zero in every response.
        origin = reply.id or secrets.token_hex(16)
        keys = (_digest(self.session, origin, n, c.id, c.name, c.arguments) for n, c in enumerate(calls))
        return self._all([(call.name, call.arguments, key) for call, key in zip(calls, keys, strict=True)])

    def _all(self, calls: list[tuple[str, str, str]]) -> list[Answer]:
        with ThreadPoolExecutor(MAX_CALLS_PER_ROUND, "skillyard") as threads:
            answers = list(threads.map(lambda call: self._one(*call), calls))
        if self.format not in paging.DECLARATIONS or not any(answer.get("truncated") for answer in answers):
            return answers
        if paging.NAME not in self.names:
            self.tools.append(Tool(paging.NAME, paging.NAME, paging.DECLARATIONS[self.format]))
        return list(map(paging.with_hint, answers))

    def _one(self, name: str, arguments: str, key: str) -> Answer:
        if name == paging.NAME:
            return paging.read(self.gateway, arguments)
        if key in self._handled:
            return self._handled[key]
        body = {"arguments": arguments, "session": self.session}
        if handler := next((t.handler for t in self.tools if name in (t.alias, t.skill)), None):
            try:
                prepared = self.gateway.post(path_of(name, "prepare"), body)
            except GatewayError as error:
                return not_run(name, error)
            # A newer version may run in the gateway.
            if prepared["external"]:
                known = {"id": key, "session": self.session, "query": self.query}
                self._handled[key] = external.run(self.gateway, handler, prepared, known)
                return self._handled[key]
        return self.gateway.invoke(name, body | {"query": self.query, "route_id": self.route_id}, key)


def _digest(*parts: str | int) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
