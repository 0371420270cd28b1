"""Bringing the database up to date before a command uses it."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor

from console.runtime.home import SetupError

_ADVISORY_LOCK = 0x536B7979


def prepare() -> None:
    with migration_lock():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


@contextmanager
def migration_lock() -> Iterator[None]:
    """`serve` and `createkey` often start together, and so do several hosts."""
    try:
        with ExitStack() as held:
            fcntl.flock(held.enter_context((settings.DATA_DIR / "migrate.lock").open("w")), fcntl.LOCK_EX)
            if connection.vendor == "postgresql":
                # Not from the pool, which would hide the cause of a failure behind its timeout.
                import psycopg

                held.enter_context(connection.wrap_database_errors)
                own = held.enter_context(psycopg.connect(**connection.get_connection_params()))
                own.autocommit = True
                own.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
            yield
    except (Error, OSError) as error:
        remedy = "SKILLYARD_DATABASE_URL" if connection.vendor == "postgresql" else "SKILLYARD_DATA_DIR"
        raise SetupError(
            f"cannot use the database: {' '.join(str(error).split())} (check {remedy})"
        ) from None
