from argparse import ArgumentParser
from typing import Any

from console.management.base import OperatorCommand
from skills.access import keys, principals
from skills.access.generation import governed_change
from skills.access.models import Principal, Role


class Command(OperatorCommand):
    help = "Print a new API key. The principal and the team are created if they are new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the person or agent")
        parser.add_argument(
            "--role",
            action="append",
            required=True,
            help=f"{', '.join(Role.values)}; added to the roles held already",
        )
        parser.add_argument("--team")

    def act(self, actor: Principal, options: dict[str, Any]) -> None:
        roles = [role.strip().lower() for given in options["role"] for role in given.split(",")]
        with governed_change():
            team = None
            if name := options["team"]:
                team = principals.find_team(name) or principals.create_team(actor, name)
            if principal := principals.find(options["name"]):
                principals.update_principal(
                    actor, principal, roles=[*principal.roles, *roles], team=team or principal.team
                )
            else:
                principal = principals.create_principal(actor, options["name"], roles, team)
            _key, token = keys.create_key(actor, principal)
        self.stdout.write(token)
