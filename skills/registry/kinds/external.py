"""A skill that the agent runs itself has no settings."""

from collections.abc import Iterable
from typing import Any

from skills.core.schemas import Schema

SPEC: Schema = {"properties": {}}


def faults(executor: dict[str, Any]) -> Iterable[tuple[str, str]]:
    return ()
