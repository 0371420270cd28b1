"""Bringing the database up to date before a command uses it."""

import fcntl

from django.conf import settings
from django.core.management import call_command
from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor

from console.runtime.home import SetupError

_ADVISORY_LOCK = 0x536B7979


def prepare() -> None:
    """Migrate, under a lock, because `serve` and `createkey` often start together."""
    try:
        with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if connection.vendor == "postgresql":
                _migrate_postgresql()
            else:
                _migrate()
    except (Error, OSError) as error:
        raise SetupError(f"cannot use the database: {' '.join(str(error).split())}") from None


def _migrate_postgresql() -> None:
    # Not from the pool, which would hide the cause of a failure behind its timeout.
    import psycopg

    with connection.wrap_database_errors, psycopg.connect(**connection.get_connection_params()) as own:
        own.autocommit = True
        own.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        _migrate()


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
