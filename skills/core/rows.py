"""Statements for the path of a call and for bulk loads, whose SQL is written once.

The ORM spends ten times as long on compiling such a statement as the database does on running it.
Each `where` is by equality, and None in it stands for NULL.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model

M = TypeVar("M", bound=Model)
_PLAIN = (str, int, float, bool, type(None))


@cache
def _fields(model: type[Model], names: tuple[str, ...] | None = None) -> list[Any]:
    meta = model._meta
    return (
        list(meta.concrete_fields)
        if names is None
        else [meta.pk if n == "pk" else meta.get_field(n) for n in names]
    )


def _prepared(fields: Sequence[Any], values: Iterable[Any], database: Any) -> list[Any]:
    return [
        value if type(value) in _PLAIN and not _needs_work(field) else field.get_db_prep_save(value, database)
        for field, value in zip(fields, values, strict=True)
    ]


@cache
def _needs_work(field: Any) -> bool:
    """Whether even a text or a number must be converted."""
    field = field.target_field if field.is_relation else field
    return hasattr(field, "from_db_value") or field.get_internal_type() == "UUIDField"


def _columns(fields: Sequence[Any], after: str = "") -> str:
    return ", ".join(f'"{field.column}"{after}' for field in fields)


def _where(model: type[Model], where: Mapping[str, Any], database: Any) -> tuple[str, list[Any]]:
    fields = _fields(model, tuple(where))
    values = _prepared(fields, where.values(), database)
    tests = (
        f'"{f.column}" {"IS NULL" if v is None else "= %s"}' for f, v in zip(fields, values, strict=True)
    )
    return " AND ".join(tests) or "TRUE", [value for value in values if value is not None]


def _cursor(database: Any) -> Any:
    """Our PostgreSQL backend has one that prepares statements."""
    return getattr(database, "prepared_cursor", database.cursor)()


def insert(*instances: Model) -> None:
    """Rows of one model, which have their primary keys already."""
    if instances:
        model = type(instances[0])
        read = attrgetter(*(field.attname for field in _fields(model)))
        insert_values(model, map(read, instances))
        for instance in instances:
            instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS


def insert_values(model: type[Model], rows: Iterable[Iterable[Any]]) -> None:
    """Each row has a value for every field, in the model's order."""
    database, fields = connections[DEFAULT_DB_ALIAS], _fields(model)
    marks = ", ".join(["%s"] * len(fields))
    sql = f'INSERT INTO "{model._meta.db_table}" ({_columns(fields)}) VALUES ({marks})'
    prepared = [_prepared(fields, row, database) for row in rows]
    with _cursor(database) as cursor:
        if len(prepared) == 1:
            cursor.execute(sql, prepared[0])
        else:
            cursor.executemany(sql, prepared)


def update(model: type[Model], where: Mapping[str, Any], **values: Any) -> int:
    database, fields = connections[DEFAULT_DB_ALIAS], _fields(model, tuple(values))
    tests, wanted = _where(model, where, database)
    sql = f'UPDATE "{model._meta.db_table}" SET {_columns(fields, " = %s")} WHERE {tests}'
    with _cursor(database) as cursor:
        cursor.execute(sql, _prepared(fields, values.values(), database) + wanted)
        return cursor.rowcount


def values(model: type[Model], names: tuple[str, ...] | None, **where: Any) -> list[Any] | None:
    """Those fields, or all, of the one row that matches."""
    database, fields = connections[DEFAULT_DB_ALIAS], _fields(model, names)
    tests, wanted = _where(model, where, database)
    with _cursor(database) as cursor:
        cursor.execute(f'SELECT {_columns(fields)} FROM "{model._meta.db_table}" WHERE {tests}', wanted)
        if (found := cursor.fetchone()) is None:
            return None
    row = list(found)
    for place, column, convert in _converters(model, names):
        row[place] = convert(row[place], column, database)
    return row


@cache
def _converters(model: type[Model], names: tuple[str, ...] | None) -> list[tuple[int, Any, Any]]:
    database: Any = connections[DEFAULT_DB_ALIAS]
    columns = [field.get_col(model._meta.db_table) for field in _fields(model, names)]
    return [
        (place, column, convert)
        for place, column in enumerate(columns)
        for convert in (*database.ops.get_db_converters(column), *column.get_db_converters(database))
    ]


def get(model: type[M], **where: Any) -> M | None:
    row = values(model, None, **where)
    return None if row is None else model.from_db(DEFAULT_DB_ALIAS, (), row)
