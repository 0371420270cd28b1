"""Turning a file into drafts. Each item stands or falls alone."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import PurePath

from django.db import transaction
from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.models import Principal
from skills.core import jsontext
from skills.core.errors import Conflict, Invalid, Refusal
from skills.core.names import check_name
from skills.importers import agent_skills, documents, expansion, order, trees
from skills.importers.items import Item, PassedOver, Unreadable
from skills.packages import contents
from skills.registry import definition, drafts
from skills.registry.models import Skill, Version

MAX_FILE_BYTES = 32 * 1024 * 1024
MAX_ITEMS = 10_000


@dataclass
class Report:
    imported: list[Version] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    failed: list[dict[str, str]] = field(default_factory=list)
    # About the file as a whole. A draft has its own.
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Plan:
    """What importing an item would do: new, changed, unchanged or failed. Or a warning about the file."""

    name: str
    place: str
    outcome: str
    reason: str = ""
    description: str = ""
    warnings: list[str] = field(default_factory=list)


def import_file(
    actor: Principal,
    file_name: str,
    data: bytes,
    *,
    prefix: str = "",
    base_url: str = "",
    only: Collection[str] | None = None,
) -> Report:
    policy.require(actor, policy.Action.WRITE)
    return import_items(
        actor, file_name, chosen(read(file_name, data, base_url=base_url), only), prefix=prefix
    )


def preview(
    actor: Principal, file_name: str, data: bytes, *, prefix: str = "", base_url: str = ""
) -> Iterator[Plan]:
    policy.require(actor, policy.Action.WRITE)
    prefix, source = _source(file_name, prefix)
    seen: dict[str, Item] = {}
    for item in read(file_name, data, base_url=base_url):
        if isinstance(item, Unreadable):
            yield Plan("", item.place, "warning" if isinstance(item, PassedOver) else "failed", item.reason)
            continue
        try:
            _require_same(seen.get(item.name), item)
            skill, _origin, is_needed = _standing(_full_name(prefix, item), item, source)
            # A package is stored only by the import itself, and its settings cannot be checked without it.
            whole = definition.checked({**item.fields, "executor": None} if item.package else item.fields)
            if is_needed:
                before = skill and skill.head and skill.head.executor
                policy.require_executor(actor, whole["executor"], before=before)
        except Refusal as refusal:
            yield Plan(item.name, item.place, "failed", str(refusal))
        else:
            seen[item.name] = item
            outcome = "unchanged" if not is_needed else "changed" if skill else "new"
            yield Plan(item.name, item.place, outcome, "", item.fields["description"], item.warnings)


def chosen(items: list[Item | Unreadable], only: Collection[str] | None) -> list[Item | Unreadable]:
    """`only` holds names without the prefix, or places such as GET /pets."""
    # Why the whole file cannot be read says more than that it lacks the items.
    if only is None or all(isinstance(item, Unreadable) and not item.place for item in items):
        return items
    missing = [Unreadable(label[:128], _("The file has no such item.")) for label in lacking(items, only)]
    return [*picked(items, only), *missing]


def picked(items: list[Item | Unreadable], only: Collection[str]) -> list[Item | Unreadable]:
    return [item for item in items if item.place in only or (isinstance(item, Item) and item.name in only)]


def lacking(items: list[Item | Unreadable], only: Collection[str]) -> list[str]:
    found = {label for item in items for label in (item.place, getattr(item, "name", ""))}
    return [label for label in only if label not in found]


def read(file_name: str, data: bytes, *, base_url: str = "", folder: str = "") -> list[Item | Unreadable]:
    if len(data) > MAX_FILE_BYTES:
        raise Invalid.at(
            "file", _("A file may hold %(limit)d MiB at most.") % {"limit": MAX_FILE_BYTES >> 20}
        )
    found: Iterable[Item | Unreadable]
    path = PurePath(file_name)
    if data.startswith((b"PK\x03", b"PK\x05")) or path.suffix.lower() == ".zip":
        with expansion.shared():
            found = list(islice(trees.read_zip(data, path.stem, base_url), MAX_ITEMS + 1))
    elif path.suffix.lower() == ".md" or agent_skills.looks_like(data):
        found = [
            agent_skills.read("", {"SKILL.md": data}, folder if path.stem.lower() == "skill" else path.stem)
        ]
    else:
        found = documents.read(data, base_url=base_url)
    if len(items := list(islice(found, MAX_ITEMS + 1))) > MAX_ITEMS:
        raise Invalid.at(
            "file", _("A file may hold %(limit)d skills at most. Split it.") % {"limit": MAX_ITEMS}
        )
    return items or [Unreadable("", _("The file holds no skills."))]


def import_items(
    actor: Principal,
    file_name: str,
    items: list[Item | Unreadable],
    *,
    prefix: str = "",
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Report:
    policy.require(actor, policy.Action.WRITE)
    prefix, source = _source(file_name, prefix)
    file_name = jsontext.storable(file_name, 255)
    report = Report()
    seen: dict[str, Item] = {}
    for done, item in enumerate(order.children_first(items, lambda item: [item]), 1):
        where = f"{file_name}, {item.place}" if item.place else file_name
        if isinstance(item, PassedOver):
            report.warnings.append(item.reason)
            continue
        if isinstance(item, Unreadable):
            report.failed.append({"source": where, "reason": item.reason})
            continue
        name = _full_name(prefix, item)
        try:
            _require_same(earlier := seen.get(name), item)
            if version := _store(actor, name, item, source):
                report.imported.append(version)
            elif not earlier:
                report.unchanged.append(name)
            seen[name] = item
        except Refusal as refusal:
            report.failed.append({"source": f"{where} ({name[:128]})", "reason": str(refusal)})
        progress(done, len(items))
    return report


def _require_same(earlier: Item | None, item: Item) -> None:
    if earlier and earlier.fields != item.fields:
        raise Conflict(_("The file already declares this name, at %(place)s.") % {"place": earlier.place})


def _source(file_name: str, prefix: str) -> tuple[str, str]:
    if prefix := prefix.strip().rstrip("."):
        check_name(prefix, "prefix")
    file_name = jsontext.storable(file_name, 255)
    return prefix, f"{prefix}/{file_name}" if prefix else file_name


def _full_name(prefix: str, item: Item) -> str:
    return f"{prefix}.{item.name}" if prefix and item.name else item.name


@transaction.atomic
def _store(actor: Principal, name: str, item: Item, source: str) -> Version | None:
    skill, origin, is_needed = _standing(name, item, source)
    if not is_needed:
        return None
    if item.package:
        contents.save(item.package)
    if skill is None:
        return drafts.register(actor, name, item.fields, tags=item.tags, origin=origin)
    return drafts.new_version(actor, skill, item.fields, origin=origin)


def _standing(name: str, item: Item, source: str) -> tuple[Skill | None, drafts.Origin, bool]:
    """The skill that the item would update, and whether it needs a draft."""
    check_name(name)
    origin = drafts.Origin(item.label, item.warnings, source, jsontext.digest([item.label, item.fields]))
    skill = Skill.objects.filter(name=name).first()
    if skill is None:
        return None, origin, True
    if skill.source != source:
        reason = _(
            "A skill named %(name)s already exists, from another source. Import this file with a prefix."
        ) % {"name": name}
        if skill.source:
            hint = _("To update that skill instead, import it as %(source)s.")
            reason += " " + hint % {"source": skill.source}
        raise Conflict(reason)
    # Compared with what was last imported, so that edits made here since do not count as a change.
    digests = dict(skill.versions.values_list("label", "import_digest"))
    same_label = digests.get(item.label)
    if origin.import_digest in (next(filter(None, digests.values()), None), same_label):
        return skill, origin, False
    if same_label is not None:
        reason = _(
            "%(name)s already has a version %(version)s, with other content. "
            "Give this one a new version number, or discard that one if it is a draft."
        )
        raise Conflict(reason % {"name": name, "version": item.label})
    return skill, origin, True
