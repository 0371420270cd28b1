from typing import Any

from console.management.base import OperatorCommand
from console.operations import diagnosis
from console.runtime import database
from skills.access.models import Principal
from skills.routing.meaning import embedder


class Command(OperatorCommand):
    help = "Name what is wrong with this install, and the remedy. Exits with 1 if there is a problem."
    migrates = False

    def act(self, actor: Principal, options: dict[str, Any]) -> None:
        with database.migration_lock():
            found = list(diagnosis.checks())
        embedder.load()
        for check in (*found, diagnosis.model()):
            self.stdout.write(f"{check.state:<8} {check.label}: {check.finding}")
            if check.remedy:
                self.stdout.write(f"{'':<8} {check.remedy}")
        if any(check.state == "problem" for check in found):
            raise SystemExit(1)
