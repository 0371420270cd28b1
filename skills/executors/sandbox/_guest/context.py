"""The `context` that a skill is given. It only asks: the worker checks and does everything."""

import _thread
import json
import sys
from typing import Any

from .values import plain, text


class Channel:
    """Lines of JSON on a socket of their own, which nothing that the skill prints can reach."""

    def __init__(self, descriptor: int) -> None:
        self._reader = open(descriptor, "rb", closefd=False)  # noqa: SIM115
        self._writer = open(descriptor, "wb", closefd=False)  # noqa: SIM115
        self._turn = _thread.allocate_lock()

    def receive(self) -> Any:
        return json.loads(self._reader.readline())

    def ask(self, op: str, **fields: Any) -> Any:
        line = json.dumps({"op": op, **plain(fields)}, ensure_ascii=False).encode(errors="backslashreplace")
        with self._turn:
            self._writer.write(line + b"\n")
            self._writer.flush()
            answer = self.receive()
        if "error" in answer:
            raise ValueError(answer["error"])
        return answer["value"]


class Log:
    """Called like print, or used like a logger."""

    def __call__(self, *words: Any, **facts: Any) -> None:
        parts = [*map(text, words), *(f"{name}={text(value)}" for name, value in facts.items())]
        sys.stderr.write(" ".join(parts) + "\n")

    def __getattr__(self, level: str) -> Any:
        if level not in ("debug", "info", "warn", "warning", "error", "exception", "critical"):
            raise AttributeError(level)

        def write(message: Any, *values: Any, **facts: Any) -> None:
            words = [message % values] if values and "%" in text(message) else [message, *values]
            self(level.upper(), *words, **facts)

        return write


class Store:
    def __init__(self, channel: Channel, name: str | None) -> None:
        self._channel, self._name = channel, name

    def _ask(self, method: str, *arguments: Any) -> Any:
        return self._channel.ask("store", name=self._name, method=method, arguments=arguments)

    def get(self, key: str, default: Any = None) -> Any:
        return self._ask("get", key, default)

    def set(self, key: str, value: Any) -> None:
        self._ask("set", key, value)

    def delete(self, key: str) -> bool:
        return self._ask("delete", key)

    def increment(self, key: str, by: int = 1) -> int:
        return self._ask("increment", key, by)

    def page(self, prefix: str = "", after: str | None = None, limit: int = 50, reverse: bool = False) -> Any:
        return self._ask("page", prefix, after, limit, reverse)


class Secrets(dict[str, str]):
    def __init__(self, values: dict[str, str], withheld: list[str]) -> None:
        super().__init__(values)
        self._withheld = withheld

    def __missing__(self, name: str) -> str:
        if name in self._withheld:
            raise LookupError(f"The secret {name} is withheld, because this code is not approved yet.")
        raise LookupError(f"The secret {name} is not declared under secrets in skill.yaml.")


class Context:
    def __init__(self, channel: Channel, call: dict[str, Any]) -> None:
        self._channel = channel
        self.call_id: str = call["call_id"]
        self.caller: str = call["caller"]
        self.session: str = call["session"]
        self.secrets = Secrets(call["secrets"], call["withheld"])
        self.log = Log()
        self.store = Store(channel, None)

    def shared_store(self, name: str) -> Store:
        return Store(self._channel, name)

    def partial(self, result: Any) -> None:
        self._channel.ask("partial", result=result)

    def invoke(self, skill: str, /, arguments: Any = None, **more: Any) -> dict[str, Any]:
        return self._channel.ask("invoke", skill=skill, arguments={**(arguments or {}), **more})
