from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from console.management.base import OperatorCommand
from skills.access.models import Principal, Team
from skills.core.errors import NotFound, Refusal
from skills.importers import imports, manifests, order, trees
from skills.importers.items import Item, Unreadable


class Command(OperatorCommand):
    help = "Import skills as drafts. Exits with 1 if any item failed; the others are imported all the same."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "paths",
            nargs="+",
            type=Path,
            metavar="PATH",
            help="a file, a zip, a package, or a folder of these",
        )
        parser.add_argument("--prefix", default="", help="put PREFIX. before each name")
        parser.add_argument("--team", help="the team that owns the new skills")

    def act(self, actor: Principal, options: dict[str, Any]) -> None:
        if options["team"]:
            actor.team = Team.objects.filter(name__iexact=options["team"]).first()
            if actor.team is None:
                raise NotFound(f"There is no team named {options['team']}.")
        failures = 0
        found: dict[Path, list[Item | Unreadable]] = {}
        for path in _sources(options["paths"]):
            try:
                found[path] = _read(path)
            except (OSError, Refusal) as error:
                self.stderr.write(f"{path}: {error.strerror if isinstance(error, OSError) else error}")
                failures += 1
        for path in order.children_first(list(found), found.__getitem__):
            failures += self._import(actor, path, found[path], options["prefix"])
        if failures:
            raise SystemExit(1)

    def _import(self, actor: Principal, path: Path, items: list[Item | Unreadable], prefix: str) -> int:
        name = path.resolve().name if path.is_dir() else path.name
        report = imports.import_items(actor, name, items, prefix=prefix, progress=self._progress)
        for failure in report.failed:
            self.stderr.write(f"{failure['source']}: {failure['reason']}")
        for version in report.imported:
            for warning in version.warnings:
                self.stdout.write(f"{version}: {warning}")
        counts = (
            f"{len(report.imported)} imported, {len(report.unchanged)} unchanged, {len(report.failed)} failed"
        )
        self.stdout.write(f"{path}: {counts}")
        return len(report.failed)

    def _progress(self, done: int, total: int) -> None:
        if self.stderr.isatty():
            self.stderr.write(f"{done} of {total}" if done < total else " " * 20, str, ending="\r")


def _read(path: Path) -> list[Item | Unreadable]:
    if path.is_dir():
        return [trees.read_package(path)]
    with path.open("rb") as file:
        return imports.read(path.name, file.read(imports.MAX_FILE_BYTES + 1))


def _sources(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path.parent if path.name.lower() in manifests.NAMES and path.is_file() else path
        elif found := list(_below(path)):
            yield from found
        else:
            raise NotFound(f"{path} holds no file that can be imported.")


def _below(folder: Path) -> Iterator[Path]:
    """A package is one source, whatever files it holds."""
    children = sorted(child for child in folder.glob("[!.]*") if not trees.is_clutter(child.name))
    if any(child.name.lower() in manifests.NAMES for child in children):
        yield folder
        return
    for child in children:
        if child.is_dir() and not child.is_symlink():
            yield from _below(child)
        elif child.is_file() and child.suffix.lower() in (*trees.DECLARATIONS, ".zip"):
            yield child
