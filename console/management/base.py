from typing import Any

from django.core.management.base import BaseCommand

from console.runtime import database
from console.runtime.home import SetupError
from skills.access.models import Principal
from skills.core.errors import Refusal


class OperatorCommand(BaseCommand):
    """A command for whoever runs the host. It works on an empty data folder too."""

    migrates = True
    requires_system_checks = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def handle(self, *args: Any, **options: Any) -> None:
        if self.migrates:
            database.prepare()
        try:
            self.act(Principal.system("command line"), options)
        except Refusal as refusal:
            raise SetupError(str(refusal)) from None

    def act(self, actor: Principal, options: dict[str, Any]) -> None:
        raise NotImplementedError
