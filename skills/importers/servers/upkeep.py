"""Adding, syncing and removing servers."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.generation import governed_change
from skills.access.models import Principal
from skills.audit import log as audit
from skills.core import jsontext
from skills.core.errors import Conflict, Forbidden, Invalid, NotFound
from skills.core.names import check_name
from skills.executors.base import Failure
from skills.importers.imports import Report
from skills.importers.items import Item
from skills.importers.servers import syncing, tools
from skills.importers.servers.models import Server
from skills.registry.kinds import executor_problems


def get(actor: Principal, pk: int) -> Server:
    policy.require(actor, policy.Action.READ)
    if server := Server.objects.select_related("team").filter(pk=pk).first():
        return server
    raise NotFound(_("There is no such server."))


def preview(actor: Principal, settings: Mapping[str, Any]) -> list[Item]:
    """What the server offers. `settings` are those of an `mcp` executor, without the tool."""
    return _offered(actor, _checked(actor, settings))


def add(
    actor: Principal, settings: Mapping[str, Any], *, prefix: str = "", only: Sequence[str] | None = None
) -> tuple[Server, Report]:
    """Store a server that answers, and import its tools: all of them, or `only` these.

    Adding it again with the same settings syncs it.
    """
    executor = _checked(actor, settings)
    if prefix := prefix.strip().rstrip("."):
        check_name(prefix, "prefix")
    server = Server(address=_address(executor), prefix=prefix, executor=executor, team=actor.team)
    server.tools, server.created_by_id = None if only is None else list(dict.fromkeys(only)), actor.pk
    twin = Server.objects.filter(address=server.address, prefix=prefix).first()
    if twin and (twin.executor, twin.tools) == (executor, server.tools):
        return twin, sync(actor, twin)
    _require_free(actor, server)
    offered = _offered(actor, executor)
    if unknown := sorted(set(only or ()) - {item.name for item in offered}):
        reason = _("The server has no tool named %(name)s.") % {"name": unknown[0][:128]}
        raise Invalid.at("tools", reason)
    with governed_change():
        _require_free(actor, server)
        server.due_at = timezone.now() + syncing.INTERVAL
        server.save()
        audit.record(actor, "server.add", server, after=_facts(server))
    report = syncing.take(actor, server, offered)
    server.refresh_from_db()
    return server, report


def sync(actor: Principal, server: Server) -> Report:
    policy.require_server(actor, server)
    audit.record(actor, "server.sync", server)
    report = syncing.run(actor, server)
    server.refresh_from_db()
    return report


def remove(actor: Principal, server: Server) -> None:
    """Its skills stay, and go on working. Adding it again takes them up."""
    policy.require_server(actor, server)
    with governed_change():
        server = get(actor, server.pk)
        audit.record(actor, "server.remove", server, before=_facts(server))
        server.delete()


def _checked(actor: Principal, settings: Mapping[str, Any]) -> dict[str, Any]:
    executor = {"type": "mcp"} | {name: value for name, value in settings.items() if value}
    policy.require_listing(actor, executor)
    if problems := executor_problems(executor):
        raise Invalid(
            [{**problem, "field": problem["field"].removeprefix("executor.")} for problem in problems]
        )
    return executor


def _offered(actor: Principal, executor: dict[str, Any]) -> list[Item]:
    try:
        return tools.fetch(actor, executor)
    except Failure as failure:
        raise Invalid.at("url" if "url" in executor else "command", failure.message) from None


def _address(executor: dict[str, Any]) -> str:
    address = executor.get("url") or "stdio:" + shlex.join([executor["command"], *executor.get("args", ())])
    # Two long addresses that start alike must stay two sources.
    return address if len(address) <= 255 else f"{address[:230]}…{jsontext.digest(address)[:16]}"


def _require_free(actor: Principal, server: Server) -> None:
    if Server.objects.filter(address=server.address, prefix=server.prefix).exists():
        raise Conflict(
            _("This server has been added with other settings. Remove it first, or use another prefix.")
        )
    # The periodic sync writes to all skills of the source.
    if not all(policy.may_edit(actor, skill) for skill in server.skills):
        raise Forbidden(_("Another team has skills from this server. Add it under another prefix."))


def _facts(server: Server) -> dict[str, Any]:
    return {"executor": server.executor, "tools": server.tools, "team": str(server.team or "")}
