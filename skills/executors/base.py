"""What the pipeline hands an executor, and what it gets back."""

from dataclasses import dataclass
from typing import Any

from skills.registry.models import Version


@dataclass(frozen=True)
class Job:
    call_id: str
    version: Version
    arguments: dict[str, Any]
    deadline: float  # on the monotonic clock


@dataclass
class Failure(Exception):
    code: str
    message: str
    kind: str = "environment"
    recoverable: bool = True
    # False only when the skill cannot have had any effect.
    sent: bool = True
    detail: str = ""
