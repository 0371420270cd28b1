"""A whole install as one zip, which either database can read.

`backup.json` has the format, the migrations and the encryption keys. Each table is a file of JSON Lines,
whose first line names the columns. A restore migrates to the backup's state, loads it, and migrates on.
"""

import base64
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import IO, Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.apps import apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model
from django.utils import timezone

from console import __version__
from console.runtime import database
from skills.calls.models import WorkingCopy
from skills.core import rows
from skills.core.errors import Conflict
from skills.execution.sweep import MAX_CLAIMS

FORMAT = 1
_MANIFEST = "backup.json"
_APPS = ("skills", "analytics", "console")
# These speak of running processes.
_LEFT_OUT = ("console.heartbeat", "console.jobturn")
_BATCH = 1000
_SEALED = ("sealed", "arguments", "answer", "result")


def _models(registry: Any) -> list[type[Model]]:
    every = registry.get_models(include_auto_created=True)
    return [
        model
        for model in every
        if model._meta.app_label in _APPS and model._meta.label_lower not in _LEFT_OUT
    ]


def _columns(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


def write(file: IO[bytes], *, with_keys: bool) -> int:
    """Returns the number of rows."""
    count = 0
    with _one_moment(), zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        leaves = [key for key in MigrationExecutor(connection).loader.graph.leaf_nodes() if key[0] in _APPS]
        manifest = {"format": FORMAT, "version": __version__, "at": timezone.now(), "migrations": leaves}
        archive.writestr(_MANIFEST, _line(manifest | {"keys": settings.ENCRYPTION_KEYS if with_keys else []}))
        for model in _models(apps):
            with archive.open(f"{model._meta.label_lower}.jsonl", "w", force_zip64=True) as table:
                table.write(_line(_columns(model)))
                for row in model._base_manager.order_by().values_list(*_columns(model)).iterator(_BATCH):
                    table.write(_line(row))
                    count += 1
    return count


@contextmanager
def _one_moment() -> Iterator[None]:
    """A read transaction that shuts no writer out. On SQLite, Django's own would take the write lock."""
    with connection.cursor() as cursor:
        cursor.execute(
            "BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        )
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _line(value: Any) -> bytes:
    def spelled(other: Any) -> str:
        return base64.b64encode(other).decode() if isinstance(other, bytes | memoryview) else str(other)

    return json.dumps(value, default=spelled).encode() + b"\n"


def restore(file: IO[bytes]) -> int:
    """Into an empty install, which keeps its own keys: what is encrypted is encrypted anew."""
    with zipfile.ZipFile(file) as archive, database.migration_lock():
        manifest = json.loads(archive.read(_MANIFEST))
        models = _models(_migrated_to(manifest))
        keys = MultiFernet([Fernet(key) for key in (*settings.ENCRYPTION_KEYS, *manifest["keys"])])
        with transaction.atomic(), connection.cursor() as cursor:
            count = sum(_load(model, archive, keys) for model in models)
            for statement in connection.ops.sequence_reset_sql(no_style(), models):
                cursor.execute(statement)
    database.prepare()
    # Whatever was under way may have run since the backup. The sweep ends these with an unknown outcome.
    WorkingCopy.objects.exclude(stage="done").update(stage="running", claim=MAX_CLAIMS, due=timezone.now())
    return count


def _migrated_to(manifest: dict[str, Any]) -> Any:
    executor, leaves = MigrationExecutor(connection), [(app, name) for app, name in manifest["migrations"]]
    graph = executor.loader.graph
    if manifest["format"] != FORMAT or set(leaves) - graph.nodes.keys():
        raise Conflict(f"the backup is from Skillyard {manifest['version']}. Upgrade this one first.")
    included = {key for leaf in leaves for key in graph.forwards_plan(leaf)}
    is_newer = any(key[0] in _APPS and key not in included for key in executor.loader.applied_migrations)
    if is_newer or _holds_data():
        raise Conflict("this install is not empty. Restore into a new SKILLYARD_DATA_DIR, or a new database.")
    executor.migrate(leaves)
    return executor.loader.project_state(leaves).apps


def _holds_data() -> bool:
    if "skills_auditentry" not in connection.introspection.table_names():
        return False
    # Every way to add a person or a skill is audited.
    return apps.get_model("skills", "AuditEntry").objects.exists()


def _load(model: type[Model], archive: zipfile.ZipFile, keys: MultiFernet) -> int:
    # Migrations put a row in some tables.
    if model._base_manager.exists():
        model._base_manager.all().delete()
    count = 0
    with archive.open(f"{model._meta.label_lower}.jsonl") as table:
        header = json.loads(next(table))
        places = [(field, header.index(field.attname)) for field in model._meta.concrete_fields]
        while batch := [json.loads(line) for line in islice(table, _BATCH)]:
            rows.insert_values(model, ([_value(field, row[n], keys) for field, n in places] for row in batch))
            count += len(batch)
    return count


def _value(field: Any, value: Any, keys: MultiFernet) -> Any:
    if (
        field.name in _SEALED
        and isinstance(value, str)
        and value.isascii()
        and not hasattr(field, "from_db_value")
    ):
        with suppress(InvalidToken):
            return keys.rotate(value).decode()
    return None if value is None else field.to_python(value)
