"""What a request must know of the present before its call is accepted, read in one query."""

from typing import NamedTuple

from skills.access.generation import TOKEN, Snapshot, snapshot_at
from skills.core import rows
from skills.execution import breaker


class Outlook(NamedTuple):
    cached: Snapshot
    # The versions whose breaker needs asking.
    troubled: set[int]


def outlook() -> Outlook:
    found = rows.select(f"SELECT * FROM ({TOKEN}) AS now LEFT JOIN ({breaker.TROUBLED}) AS failing ON TRUE")
    return Outlook(snapshot_at(found[0][0]), {pk for _token, pk in found if pk is not None})
