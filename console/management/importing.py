"""What the commands that import skills share."""

from django.core.management.base import BaseCommand

from skills.access import principals
from skills.access.models import Team
from skills.core.errors import NotFound
from skills.importers.imports import Report


def team_named(name: str | None) -> Team | None:
    team = principals.find_team(name) if name else None
    if name and team is None:
        raise NotFound(f"There is no team named {name}.")
    return team


def tell(command: BaseCommand, source: object, report: Report) -> None:
    for failure in report.failed:
        command.stderr.write(f"{failure['source']}: {failure['reason']}")
    for warning in report.warnings:
        command.stdout.write(f"{source}: {warning}")
    for version in report.imported:
        for warning in version.warnings:
            command.stdout.write(f"{version}: {warning}")
    counts = (f"{len(getattr(report, name))} {name}" for name in ("imported", "unchanged", "failed"))
    command.stdout.write(f"{source}: {', '.join(counts)}")
