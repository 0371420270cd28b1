"""Adding tallies to their rows."""

from collections import defaultdict
from datetime import datetime

from django.db import connection

from analytics.models import Rollup
from analytics.rollups.tally import COLUMNS, Tally
from skills.core import jsontext
from skills.core.rows import write_each

# Scope, key, grain and start.
Cell = tuple[str, int, str, datetime]
_IDENTITY = ("scope", "key", "grain", "start")


def add(cells: dict[Cell, Tally]) -> None:
    """The caller has the turn, so nothing changes between the read and the write."""
    groups: dict[tuple[str, str], list[Cell]] = defaultdict(list)
    for cell in cells:
        groups[cell[0], cell[2]].append(cell)
    for (scope, grain), group in groups.items():
        starts = {cell[3] for cell in group}
        rows = Rollup.objects.filter(
            scope=scope,
            grain=grain,
            key__in={cell[1] for cell in group},
            start__range=(min(starts), max(starts)),
        )
        for row in rows.values("key", "start", *COLUMNS).iterator():
            if tally := cells.get((scope, row["key"], grain, row["start"])):
                tally.add_row(row)

    # By hand, because the ORM spends several times longer on these rows than the database does.
    names = [connection.ops.quote_name(name) for name in (*_IDENTITY, *COLUMNS)]
    replaced = ", ".join(f"{name} = excluded.{name}" for name in names[4:])
    statement = (
        f"INSERT INTO {Rollup._meta.db_table} ({', '.join(names)}) VALUES ({', '.join(['%s'] * len(names))}) "
        f"ON CONFLICT ({', '.join(names[:4])}) DO UPDATE SET {replaced}"
    )
    when = connection.ops.adapt_datetimefield_value
    values = [
        (
            *cell[:3],
            when(cell[3]),
            *counts,
            slowest,
            when(last),
            jsontext.dumps(latency),
            jsontext.dumps(details),
        )
        for cell, tally in cells.items()
        for *counts, slowest, last, latency, details in [tally.as_row()]
    ]
    write_each(statement, values)
