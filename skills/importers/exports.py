"""Skills as folders that import again, and that other tools can use.

Each folder has the skill's files and a skillyard.json with the exact definition. Secrets appear by name only.
"""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from anyascii import anyascii
from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.models import Principal
from skills.core import jsontext
from skills.importers import agent_skills
from skills.importers.items import Item, Unreadable
from skills.packages import contents
from skills.packages.contents import Files
from skills.registry import definition
from skills.registry.models import Skill, Version

NAME = "skillyard.json"
FORMAT = 1
_MAX_COMPATIBILITY = 500


def files_of(actor: Principal, skills: Iterable[Skill] | None = None) -> Iterator[tuple[str, bytes]]:
    """The live version of each skill, or else its newest. By default, of all that are not archived."""
    policy.require(actor, policy.Action.READ)
    taken: set[str] = set()
    for skill in Skill.objects.filter(archived_at=None).select_related("head") if skills is None else skills:
        assert skill.head is not None
        slug = re.sub("[^a-z0-9]+", "-", anyascii(skill.name).lower())[:56].strip("-") or "skill"
        folder = slug = slug if not agent_skills.STRICT_NAME.fullmatch(skill.name) else skill.name
        while folder in taken:
            folder = f"{slug[:56].strip('-')}-{jsontext.digest(folder)[:6]}"
        taken.add(folder)
        yield from ((f"{folder}/{path}", data) for path, data in _folder(skill, skill.head, folder).items())


def zipped(files: Iterable[tuple[str, bytes]]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in files:
            archive.writestr(path, data)
    return packed.getvalue()


def _folder(skill: Skill, version: Version, folder: str) -> Files:
    files = dict(contents.of(version.executor))
    if version.executor["type"] == "instructions":
        files["SKILL.md"] = _skill_md(version, folder).encode()
    record = {"format": FORMAT, "name": skill.name, "version": version.label, "tags": skill.tags}
    record |= version.definition | {"files_digest": contents.digest(files)}
    return files | {NAME: (jsontext.pretty(record) + "\n").encode()}


def _skill_md(version: Version, name: str) -> str:
    front = version.executor.get("frontmatter", {})
    description = jsontext.storable(version.model_text.strip(), agent_skills.MAX_DESCRIPTION)
    own = {"name": name, "description": description}
    own |= {key: _flat(front[key]) for key in ("license", "compatibility", "allowed-tools") if front.get(key)}
    if "compatibility" in own:
        own["compatibility"] = jsontext.storable(own["compatibility"], _MAX_COMPATIBILITY)
    metadata = {key: value for key, value in front.items() if key not in agent_skills.SPECIFIED}
    metadata |= front["metadata"] if isinstance(front.get("metadata"), dict) else {}
    lines = [f"{key}: {_quoted(value)}" for key, value in own.items()]
    lines += ["metadata:"] * bool(metadata)
    lines += [f"  {_quoted(key)}: {_quoted(_flat(value))}" for key, value in metadata.items()]
    return "\n".join(["---", *lines, "---", "", version.executor["instructions"], ""])


def _flat(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return " ".join(value)
    return value if isinstance(value, str) else jsontext.dumps(value)


def _quoted(text: str) -> str:
    """A JSON string is a YAML string too. Some readers end the frontmatter at any three dashes."""
    escaped = (c if c.isprintable() else f"\\U{ord(c):08x}" for c in jsontext.dumps(text))
    return "".join(escaped).replace("---", "-\\u002d-")


def read(place: str, record_text: bytes, files: Files) -> Item | Unreadable | None:
    """None if the files beside the record have been edited since, and so must speak for themselves."""
    try:
        record = jsontext.loads(record_text)
    except ValueError as error:
        return Unreadable(place, f"{NAME}: {error}")
    if not isinstance(record, dict) or not all(
        isinstance(record.get(key), str) for key in ("name", "version")
    ):
        return Unreadable(place, f"{NAME}: " + _("It needs a name and a version, as texts."))
    if record.get("format", FORMAT) != FORMAT:
        return Unreadable(place, f"{NAME}: " + _("It comes from a newer Skillyard. Upgrade this one first."))
    if files and record.get("files_digest") != contents.digest(files):
        return None
    fields = {name: record[name] for name in definition.FIELDS if name in record}
    if isinstance(fields.get("executor"), dict) and fields["executor"].get("type") == "instructions":
        files = {path: data for path, data in files.items() if path != "SKILL.md"}
    tags = (
        [tag for tag in record["tags"] if isinstance(tag, str)]
        if isinstance(record.get("tags"), list)
        else []
    )
    return Item(place, record["name"], fields, tags, record["version"], package=files or None)
