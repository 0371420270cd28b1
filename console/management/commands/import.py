from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from console.management import importing
from console.management.base import OperatorCommand
from skills.access.models import Principal
from skills.core.errors import NotFound, Refusal
from skills.importers import agent_skills, imports, order, trees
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
        parser.add_argument("--base-url", default="", help="for OpenAPI: the address of the service")
        parser.add_argument("--only", action="append", metavar="NAME", help="only this item; may be repeated")
        parser.add_argument("--team", help="the team that owns the new skills")

    def act(self, actor: Principal, options: dict[str, Any]) -> None:
        actor.team = importing.team_named(options["team"])
        failures = 0
        found: dict[Path, list[Item | Unreadable]] = {}
        for path in _sources(options["paths"], self.stdout.write):
            try:
                found[path] = _read(path, options["base_url"])
            except (OSError, Refusal) as error:
                self.stderr.write(f"{path}: {error.strerror if isinstance(error, OSError) else error}")
                failures += 1
        if only := options["only"]:
            found = {path: kept for path, items in found.items() if (kept := imports.picked(items, only))}
            for label in imports.lacking([item for items in found.values() for item in items], only):
                self.stderr.write(f"{label}: No file has such an item.")
                failures += 1
        _refuse_namesakes(found)
        for path in order.children_first(list(found), found.__getitem__):
            failures += self._import(actor, path, found[path], options["prefix"])
        if failures:
            raise SystemExit(1)

    def _import(self, actor: Principal, path: Path, items: list[Item | Unreadable], prefix: str) -> int:
        report = imports.import_items(actor, _name(path), items, prefix=prefix, progress=self._progress)
        importing.tell(self, path, report)
        return len(report.failed)

    def _progress(self, done: int, total: int) -> None:
        if self.stderr.isatty():
            self.stderr.write(f"{done} of {total}" if done < total else " " * 20, str, ending="\r")
        elif done % 200 == 0:
            self.stdout.write(f"{done} of {total}")


def _name(path: Path) -> str:
    return path.resolve().name if path.is_dir() else path.name


def _refuse_namesakes(found: dict[Path, list[Item | Unreadable]]) -> None:
    """Files of one name count as one source, so a later one would take over the skills of an earlier one."""
    first: dict[tuple[str, str], tuple[Path, Item]] = {}
    for path, items in found.items():
        source = _name(path)
        for number, item in enumerate(items):
            if isinstance(item, Item):
                holder, held = first.setdefault((source, item.name), (path, item))
                if holder != path and held.fields != item.fields:
                    reason = f"{holder} also declares {item.name[:128]}. Import {path} with a prefix."
                    items[number] = Unreadable(item.place, reason)


def _read(path: Path, base_url: str) -> list[Item | Unreadable]:
    if path.is_dir():
        return [trees.read_package(path)]
    with path.open("rb") as file:
        data = file.read(imports.MAX_FILE_BYTES + 1)
    return imports.read(path.name, data, base_url=base_url, folder=path.resolve().parent.name)


def _sources(paths: list[Path], warn: Callable[[str], None]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            # A SKILL.md often lies among files that are not its own.
            is_manifest = path.name.lower() in set(trees.MARKERS) - {agent_skills.NAME} and path.is_file()
            yield path.parent if is_manifest else path
            continue
        files = list(_below(path))
        markers = [file for file in files if file.name.lower() in trees.MARKERS]
        found = [
            file
            for file in sorted(set(files) - set(markers))
            if file.suffix.lower() == ".zip" or trees.is_document(file.relative_to(path))
        ]
        if found and trees.holds_agent_skills(markers):
            warn(f"{path}: {trees.passed_over([file.relative_to(path) for file in found]).reason}")
            found = []
        if not found and not markers:
            raise NotFound(f"{path} holds no file that can be imported.")
        yield from sorted({*found, *(marker.parent for marker in markers)})


def _below(folder: Path) -> Iterator[Path]:
    """Files outside packages, and the markers of packages."""
    children = sorted(child for child in folder.glob("*") if not trees.is_clutter(child.name))
    if markers := [child for child in children if child.name.lower() in trees.MARKERS]:
        yield from markers
        return
    for child in children:
        if child.is_dir() and not child.is_symlink():
            yield from _below(child)
        elif child.is_file():
            yield child
