"""What the pipeline hands an executor, and what it gets back.

An executor is a module with `run(job)`, which returns the result or an `Outcome`, or raises `Failure`.
It ends by `job.deadline`. Retries, checks, redaction and records are the pipeline's work.
"""

import time
from dataclasses import dataclass, field
from typing import Any, Protocol

from skills.access.models import Principal
from skills.core.redaction import Redactor
from skills.registry.models import Version

# How many levels of calls may stand below the one that an agent made.
MAX_DEPTH = 3


class Invoke(Protocol):
    def __call__(self, skill: str, arguments: Any, *, step: str = "", version_id: int = 0) -> dict[str, Any]:
        """Call another skill with the caller's grants, in this thread and within this call's deadline.

        Returns its envelope with the whole result, also for a refusal. Several threads may call at once.
        """


@dataclass
class Notes:
    """What an executor leaves behind, also when it then fails."""

    log: list[str] = field(default_factory=list)
    # The best result so far, which is returned after a failure if the policy asks for it.
    partial: Any = None


@dataclass(frozen=True)
class Job:
    call_id: str
    version: Version
    arguments: dict[str, Any]
    deadline: float  # on the monotonic clock
    caller: Principal
    session: str
    invoke: Invoke
    # Tell it of each secret value that is used, and the value is masked wherever it turns up.
    redactor: Redactor
    notes: Notes = field(default_factory=Notes)
    # The caller's W3C trace headers, to pass upstream.
    trace: dict[str, str] = field(default_factory=dict)
    # For a trial: the approved versions whose secrets it may use.
    secrets_of: tuple[int, ...] = ()
    # For a trial of unapproved code: no secrets, network, files or real stores.
    confined: bool = False

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()


@dataclass(frozen=True)
class Outcome:
    """A result with a status of the skill's own choosing: success, no_data or partial."""

    status: str
    result: Any
    # For a partial result: what is missing, and why.
    cause: "Failure | None" = None
    # Text that a reviewer has read is not redacted: its examples of keys would be mangled.
    is_approved_text: bool = False


@dataclass
class Failure(Exception):
    code: str
    message: str
    # parameter, environment or business. Only environment errors are retried, or open the breaker.
    kind: str = "environment"
    recoverable: bool = True
    # False only when the skill cannot have had any effect.
    sent: bool = True
    # True when nobody knows whether it took effect. The caller is then told not to repeat a write.
    uncertain: bool = False
    retry_after: float | None = None
    # For the call's page: causes and stack traces.
    detail: str = ""
