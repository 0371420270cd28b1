"""Turning a file into drafts. Each item stands or falls alone."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice

from django.db import transaction
from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.models import Principal
from skills.core import jsontext
from skills.core.errors import Conflict, Invalid, Refusal
from skills.core.names import check_name
from skills.importers import functions, manifests, order, trees
from skills.importers.items import Item, Unreadable
from skills.packages import contents
from skills.registry import drafts
from skills.registry.models import Skill, Version

MAX_FILE_BYTES = 32 * 1024 * 1024
MAX_ITEMS = 10_000


@dataclass
class Report:
    imported: list[Version] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    failed: list[dict[str, str]] = field(default_factory=list)


def import_file(actor: Principal, file_name: str, data: bytes, *, prefix: str = "") -> Report:
    policy.require(actor, policy.Action.WRITE)
    return import_items(actor, file_name, read(file_name, data), prefix=prefix)


def read(file_name: str, data: bytes) -> list[Item | Unreadable]:
    if len(data) > MAX_FILE_BYTES:
        raise Invalid.at(
            "file", _("A file may hold %(limit)d MiB at most.") % {"limit": MAX_FILE_BYTES >> 20}
        )
    found: Iterable[Item | Unreadable]
    if data.startswith(b"PK") or file_name.lower().endswith(".zip"):
        found = trees.read_zip(data)
    elif file_name.lower().endswith((".yaml", ".yml")):
        found = [manifests.read("", {"skill.yaml": data})]
    else:
        found = functions.read(data)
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
    if prefix := prefix.strip().rstrip("."):
        check_name(prefix, "prefix")
    file_name = jsontext.storable(file_name, 255)
    source = f"{prefix}/{file_name}" if prefix else file_name
    report = Report()
    seen: dict[str, Item] = {}
    for done, item in enumerate(order.children_first(items, lambda item: [item]), 1):
        where = f"{file_name}, {item.place}" if item.place else file_name
        if isinstance(item, Unreadable):
            report.failed.append({"source": where, "reason": item.reason})
            continue
        name = f"{prefix}.{item.name}" if prefix and item.name else item.name
        try:
            if (earlier := seen.get(name)) and earlier.fields != item.fields:
                raise Conflict(
                    _("The file already declares this name, at %(place)s.") % {"place": earlier.place}
                )
            if version := _store(actor, name, item, source):
                report.imported.append(version)
            elif not earlier:
                report.unchanged.append(name)
            seen[name] = item
        except Refusal as refusal:
            report.failed.append({"source": f"{where} ({name[:128]})", "reason": str(refusal)})
        progress(done, len(items))
    return report


@transaction.atomic
def _store(actor: Principal, name: str, item: Item, source: str) -> Version | None:
    check_name(name)
    if item.package:
        contents.save(item.package)
    origin = drafts.Origin(item.label, item.warnings, source, jsontext.digest([item.label, item.fields]))
    skill = Skill.objects.filter(name=name).first()
    if skill is None:
        return drafts.register(actor, name, item.fields, tags=item.tags, origin=origin)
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
        return None
    if same_label is not None:
        reason = _(
            "%(name)s already has a version %(version)s, with other content. "
            "Give this one a new version number, or discard that one if it is a draft."
        )
        raise Conflict(reason % {"name": name, "version": item.label})
    return drafts.new_version(actor, skill, item.fields, origin=origin)
