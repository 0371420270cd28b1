"""Django's PostgreSQL backend, with prepared statements, and a check of pooled connections that is free."""

import select
from typing import Any

import psycopg
from django.db.backends.postgresql import base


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
            return self.make_cursor(psycopg.Cursor(self.connection))  # type: ignore[arg-type]
