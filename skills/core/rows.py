"""Statements for the path of a call and for bulk loads, whose SQL is written once.

The ORM spends ten times as long on compiling such a statement as the database does on running it.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from operator import attrgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model

M = TypeVar("M", bound=Model)
_PLAIN = frozenset((str, int, float, bool, type(None)))


class Columns:
    """Some fields of a model, and how their values go to the database and come back."""

    def __init__(self, model: type[Model], names: tuple[str, ...] | None) -> None:
        meta, connection = model._meta, database()
        self.fields: list[Any] = (
            list(meta.concrete_fields)
            if names is None
            else [meta.pk if name == "pk" else meta.get_field(name) for name in names]
        )
        self.names = [f'"{field.column}"' for field in self.fields]
        self.listed = ", ".join(self.names)
        self.qualified = ", ".join(f'"{meta.db_table}".{name}' for name in self.names)
        self.read: Callable[[Model], Any] = attrgetter(*(field.attname for field in self.fields))
        targets = [field.target_field if field.is_relation else field for field in self.fields]
        # For these, even a text or a number must be converted.
        self._always = [hasattr(f, "from_db_value") or f.get_internal_type() == "UUIDField" for f in targets]
        selected = [field.get_col(meta.db_table) for field in self.fields]
        self._converters = [
            (place, column, convert)
            for place, column in enumerate(selected)
            for convert in (*connection.ops.get_db_converters(column), *column.get_db_converters(connection))
        ]

    def prepared(self, values: Iterable[Any], connection: Any) -> list[Any]:
        return [
            field.get_db_prep_save(value, connection) if always or type(value) not in _PLAIN else value
            for field, always, value in zip(self.fields, self._always, values, strict=True)
        ]

    def converted(self, found: Iterable[Any], connection: Any) -> list[Any]:
        row = list(found)
        for place, column, convert in self._converters:
            row[place] = convert(row[place], column, connection)
        return row


@cache
def columns(model: type[Model], names: tuple[str, ...] | None = None) -> Columns:
    return Columns(model, names)


def database() -> Any:
    return connections[DEFAULT_DB_ALIAS]


def _cursor(connection: Any) -> Any:
    """Our PostgreSQL backend has one that prepares statements."""
    return getattr(connection, "prepared_cursor", connection.cursor)()


def select(sql: str, values: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    with _cursor(database()) as cursor:
        cursor.execute(sql, values)
        return cursor.fetchall()


def insert(*instances: Model) -> None:
    """Rows of one model, which have their primary keys already."""
    if instances:
        model = type(instances[0])
        insert_values(model, map(columns(model).read, instances))
        for instance in instances:
            mark_saved(instance)


def mark_saved(instance: Model) -> None:
    instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS


def insertion(model: type[Model]) -> str:
    marks = ", ".join(["%s"] * len(columns(model).names))
    return f'INSERT INTO "{model._meta.db_table}" ({columns(model).listed}) VALUES ({marks})'


def insert_values(model: type[Model], rows: Iterable[Iterable[Any]]) -> None:
    """Each row has a value for every field, in the model's order."""
    connection, every = database(), columns(model)
    write_each(insertion(model), [every.prepared(row, connection) for row in rows])


def write_each(sql: str, rows: Sequence[Sequence[Any]]) -> None:
    with _cursor(database()) as cursor:
        cursor.executemany(sql, rows)


def among(model: type[Model], pks: Sequence[Any]) -> tuple[str, list[Any]]:
    """The test for rows with these primary keys, and its values. One statement serves any number of keys."""
    connection, key = database(), columns(model, ("pk",))
    given = [key.prepared([pk], connection)[0] for pk in pks]
    if connection.vendor != "postgresql":
        return f"{key.qualified} IN (SELECT value FROM json_each(%s))", [json.dumps(given)]
    keys = f"SELECT key FROM unnest(%s::{key.fields[0].db_type(connection)}[]) AS key WHERE {few('key')}"
    return f"{key.qualified} IN ({keys})", ["{" + ",".join(map(str, given)) + "}"]


def few(key: str) -> str:
    """A test that every key passes, and that PostgreSQL takes to leave one row.

    It then looks each key up. Planning for its default of 10 or 100, it reads tables of thousands whole.
    """
    return f"num_nonnulls({key}) = 1"


def tick(model: type[Model], column: str, pks: Sequence[Any]) -> None:
    """Set a flag. Through the ORM, SQLite would keep a large statement for each number of rows."""
    test, keys = among(model, pks)
    with _cursor(database()) as cursor:
        cursor.execute(f'UPDATE "{model._meta.db_table}" SET "{column}" = TRUE WHERE {test}', keys)


def values(model: type[Model], names: tuple[str, ...], pks: Sequence[Any]) -> list[list[Any]]:
    """Those fields of the rows with these primary keys, in no order."""
    wanted, (test, given) = columns(model, names), among(model, pks)
    found = select(f'SELECT {wanted.listed} FROM "{model._meta.db_table}" WHERE {test}', given)
    return [wanted.converted(row, database()) for row in found]


def instance(model: type[M], row: Iterator[Any]) -> M:
    """From the next values of a row that was selected with the model's columns."""
    every = columns(model)
    return model.from_db(DEFAULT_DB_ALIAS, (), every.converted(islice(row, len(every.names)), database()))
