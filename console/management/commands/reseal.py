from typing import Any

from console.management.base import OperatorCommand
from skills.access.models import Principal
from skills.vault import secrets


class Command(OperatorCommand):
    help = "Encrypt all secrets with the first of SKILLYARD_ENCRYPTION_KEYS."

    def act(self, actor: Principal, options: dict[str, Any]) -> None:
        self.stdout.write(f"Secrets resealed: {secrets.reseal(actor)}")
