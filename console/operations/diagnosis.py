"""What is wrong with an install, and the remedy. The status page and `doctor` both ask here."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Min
from django.utils import timezone
from django.utils.translation import gettext as _

from analytics.notifications.models import Channel
from analytics.rollups import counting
from console.models import Heartbeat, JobTurn
from console.runtime import health
from skills.access import invitations, options
from skills.core import sealing
from skills.execution import limits
from skills.executors.sandbox import levels
from skills.executors.sandbox.launch import Level
from skills.routing import status
from skills.vault.models import Secret

_LATE = timedelta(seconds=60)
_LEAST_FREE_BYTES = 500 * 1024 * 1024


@dataclass(frozen=True)
class Check:
    name: str
    label: str
    state: Literal["ok", "warning", "problem"]
    finding: str
    remedy: str = ""


def checks() -> Iterator[Check]:
    """All but the model, which only a web process can speak for."""
    yield (database := _database())
    yield _broker()
    yield _disk()
    if database.state == "ok":
        yield from _processes()
        yield from (_queue(), _rollups(), _secrets(), sandbox(), _sign_in())


def model() -> Check:
    now, label = status.current(), _("Embedding model")
    if now.state == "ready" and not now.notice:
        return Check("model", label, "ok", now.model)
    remedy = _("Allow this host to reach huggingface.co, or set SKILLYARD_EMBEDDING_MODEL to a folder.")
    return Check("model", label, "warning", now.notice, remedy if now.state == "failed" else "")


def _database() -> Check:
    label, executor = _("Database"), MigrationExecutor(connection)
    graph = executor.loader.graph
    ours = {key for key in executor.loader.applied_migrations if key[0] in ("skills", "analytics", "console")}
    if ours - graph.nodes.keys():
        return Check(
            "database", label, "problem", _("A newer Skillyard has migrated it."), _("Upgrade this host.")
        )
    if executor.migration_plan(graph.leaf_nodes()):
        return Check(
            "database",
            label,
            "warning",
            _("It needs migrating."),
            _("Start skillyard serve, which does that."),
        )
    return Check("database", label, "ok", connection.display_name)


def _broker() -> Check:
    if not health.redis_is_up():
        remedy = _("Start Redis, or correct SKILLYARD_REDIS_URL.")
        return Check("broker", _("Broker"), "problem", _("Redis does not answer, so calls wait."), remedy)
    return Check("broker", _("Broker"), "ok", "Redis" if settings.REDIS_URL else _("Embedded, for one host"))


def _disk() -> Check:
    free = shutil.disk_usage(settings.DATA_DIR).free
    finding = _("%(size).1f GB free in the data folder") % {"size": free / 1e9}
    if free < _LEAST_FREE_BYTES:
        return Check(
            "disk", _("Disk"), "problem", finding, _("Free some space, or shorten retention in Settings.")
        )
    return Check("disk", _("Disk"), "ok", finding)


def _processes() -> Iterator[Check]:
    alive: list[Heartbeat] = list(health.alive().order_by("name"))
    # With nothing running, the install is stopped and not broken.
    state: Literal["warning", "problem"] = "problem" if alive else "warning"
    for role, label in (("web", _("Web")), ("worker", _("Workers")), ("scheduler", _("Scheduler"))):
        names = [beat.name for beat in alive if beat.role == role]
        if not names:
            remedy = _("Start skillyard serve, or skillyard serve --only %(role)s.") % {"role": role}
            yield Check(role, label, state, _("None is running."), remedy)
        elif role == "scheduler" and _is_stalled():
            yield Check(
                role, label, "problem", _("It runs, but its jobs do not."), _("Read its log, and restart it.")
            )
        else:
            yield Check(role, label, "ok", ", ".join(names))


def _is_stalled() -> bool:
    last = JobTurn.objects.filter(job="sweep").values_list("period", flat=True).first()
    return last is not None and datetime.fromtimestamp(last, UTC) < timezone.now() - _LATE


def _queue() -> Check:
    waiting, oldest = limits.queued().count(), limits.queued().aggregate(at=Min("call__at"))["at"]
    finding = _("Calls waiting: %(count)d, of %(limit)d at most") % {
        "count": waiting,
        "limit": settings.MAX_QUEUE,
    }
    if waiting >= settings.MAX_QUEUE or (oldest and oldest < timezone.now() - _LATE):
        return Check(
            "queue", _("Queue"), "problem", finding, _("Add a worker, or raise SKILLYARD_WORKER_THREADS.")
        )
    return Check("queue", _("Queue"), "ok", finding)


def _rollups() -> Check:
    behind = counting.uncounted().count()
    finding = _("Calls not counted yet: %(count)d") % {"count": behind}
    if behind > 5 * counting.BATCH:
        return Check(
            "rollups", _("Analytics"), "warning", finding, _("They catch up while the scheduler runs.")
        )
    return Check("rollups", _("Analytics"), "ok", finding)


def _secrets() -> Check:
    stored = [*Secret.objects.values_list("name", "sealed"), *Channel.objects.values_list("name", "sealed")]
    lost = [name for name, sealed in stored if not _opens(sealed)]
    if lost:
        finding = _("No key opens these: %(names)s") % {"names": ", ".join(lost[:20])}
        remedy = _(
            "Put the old key back in SKILLYARD_ENCRYPTION_KEYS or keys.json, or enter the values again."
        )
        return Check("secrets", _("Secrets"), "problem", finding, remedy)
    return Check("secrets", _("Secrets"), "ok", _("The encryption keys open all of them."))


def _opens(sealed: str) -> bool:
    try:
        sealing.unseal(sealed)
    except InvalidToken:
        return False
    return True


def sandbox() -> Check:
    if (level := levels.active()) is not Level.NONE:
        return Check("sandbox", _("Sandbox"), "ok", "Landlock" if level is Level.LANDLOCK else "bubblewrap")
    finding = _("None. Uploaded code does not run until an admin allows it in Settings.")
    if options.current().allow_unsandboxed_code:
        finding = _("None. Uploaded code runs with all the rights of the server.")
    return Check(
        "sandbox", _("Sandbox"), "warning", finding, _("Install bubblewrap, or use Linux 6.2 or newer.")
    )


def _sign_in() -> Check:
    if invitations.needs_first_admin():
        remedy = _("Open the link that skillyard serve prints, or run skillyard invite NAME.")
        return Check("sign_in", _("Sign-in"), "warning", _("No admin can sign in to the console."), remedy)
    return Check("sign_in", _("Sign-in"), "ok", settings.OIDC.issuer if settings.OIDC else _("Passwords"))
