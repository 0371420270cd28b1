from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from console.management.base import OperatorCommand
from skills.access.models import Principal, Team
from skills.core.errors import NotFound, Refusal
from skills.importers import imports


class Command(OperatorCommand):
    help = "Import skills as drafts. Exits with 1 if any item failed; the others are imported all the same."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "paths", nargs="+", type=Path, metavar="PATH", help="a file, or a folder of files"
        )
        parser.add_argument("--prefix", default="", help="put PREFIX. before each name")
        parser.add_argument("--team", help="the team that owns the new skills")

    def act(self, actor: Principal, options: dict[str, Any]) -> None:
        if options["team"]:
            actor.team = Team.objects.filter(name__iexact=options["team"]).first()
            if actor.team is None:
                raise NotFound(f"There is no team named {options['team']}.")
        failures = sum(self._import(actor, path, options["prefix"]) for path in _files(options["paths"]))
        if failures:
            raise SystemExit(1)

    def _import(self, actor: Principal, path: Path, prefix: str) -> int:
        try:
            with path.open("rb") as file:
                data = file.read(imports.MAX_FILE_BYTES + 1)
            report = imports.import_file(actor, path.name, data, prefix=prefix, progress=self._progress)
        except (OSError, Refusal) as error:
            self.stderr.write(f"{path}: {error.strerror if isinstance(error, OSError) else error}")
            return 1
        for failure in report.failed:
            self.stderr.write(f"{failure['source']}: {failure['reason']}")
        counts = (
            f"{len(report.imported)} imported, {len(report.unchanged)} unchanged, {len(report.failed)} failed"
        )
        self.stdout.write(f"{path}: {counts}")
        return len(report.failed)

    def _progress(self, done: int, total: int) -> None:
        if self.stderr.isatty():
            self.stderr.write(f"{done} of {total}" if done < total else " " * 20, str, ending="\r")


def _files(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
        elif found := sorted(
            p for p in path.rglob("[!.]*") if p.suffix.lower() in (".json", ".jsonl", ".ndjson")
        ):
            yield from found
        else:
            raise NotFound(f"{path} holds no file that can be imported.")
