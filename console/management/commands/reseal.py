from typing import Any

from analytics.notifications import channels
from console.management.base import OperatorCommand
from skills.access.generation import governed_change
from skills.access.models import Principal
from skills.vault import secrets


class Command(OperatorCommand):
    help = "Encrypt all secrets and notification URLs with the first of SKILLYARD_ENCRYPTION_KEYS."

    def act(self, actor: Principal, options: dict[str, Any]) -> None:
        with governed_change():
            counts = {"Secrets": secrets.reseal(actor), "Channels": channels.reseal(actor)}
        for what, count in counts.items():
            self.stdout.write(f"{what} resealed: {count}")
