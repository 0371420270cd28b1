from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from console.management.base import OperatorCommand
from skills.access import invitations, principals
from skills.access.models import Principal
from skills.core.errors import NotFound


class Command(OperatorCommand):
    help = "Print a one-time link with which a person sets a password, such as a locked-out admin."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument(
            "--url", default=settings.PUBLIC_URL or "http://127.0.0.1:8000", help="default: %(default)s"
        )

    def act(self, actor: Principal, options: dict[str, Any]) -> None:
        if not (person := principals.find(options["name"])):
            raise NotFound(f"Nobody is named {options['name']}. `skillyard createkey` creates a person.")
        self.stdout.write(f"{options['url'].rstrip('/')}/invitation/{invitations.invite(actor, person)}")
