import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils import timezone

from console.management.base import OperatorCommand
from console.operations import backups
from skills.access.models import Principal
from skills.audit import log as audit
from skills.core.errors import Conflict


class Command(OperatorCommand):
    help = "Write the whole install to one file. It is consistent, even while the server runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "path", nargs="?", type=Path, default=Path(), help="a file, or a folder for a dated one"
        )
        parser.add_argument(
            "--without-keys", action="store_true", help="leave out the keys that open the secrets"
        )

    def act(self, actor: Principal, options: dict[str, Any]) -> None:
        path: Path = options["path"]
        if path.is_dir():
            path /= f"skillyard-{timezone.now():%Y%m%d-%H%M%S}.zip"
        audit.record(actor, "install.backup", "install", after={"with_keys": not options["without_keys"]})
        # Under another name until it is whole, so that a failure leaves an earlier backup as it was.
        draft = path.with_name(f"{path.name}.part")
        try:
            with draft.open("wb") as file:
                count = backups.write(file, with_keys=not options["without_keys"])
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        except OSError as error:
            raise Conflict(f"cannot write {path}: {error.strerror}.") from None
        finally:
            draft.unlink(missing_ok=True)
        self.stdout.write(f"{path}: {count} rows")
