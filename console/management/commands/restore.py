import zlib
from argparse import ArgumentParser
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from console.management.base import OperatorCommand
from console.operations import backups
from skills.access.models import Principal
from skills.audit import log as audit
from skills.core.errors import Conflict


class Command(OperatorCommand):
    help = "Load a backup into an empty install, on SQLite or PostgreSQL."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path)

    def act(self, actor: Principal, options: dict[str, Any]) -> None:
        path: Path = options["path"]
        try:
            with path.open("rb") as file:
                count = backups.restore(file)
        except OSError as error:
            raise Conflict(f"cannot read {path}: {error.strerror}.") from None
        except (BadZipFile, zlib.error, EOFError, LookupError, ValueError):
            raise Conflict(
                f"{path} is damaged, or is not a Skillyard backup. Nothing was restored."
            ) from None
        audit.record(actor, "install.restore", "install", after={"rows": count})
        self.stdout.write(f"{count} rows restored. Run skillyard doctor, then skillyard serve.")
