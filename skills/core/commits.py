"""Writing the rows of several calls, in tables that share their primary keys, all or nothing.

On PostgreSQL that is one statement, since each exchange with the server costs more than a row does.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from django.db.models import Model

from skills.core import rows
from skills.core.turns import writing


class Step(NamedTuple):
    """An insert, or with `tested` an update. Each row has the values of `tested`, then those of `written`."""

    model: type[Model]
    tested: tuple[str, ...]
    written: tuple[str, ...] | None
    rows: dict[Any, Sequence[Any]]


def insert(instances: Sequence[Model]) -> Step:
    model = type(instances[0])
    for instance in instances:
        rows.mark_saved(instance)
    return Step(model, (), None, {each.pk: rows.columns(model).read(each) for each in instances})


def update(model: type[Model], changes: Sequence[tuple[Mapping[str, Any], Mapping[str, Any]]]) -> Step:
    """Each change is a `where` that starts with `pk`, and new values. All have the same names."""
    values: dict[Any, Sequence[Any]] = {
        where["pk"]: [*where.values(), *new.values()] for where, new in changes
    }
    return Step(model, tuple(changes[0][0]), tuple(changes[0][1]), values)


def commit(first: Step, *others: Step) -> set[Any]:
    """The primary keys for which the first step took effect. The other steps are made only for those."""
    return commit_and_read("", first, *others)[0]


def commit_and_read(query: str, first: Step, *others: Step) -> tuple[set[Any], set[Any]]:
    """Also gives the values of a query for one column of another table."""
    database = rows.database()
    if database.vendor == "postgresql":
        steps = (first, *others)
        sql = _one_statement(tuple((step.model, step.tested, step.written) for step in steps))
        sql += f" UNION ALL SELECT NULL, * FROM ({query}) AS also" if query else ""
        found = rows.select(sql, [_as_json(step, database) for step in steps])
        return {pk for pk, _value in found if pk is not None}, {value for pk, value in found if pk is None}
    with writing(one_statement=not others and len(first.rows) == 1), database.cursor() as cursor:
        done = {pk for pk in first.rows if _write(first, [pk], cursor)}
        for step in others:
            _write(step, [pk for pk in step.rows if pk in done], cursor)
        return done, {value for (value,) in cursor.execute(query)} if query else set()


def _all_columns(step: Step) -> rows.Columns:
    return rows.columns(step.model, step.written and step.tested + step.written)


def _write(step: Step, pks: Sequence[Any], cursor: Any) -> int:
    columns, cut = _all_columns(step), len(step.tested)
    values = (columns.prepared(step.rows[pk], cursor.db) for pk in pks)
    cursor.executemany(_plain(*step[:3]), [row[cut:] + row[:cut] for row in values])
    return cursor.rowcount


@cache
def _plain(model: type[Model], tested: tuple[str, ...], written: tuple[str, ...] | None) -> str:
    if not tested:
        return rows.insertion(model)
    settings = ", ".join(f"{name} = %s" for name in rows.columns(model, written).names)
    tests = " AND ".join(f"{name} = %s" for name in rows.columns(model, tested).names)
    return f'UPDATE "{model._meta.db_table}" SET {settings} WHERE {tests}'


def _as_json(step: Step, database: Any) -> str:
    # In one order, so that two statements do not wait for each other's locks.
    values = (_all_columns(step).prepared(step.rows[pk], database) for pk in sorted(step.rows))
    return json.dumps([dict(enumerate(row)) for row in values], ensure_ascii=False, default=str)


@cache
def _one_statement(steps: tuple[tuple[type[Model], tuple[str, ...], tuple[str, ...] | None], ...]) -> str:
    parts = []
    for number, (model, tested, written) in enumerate(steps):
        table, key = f'"{model._meta.db_table}"', rows.columns(model, ("pk",)).listed
        columns, given = rows.columns(model, written and tested + written), f"given{number}"
        types = ", ".join(f'"{n}" {field.db_type(rows.database())}' for n, field in enumerate(columns.fields))
        its_key = f'"{columns.names.index(key)}"'
        wanted = f"{its_key} IN (SELECT * FROM step0)" if number else "TRUE"
        source = f"json_to_recordset(%s::json) AS r({types})"
        parts.append(
            f"{given} AS MATERIALIZED (SELECT * FROM {source} WHERE {rows.few(its_key)} AND {wanted})"
        )
        if tested:
            pairs = [f'{name} = {given}."{n}"' for n, name in enumerate(columns.names)]
            tests, settings = " AND ".join(pairs[: len(tested)]), ", ".join(pairs[len(tested) :])
            write = f"UPDATE {table} SET {settings} FROM {given} WHERE {tests}"
        else:
            write = f"INSERT INTO {table} ({columns.listed}) SELECT * FROM {given}"
        parts.append(f"step{number} AS ({write} RETURNING {key})")
    return f"WITH {', '.join(parts)} SELECT *, NULL FROM step0"
