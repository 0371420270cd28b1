"""Putting new calls on record, in one transaction with the limits that they use up."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import NamedTuple

from django.db import OperationalError, connection

from skills.access.models import ApiKey
from skills.calls.models import WorkingCopy
from skills.core import commits
from skills.core.turns import writing
from skills.execution import limits
from skills.registry.models import Version

_DEADLOCK = "40P01"


class Entry(NamedTuple):
    work: WorkingCopy
    version: Version
    key: ApiKey | None

    @property
    def limits(self) -> tuple[Version | None, ApiKey | None, int | None]:
        """Entries that agree in this can be written together, with locks on one skill and one key at most."""
        rate = self.key.rate_limit if self.key else None
        narrow = self.version if self.version.rules.concurrency_limit else None
        return narrow, self.key if rate else None, rate


def write(entries: Sequence[Entry]) -> None:
    """All or none. Raises Failure past a limit, and IntegrityError for an idempotency key that is taken."""
    works, first = [entry.work for entry in entries], entries[0]
    # A call that a skill makes runs in that skill's thread, and waits in no queue.
    if first.work.call.parent_id is None:
        limits.check_queue(len(works))
    # Inside a transaction, a key that is taken must not break it.
    with writing() if any(first.limits) or connection.in_atomic_block else nullcontext():
        limits.take_slots(first.version, len(works))
        limits.spend(first.key, len(works))
        commits.commit(commits.insert([work.call for work in works]), commits.insert(works))


def write_together(entries: Sequence[Entry]) -> bool:
    """If not, none is written, and each must try alone."""
    try:
        write(entries)
    except OperationalError as error:
        # Two batches can hold the same two idempotency keys, in opposite orders.
        if getattr(error.__cause__, "sqlstate", "") != _DEADLOCK:
            raise
        return False
    except Exception:
        return False
    return True
