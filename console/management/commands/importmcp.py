from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from console.management import importing
from console.management.base import OperatorCommand
from skills.access.models import Principal
from skills.core.errors import Invalid
from skills.importers.servers import upkeep


class Command(OperatorCommand):
    help = "Import an MCP server's tools as drafts, and keep them in sync. Exits with 1 if any tool failed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.usage = "skillyard importmcp [options] URL | -- COMMAND..."
        parser.add_argument("words", nargs="+", metavar="URL | -- COMMAND", help="Streamable HTTP, or stdio")
        parser.add_argument("--prefix", default="", help="put PREFIX. before each name")
        parser.add_argument("--team", help="the team that owns the new skills")
        parser.add_argument("--tool", action="append", help="import only this tool; may be repeated")
        parser.add_argument("--secret", help="a stored secret, sent to the URL as a bearer token")
        pairs: dict[str, Any] = {"action": "append", "default": []}
        parser.add_argument("--env", metavar="NAME=VALUE", help="for the command", **pairs)
        parser.add_argument("--secret-env", metavar="NAME=SECRET", help="likewise, from a secret", **pairs)
        parser.add_argument("--list", action="store_true", help="print the tools, and import nothing")

    def act(self, actor: Principal, options: dict[str, Any]) -> None:
        actor.team = importing.team_named(options["team"])
        settings = _settings(options)
        if options["list"]:
            for tool in upkeep.preview(actor, settings):
                self.stdout.write(f"{tool.name}\t{tool.fields['effect']}")
            return
        server, report = upkeep.add(actor, settings, prefix=options["prefix"], only=options["tool"])
        importing.tell(self, server, report)
        if report.failed:
            raise SystemExit(1)


def _settings(options: dict[str, Any]) -> dict[str, Any]:
    first, *args = options["words"]
    env: dict[str, Any] = dict(map(_pair, options["env"]))
    env |= {name: {"secret": secret} for name, secret in map(_pair, options["secret_env"])}
    auth = {"type": "bearer", "secret": options["secret"]} if options["secret"] else None
    if "://" in first:
        return {"url": first, "auth": auth, "args": args, "env": env}
    # Workers do not run in this folder. Links are not followed: that would leave a virtual environment.
    command = str(Path(first).absolute()) if "/" in first else first
    return {"command": command, "auth": auth, "args": args, "env": env}


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise Invalid.at("env", f"Write {name}=VALUE.")
    return name, value
