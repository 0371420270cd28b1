"""What a reader of any format makes of a file."""

from dataclasses import dataclass, field
from typing import Any

from skills.packages.contents import Files


@dataclass(frozen=True)
class Item:
    place: str
    name: str
    fields: dict[str, Any]
    tags: list[str] = field(default_factory=list)
    label: str = ""
    warnings: list[str] = field(default_factory=list)
    package: Files | None = None


@dataclass(frozen=True)
class Unreadable:
    place: str
    reason: str


@dataclass(frozen=True)
class PassedOver(Unreadable):
    """Left unread on purpose, which is a warning and not a failure."""
