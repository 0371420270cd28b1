"""Zips and folders: finding the packages in them, and reading those within limits."""

import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath, PurePosixPath

from django.utils.translation import gettext as _

from skills.core import jsontext
from skills.importers import agent_skills, documents, exports, manifests
from skills.importers.items import Item, PassedOver, Unreadable

MAX_ENTRIES = 20_000
MAX_PATH_DEPTH = 64
MAX_UNPACKED_BYTES = 128 * 1024 * 1024
MAX_PACKAGE_FILES = 1000
MAX_PACKAGE_BYTES = 16 * 1024 * 1024
DOCUMENTS = (".json", ".jsonl", ".ndjson", ".yaml", ".yml")
# A folder with one of these is a package.
MARKERS = (*manifests.NAMES, agent_skills.NAME, exports.NAME)
# Bytecode must go: Python would run it in place of the source that the reviewer read.
_CLUTTER = ("__MACOSX", ".DS_Store", "Thumbs.db", "__pycache__", ".git", ".venv", "node_modules")
_MOST_NAMED = 5
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)


@dataclass(frozen=True)
class Member:
    path: PurePosixPath
    size: int
    is_plain_file: bool
    read: Callable[[], bytes]


def is_clutter(name: str) -> bool:
    return name in _CLUTTER or name.startswith("._")


def read_zip(data: bytes, name: str = "", base_url: str = "") -> Iterator[Item | Unreadable]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as zipped:
            yield from _items(_members(zipped), name, base_url)
    except _Refused as refusal:
        yield Unreadable("", str(refusal))
    except _DAMAGE:
        yield Unreadable("", _("The zip is damaged or incomplete."))


def read_package(folder: Path) -> Item | Unreadable:
    return _package("", _walk(folder, PurePosixPath()), folder.resolve().name)


class _Refused(Exception):
    pass


def _members(zipped: zipfile.ZipFile) -> list[Member]:
    entries = zipped.infolist()
    if len(entries) > MAX_ENTRIES or sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
        limits = {"entries": MAX_ENTRIES, "size": MAX_UNPACKED_BYTES >> 20}
        raise _Refused(_("A zip may hold %(entries)d entries, and %(size)d MiB when unpacked.") % limits)
    members = []
    for entry in entries:
        name = _name(entry)
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:/", name):
            raise _Refused(_("The path %(path)s leads out of the zip.") % {"path": repr(name[:200])})
        if name.endswith("/") or not path.parts or any(map(is_clutter, path.parts)):
            continue
        if len(path.parent.parts) > MAX_PATH_DEPTH:
            raise _Refused(_("A zip may nest folders %(limit)d deep at most.") % {"limit": MAX_PATH_DEPTH})
        # Only these two methods can be unpacked a bounded amount at a time.
        if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _Refused(_("Make the zip without a password, and with the usual compression (Deflate)."))
        is_plain = stat.S_IFMT(entry.external_attr >> 16) in (0, stat.S_IFREG)
        members.append(Member(path, entry.file_size, is_plain, partial(_unpack, zipped, entry)))
    return members


def _name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & 0x800:
        # Finder writes UTF-8 without the flag that says so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _unpack(zipped: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with zipped.open(entry) as file:
        return file.read(entry.file_size)


def _walk(folder: Path, inside: PurePosixPath) -> Iterator[Member]:
    for child in sorted(os.scandir(folder), key=lambda child: child.name):
        if is_clutter(child.name):
            continue
        if child.is_dir(follow_symlinks=False):
            yield from _walk(Path(child), inside / child.name)
        else:
            size, is_plain = child.stat(follow_symlinks=False).st_size, child.is_file(follow_symlinks=False)
            yield Member(inside / child.name, size, is_plain, Path(child).read_bytes)


def _items(members: list[Member], name: str, base_url: str) -> Iterator[Item | Unreadable]:
    markers = {member.path for member in members if member.path.name.lower() in MARKERS}
    roots = {path.parent for path in markers}
    packages: dict[PurePosixPath, list[Member]] = {}
    loose = []
    for member in members:
        # The outermost marker counts. One further in is that package's data.
        if root := next((folder for folder in reversed(member.path.parents) if folder in roots), None):
            packages.setdefault(root, []).append(replace(member, path=member.path.relative_to(root)))
        elif member.is_plain_file and is_document(member.path):
            loose.append(member)
    if not packages and not loose:
        yield Unreadable("", _("The zip holds no SKILL.md, no skill.yaml, and no JSON or YAML file."))
    for root in sorted(packages):
        yield _package("/".join(root.parts), packages[root], root.name or name)
    if loose and holds_agent_skills(markers):
        yield passed_over([member.path for member in loose])
        return
    for member in loose:
        for item in documents.read(member.read(), base_url=base_url):
            yield replace(item, place=", ".join(filter(None, (str(member.path), item.place))))


def is_document(path: PurePath) -> bool:
    return path.suffix.lower() in DOCUMENTS and not any(part.startswith(".") for part in path.parts)


def holds_agent_skills(markers: Iterable[PurePath]) -> bool:
    """Such a repository has JSON and YAML files beside its skills, and few of them declare any."""
    return any(marker.name.lower() == agent_skills.NAME for marker in markers)


def passed_over(paths: Sequence[PurePath]) -> PassedOver:
    names = [jsontext.storable(str(path), 200) for path in paths[:_MOST_NAMED]]
    if more := len(paths) - len(names):
        names.append(_("and %(count)d more") % {"count": more})
    reason = _("Files beside Agent Skills were not read: %(names)s. Import those that declare skills apart.")
    return PassedOver("", reason % {"names": ", ".join(names)})


def _package(place: str, members: Iterable[Member], folder: str) -> Item | Unreadable:
    files: dict[str, bytes] = {}
    folders: set[str] = set()
    size = 0
    for member in members:
        path, above = str(member.path), set(map(str, member.path.parents))
        size += member.size
        if size > MAX_PACKAGE_BYTES or len(files) >= MAX_PACKAGE_FILES:
            limits = {"files": MAX_PACKAGE_FILES, "size": MAX_PACKAGE_BYTES >> 20}
            return Unreadable(
                place, _("A package may hold %(files)d files and %(size)d MiB at most.") % limits
            )
        named = {"path": repr(path[:200])}
        if not member.is_plain_file:
            return Unreadable(place, _("%(path)s is a link or a special file. Put a copy there.") % named)
        if not path.isprintable() or len(path.encode()) > 240:
            return Unreadable(place, _("Give %(path)s a shorter name, of printable characters.") % named)
        if path in files or path in folders or not above.isdisjoint(files):
            return Unreadable(place, _("The package holds %(path)s twice.") % named)
        files[path] = member.read()
        folders |= above
    return _read(place, files, folder)


def _read(place: str, files: dict[str, bytes], folder: str) -> Item | Unreadable:
    record = next((files.pop(path) for path in list(files) if path.lower() == exports.NAME), None)
    if record is not None and (exported := exports.read(place, record, files)):
        return exported
    names = {path.lower() for path in files}
    if names.intersection(manifests.NAMES):
        item = manifests.read(place, files)
    elif agent_skills.NAME in names:
        item = agent_skills.read(place, files, folder)
    else:
        return Unreadable(place, _("The folder has no SKILL.md and no skill.yaml for its files."))
    if record is None or isinstance(item, Unreadable):
        return item
    warning = _("The files were edited after the export, so skillyard.json was ignored.")
    return replace(item, warnings=[warning, *item.warnings])
