"""Bringing a server's skills up to date. Changes become drafts, so what is approved stays in service."""

import logging
import threading
from copy import copy
from datetime import timedelta

from django.db import connection
from django.utils import timezone
from django.utils.translation import gettext as _

from skills.access.generation import governed_change
from skills.access.models import Principal
from skills.audit import log as audit
from skills.core import jsontext
from skills.core.errors import Conflict
from skills.executors.base import Failure
from skills.importers import imports
from skills.importers.items import Item
from skills.importers.servers import tools
from skills.importers.servers.models import Server, Vanished

logger = logging.getLogger(__name__)

INTERVAL = timedelta(minutes=15)
_KEPT_FAILURES = 200
_slots = threading.BoundedSemaphore(4)


def start_due() -> None:
    """Returns at once. Each server gets a thread of its own, so a dead one delays no other job."""
    due = Server.objects.filter(due_at__lte=timezone.now())
    for server in due.select_related("team").order_by("due_at"):
        if not _slots.acquire(blocking=False):
            break
        threading.Thread(target=_work, args=(server,), name="sync", daemon=True).start()


def _work(server: Server) -> None:
    try:
        now = timezone.now()
        if Server.objects.filter(pk=server.pk, due_at__lte=now).update(due_at=now + INTERVAL):
            run(Principal.system("sync"), server, changed_only=True)
    except Conflict:
        pass  # It is on the server's page.
    except Exception:
        logger.exception("The sync of server %s broke off", server.pk)
    finally:
        _slots.release()
        connection.close()


def run(actor: Principal, server: Server, *, changed_only: bool = False) -> imports.Report:
    """A server that cannot be listed has lost no tools: only the error is kept."""
    try:
        offered = tools.fetch(actor, server.executor)
    except Failure as failure:
        error = jsontext.storable(failure.message, 2000)
        Server.objects.filter(pk=server.pk).update(last_error=error)
        raise Conflict(error) from None
    if not Server.objects.filter(pk=server.pk).exists():
        raise Conflict(_("The server has been removed."))
    return take(actor, server, offered, changed_only=changed_only)


def take(
    actor: Principal, server: Server, offered: list[Item], *, changed_only: bool = False
) -> imports.Report:
    archived = set(server.skills.exclude(archived_at=None).values_list("name", flat=True))
    wanted = [
        item
        for item in offered
        if (server.tools is None or item.name in server.tools)
        and server.skill_name(item.name) not in archived
    ]
    digests = {item.name: jsontext.digest(item.fields) for item in wanted}
    todo = [i for i in wanted if not (changed_only and server.digests.get(i.name) == digests[i.name])]
    report = imports.import_items(_for_team_of(server, actor), server.address, [*todo], prefix=server.prefix)
    done = {*report.unchanged, *(version.skill.name for version in report.imported)}
    failed = {item.name for item in todo if server.skill_name(item.name) not in done}
    now = timezone.now()
    Server.objects.filter(pk=server.pk).update(
        digests={name: digest for name, digest in digests.items() if name not in failed},
        failed=report.failed[:_KEPT_FAILURES],
        last_error="",
        synced_at=now,
        due_at=now + INTERVAL,
    )
    _mark(actor, server, {server.skill_name(item.name) for item in offered})
    return report


def _for_team_of(server: Server, actor: Principal) -> Principal:
    """New skills go to the server's team, whoever syncs."""
    acting = copy(actor)
    acting.team = server.team
    return acting


def _mark(actor: Principal, server: Server, listed: set[str]) -> None:
    def wrongly_marked() -> list[tuple[int, str]]:
        rows = server.skills.values_list("pk", "name", "vanished")
        return [(pk, name) for pk, name, mark in rows if (name in listed) == (mark is not None)]

    # A governed change empties every process's caches, so a sync that finds nothing makes none.
    if not wrongly_marked():
        return
    with governed_change():
        for pk, name in wrongly_marked() if Server.objects.filter(pk=server.pk).exists() else ():
            if name in listed:
                Vanished.objects.filter(skill=pk).delete()
            else:
                Vanished.objects.create(skill_id=pk, server=server)
            audit.record(actor, "tool.return" if name in listed else "tool.vanish", name, skill_id=pk)
