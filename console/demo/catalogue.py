"""The demo's skills, and how each behaves in the history and in live traffic."""

import random
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from skills.core.schemas import Schema

TEAMS = {
    "shop": ("order", "refund", "product", "stock", "coupon", "shipping", "customer", "ticket", "help"),
    "finance": ("invoice", "payment", "currency", "report"),
    "workplace": ("calendar", "mail", "fax", "service", "deploy", "人事", "行政", "内容"),
}
# The simulated agents, each with the team whose skills it calls.
AGENTS = {"shop": "simulated-support", "finance": "simulated-finance", "workplace": "simulated-office"}


@dataclass(frozen=True)
class MadeUp:
    name: str
    description: str
    # By name: a description, then example values.
    parameters: dict[str, list[str]]
    result: dict[str, Any]
    asks: list[str]
    daily: int
    domain: str
    effect: str = "read"
    when_to_use: str = ""
    preconditions: str = ""
    on_failure: str = ""
    ms: float = 120
    fails: float = 0.01
    invalid: float = 0.01
    empty: float = 0
    takes: dict[str, float] = field(default_factory=dict)
    idle_days: int = 0
    fixed_days_ago: int = 0

    @property
    def team(self) -> str:
        return next(team for team, domains in TEAMS.items() if self.domain in domains)

    def failure_share(self, days_ago: float) -> float:
        return 0.01 if days_ago < self.fixed_days_ago else self.fails

    def request(self, chance: random.Random) -> tuple[str, dict[str, str]]:
        """What a user says, and the arguments for it."""
        arguments = {name: chance.choice(values) for name, (_about, *values) in self.parameters.items()}
        return chance.choice(self.asks).format(*arguments.values()), arguments

    def executor(self, port: int, release: str = "v1") -> dict[str, str]:
        return {"type": "http", "method": "POST", "url": f"http://127.0.0.1:{port}/{release}/{self.name}"}

    def definition(self, port: int) -> dict[str, Any]:
        properties = {
            name: {"type": "string", "description": about, "examples": values[:1]}
            for name, (about, *values) in self.parameters.items()
        }
        result: Schema = {"type": "object", "description": f"Made-up data: {', '.join(self.result)}."}
        texts = ("description", "when_to_use", "preconditions", "on_failure", "domain", "effect")
        first = next(iter(self.parameters.values()))[1]
        return {
            **{name: getattr(self, name) for name in texts},
            "parameters": {"type": "object", "required": list(properties), "properties": properties},
            "result_schema": result,
            "examples": [ask.format(first) for ask in self.asks[:2]] if self.when_to_use else [],
            "executor": self.executor(port),
            # With retries, a failing skill would look healthy in live traffic.
            "policy": {"timeout_seconds": 30, "retries": 0},
        }


@cache
def skills() -> dict[str, MadeUp]:
    entries = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    return {
        name: MadeUp(name, **{"domain": name.partition(".")[0], **entry}) for name, entry in entries.items()
    }


def called_for(meant: MadeUp, chance: random.Random) -> MadeUp:
    """The skill that a model picks for a request that belongs to `meant`."""
    thieves = (skill for skill in skills().values() if chance.random() < skill.takes.get(meant.name, 0))
    return next(thieves, meant)
