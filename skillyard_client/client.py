"""The way in: tools for a request, or a whole conversation."""

import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import httpx2

from skillyard_client import paging
from skillyard_client.dialects import Message, Reply
from skillyard_client.external import Handler
from skillyard_client.gateway import Gateway
from skillyard_client.loop import DEFAULT_ROUNDS, INSTRUCTIONS, Loop, Question, Turn
from skillyard_client.models import Model
from skillyard_client.toolbox import Tool, Toolbox

_MOST_ROUTED, _MAX_QUERY = 128, 4000
# Of the skills that were called earlier, and of the last turn's best.
_KEPT_CALLED, _KEPT_OFFERED = 10, 3


class ModelError(Exception):
    """The model failed. `turn` holds the calls that had been made, and `__cause__` is the SDK's error."""

    def __init__(self, turn: Turn) -> None:
        super().__init__(turn.error)
        self.turn = turn


class Skillyard:
    """`key` defaults to $SKILLYARD_KEY. `handlers` runs `external` skills, by name or alias."""

    def __init__(
        self,
        url: str,
        key: str | None = None,
        *,
        handlers: Mapping[str, Handler] | None = None,
        retries: int = 2,
        patience: float = 300,
        http: httpx2.Client | None = None,
    ) -> None:
        if not (key := key or os.environ.get("SKILLYARD_KEY")):
            raise ValueError("Give an API key, or set SKILLYARD_KEY.")
        self._handlers = dict(handlers or {})
        self._http, self._owns_http = http or httpx2.Client(), http is None
        self._gateway = Gateway(url, key, self._http, retries, patience)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if self._owns_http:
            self._http.close()

    def tools(
        self, query: str = "", *, format: str = "openai", session: str = "", limit: int = 10, domain: str = ""
    ) -> Toolbox:
        """The best `limit` tools for a request, or without one, all. Raises GatewayError."""
        box = Toolbox(self._gateway, format, session or secrets.token_hex(8), [], query.strip()[:_MAX_QUERY])
        asked = {"format": format, "session": box.session}
        if box.query:
            # More than is needed, because external skills without a handler drop out.
            wanted = {"query": box.query, "limit": min(3 * limit, _MOST_ROUTED), "domain": domain}
            found = self._gateway.post("/route", asked | wanted)
            box.route_id, box.matched, rows = found["route_id"], found["matched"], found["results"]
        else:
            found = self._gateway.get("/tools", **asked)
            rows, limit = found["skills"], len(found["skills"])
        for row, declaration in zip(rows, found["tools"], strict=True):
            handler = self._handlers.get(row["skill"]) or self._handlers.get(row["alias"])
            if len(box.tools) < limit and (handler or not row["external"]):
                box.tools.append(Tool(row["skill"], row["alias"], declaration, handler))
        return box

    def chat(self, model: Model, *, session: str = "", instructions: str = INSTRUCTIONS) -> "Chat":
        return Chat(self, model, session or secrets.token_hex(8), instructions)


@dataclass
class Chat:
    """A conversation in which the model calls skills."""

    yard: Skillyard
    model: Model
    session: str
    instructions: str
    turns: list[Turn] = field(default_factory=list)
    _called: list[Tool] = field(default_factory=list, repr=False)
    _best: list[Tool] = field(default_factory=list, repr=False)

    @property
    def messages(self) -> list[Message]:
        return [message for turn in self.turns for message in turn.messages]

    def say(self, text: str, *, skill: str = "", max_rounds: int = DEFAULT_ROUNDS, limit: int = 10) -> Turn:
        """`skill` must be called in the first round. Raises GatewayError or ModelError."""
        dialect = self.model.dialect
        box = self.yard.tools(text, format=dialect.format, session=self.session, limit=limit)
        forced = [self._find(skill, box)] if skill else []
        # A follow-up such as "the second one" says nothing that a router could go by.
        box.tools = _distinct([*forced, *box.tools, *self._called, *self._best])
        route = {"kind": "route", "route_id": box.route_id, "matched": box.matched}
        turn = Turn(text, [route | {"tools": [{"skill": t.skill, "alias": t.alias} for t in box.tools]}])

        def ask(question: Question) -> Reply:
            return self.model.ask(question, tools=box.declarations)

        loop = Loop(dialect, ask, box.call_all, box.names, self.messages, self.instructions)
        self.turns.append(turn)
        try:
            loop.run(turn, max_rounds, forced[0].alias if forced else "")
        except Exception as error:
            turn.error = f"{type(error).__name__}: {error}"
            raise ModelError(turn) from error
        finally:
            called = {step["skill"] for step in turn.of_kind("call")} | {paging.NAME}
            self._called = _distinct([t for t in box.tools if t.skill in called] + self._called)[
                :_KEPT_CALLED
            ]
            self._best = box.tools[:_KEPT_OFFERED]
        return turn

    def _find(self, skill: str, box: Toolbox) -> Tool:
        for tool in self.yard.tools(format=box.format, session=self.session).tools:
            if skill in (tool.skill, tool.alias):
                return tool
        raise ValueError(f"{skill} is not granted, not live, or is external and has no handler.")


def _distinct(tools: list[Tool]) -> list[Tool]:
    first: dict[str, Tool] = {}
    for tool in tools:
        first.setdefault(tool.alias, tool)
    return list(first.values())
