from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from console.management.base import OperatorCommand
from skills.access.models import Principal
from skills.core.errors import Conflict
from skills.importers import exports
from skills.registry import lookup


class Command(OperatorCommand):
    help = "Export the live version of each skill, or else its newest, without secrets."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "path",
            nargs="?",
            type=Path,
            default=Path("skillyard-export"),
            help="a new or empty folder, or a .zip",
        )
        parser.add_argument("--skill", action="append", help="only this one; may be repeated")

    def act(self, actor: Principal, options: dict[str, Any]) -> None:
        path: Path = options["path"]
        files = dict(
            exports.files_of(
                actor, options["skill"] and [lookup.get_skill(actor, name) for name in options["skill"]]
            )
        )
        try:
            if path.is_file() or any(path.glob("*")):
                raise Conflict(f"{path} is in use. Give a new name, so that nothing is overwritten.")
            written = {"": exports.zipped(files.items())} if path.suffix.lower() == ".zip" else files
            for name, data in written.items():
                (path / name).parent.mkdir(parents=True, exist_ok=True)
                (path / name).write_bytes(data)
        except OSError as error:
            raise Conflict(f"Cannot write {path}: {error.strerror}") from None
        self.stdout.write(f"{path}: {len({name.partition('/')[0] for name in files})} exported")
