"""The ways in which an action is refused. Each surface translates them into its own terms."""

from typing import TypedDict


class Problem(TypedDict):
    field: str
    reason: str


class Refusal(Exception):
    """The message is written for the person or model that asked."""


class Invalid(Refusal):
    def __init__(self, problems: list[Problem]) -> None:
        super().__init__(" ".join(f"{p['field']}: {p['reason']}" for p in problems))
        self.problems = problems

    @classmethod
    def at(cls, field: str, reason: str) -> "Invalid":
        return cls([{"field": field, "reason": reason}])


class Forbidden(Refusal):
    pass


class NotFound(Refusal):
    pass


class Conflict(Refusal):
    pass
