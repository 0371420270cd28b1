from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from console.management.base import OperatorCommand
from skills.access import principals
from skills.access.models import Principal
from skills.core.errors import Invalid, NotFound
from skills.importers.history import files, intake, moments


class Command(OperatorCommand):
    help = (
        "Import calls that ran elsewhere. Exits with 1 if any failed; the others are imported all the same."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="FILE", help="CSV, JSON Lines or JSON")
        parser.add_argument(
            "--as",
            required=True,
            metavar="NAME",
            help="the operator or agent that the calls and ids belong to",
        )
        parser.add_argument("--zone", default="UTC", help="the zone of times that name none (default: UTC)")
        parser.add_argument("--date-order", choices=moments.ORDERS, default="", help="how to read 01/02/2026")

    def act(self, actor: Principal, options: dict[str, Any]) -> None:
        if (importer := principals.find(name := options["as"])) is None:
            raise NotFound(f"Nobody is named {name}. `skillyard createkey {name} --role operator` adds them.")
        calendar = moments.Calendar.of(options["zone"], options["date_order"])
        if sum(self._import(importer, path, calendar) for path in options["paths"]):
            raise SystemExit(1)

    def _import(self, importer: Principal, path: Path, calendar: moments.Calendar) -> int:
        try:
            with path.open("rb") as file:
                report = intake.import_calls(importer, files.read(file, calendar, field=str(path)))
        except (OSError, Invalid) as error:
            self.stderr.write(
                f"{path}: {error.strerror or error}" if isinstance(error, OSError) else str(error)
            )
            return 1
        for fault in report.errors:
            self.stderr.write(f"{path}, {fault.place}: {fault.reason}")
        for warning in report.warnings:
            self.stdout.write(warning)
        if report.unregistered:
            self.stdout.write(f"Unregistered: {', '.join(report.unregistered)}")
        self.stdout.write(
            f"{path}: {report.imported} imported, {report.duplicates} duplicates, {report.failed} failed"
        )
        return report.failed
