"""Django's PostgreSQL backend, with prepared statements, and a check of pooled connections that is free."""

import select
import time
from typing import Any
from weakref import WeakKeyDictionary

import psycopg
from django.db.backends.postgresql import base

_PLAN_SECONDS = 10
_planned_at: WeakKeyDictionary[Any, float] = WeakKeyDictionary()


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: Any) -> Any:
        """An idle connection has something to read only when the server has closed it."""
        connection = super().get_new_connection(conn_params)
        waiting = select.poll()
        waiting.register(connection.fileno(), select.POLLIN)
        if not (pool := self.pool) or not waiting.poll(0):
            return connection
        connection.close()
        pool.putconn(connection)
        return self.get_new_connection(conn_params)

    def prepared_cursor(self) -> Any:
        """Django binds values in the client, so the server plans each statement anew."""
        self.ensure_connection()
        with self.wrap_database_errors:
            # A plan that was made for an empty table reads all of it, however large it has grown since.
            if time.monotonic() - _planned_at.setdefault(self.connection, 0) > _PLAN_SECONDS:
                self.connection.execute("DISCARD PLANS", prepare=False)
                _planned_at[self.connection] = time.monotonic()
            return self.make_cursor(psycopg.Cursor(self.connection))  # type: ignore[arg-type]
