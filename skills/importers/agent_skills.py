"""An Agent Skill's SKILL.md, read leniently: real ones break the specification in many small ways."""

import re
from collections.abc import Iterator
from typing import Any

import charset_normalizer
from django.utils.translation import gettext as _

from skills.core.names import MAX_NAME
from skills.importers import yamltext
from skills.importers.items import Item, Unreadable
from skills.packages import contents
from skills.packages.contents import Files
from skills.registry.definition import MAX_BYTES, Policy

NAME = "skill.md"
STRICT_NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(-[a-z0-9]+)*")
MAX_DESCRIPTION = 1024
MAX_FRONTMATTER = 64 * 1024
SPECIFIED = ("name", "description", "license", "compatibility", "allowed-tools", "metadata")
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
_TEXTS = ("name", "description", "version", "license", "compatibility")
_FRONTMATTER = re.compile(r"\s*+---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_ENTRY = re.compile(r"^([\w-]+)[ \t]*[:：](.*(?:\n(?![\w-]+[ \t]*[:：]|#).*)*)", re.MULTILINE)
_FILE = {
    "type": "string",
    "description": "Leave this out for the instructions. Or the path of a file that they list.",
}


def looks_like(data: bytes) -> bool:
    """Frontmatter with a text after it. A YAML file may start with the same dashes."""
    found = _FRONTMATTER.match(text := _decoded(data[:MAX_BYTES]))
    return bool(found and text[found.end() :].strip() and re.search("^description:", found[1], re.MULTILINE))


def read(place: str, files: Files, folder: str = "") -> Item | Unreadable:
    """`folder` names a skill that does not name itself."""
    path = next(path for path in files if path.lower() == NAME)
    if len(files[path]) > MAX_BYTES:
        reason = _("The file may hold %(limit)d KiB at most.") % {"limit": MAX_BYTES >> 10}
        return Unreadable(place, f"{path}: {reason}")
    text = _decoded(files[path])
    if not (found := _FRONTMATTER.match(text)):
        reason = _("It has no frontmatter. Start it with a name and a description between two lines of ---.")
        return Unreadable(place, f"{path}: {reason}")
    if len(found[1]) > MAX_FRONTMATTER:
        reason = _("Its frontmatter may hold %(limit)d characters at most.") % {"limit": MAX_FRONTMATTER}
        return Unreadable(place, f"{path}: {reason}")
    warnings: list[str] = []
    front, body = _frontmatter(found[1], warnings), text[found.end() :].strip()
    if not (description := front.get("description", "").strip()):
        return Unreadable(place, f"{path}: " + _("Its frontmatter has no description."))
    heading = re.search("^# +(.+)", body, re.MULTILINE)
    declared = front.get("name", "").strip() or folder or (heading[1].strip() if heading else "")
    name = "-".join(part.strip() for part in declared.split("/"))[:MAX_NAME]
    bundled = {other: data for other, data in files.items() if other != path}
    warnings += _remarks(front, declared, name, folder, bundled)
    executor: dict[str, Any] = {"type": "instructions", "instructions": body}
    rest = {
        key: value for key, value in front.items() if key != "description" and (key, value) != ("name", name)
    }
    executor |= {"frontmatter": rest} if rest else {}
    executor |= {"package": contents.digest(bundled)} if bundled else {}
    fields = {
        "description": description,
        "effect": "read",
        "parameters": {"type": "object", "properties": {"file": _FILE} if bundled else {}},
        "executor": executor,
    }
    # Half of a set of instructions is of no use, so the budget grows to hold them and the list of files.
    if (size := 3 * len(body.encode()) + 1024 * len(bundled)) > Policy.max_result_bytes:
        fields["policy"] = {"max_result_bytes": size}
    return Item(
        place, name, fields, warnings=[f"{path}: {text}" for text in warnings], package=bundled or None
    )


def _decoded(data: bytes) -> str:
    match = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=10).best()
    return re.sub(r"\r\n?", "\n", str(match or "")).removeprefix("\ufeff")


def _frontmatter(text: str, warnings: list[str]) -> dict[str, Any]:
    if (whole := _parsed(text)) is not None:
        return whole
    front: dict[str, Any] = {}
    for entry in _ENTRY.finditer(text):
        if (own := _parsed(entry[0])) is None:
            own = {entry[1]: " ".join(line.strip() for line in entry[2].split("\n")).strip()}
            warning = _("The value of %(key)s is not valid YAML, and was taken as it stands.")
            warnings.append(warning % {"key": entry[1][:64]})
        front |= own
    return front


def _parsed(text: str) -> dict[str, Any] | None:
    try:
        document = yamltext.loads(text.encode(), texts=_TEXTS)
    except ValueError:
        return None
    if not isinstance(document, dict):
        return None
    given = {
        key.lower() if key.lower() in SPECIFIED else key: value
        for key, value in document.items()
        if value is not None
    }
    return given if all(isinstance(given.get(key, ""), str) for key in ("name", "description")) else None


def _remarks(front: dict[str, Any], declared: str, name: str, folder: str, bundled: Files) -> Iterator[str]:
    words = {"declared": declared[:MAX_NAME], "name": name, "folder": folder, "limit": MAX_DESCRIPTION}
    if not front.get("name"):
        yield _("It declares no name, so it is named %(name)s.") % words
    elif name != declared:
        yield (_("The name “%(declared)s” cannot stand in an address, so it is named %(name)s.") % words)
    elif not STRICT_NAME.fullmatch(name):
        yield _("The specification allows only lowercase letters, digits and hyphens in a name.")
    elif folder and folder != name:
        yield _("Its name differs from that of its folder, %(folder)s.") % words
    if len(front["description"]) > MAX_DESCRIPTION:
        yield _("The description is over %(limit)d characters, which some clients refuse.") % words
    if extra := [key[:64] for key in front if key not in SPECIFIED][:20]:
        yield _("These keys are outside the specification, and have no effect: %(keys)s.") % {
            "keys": ", ".join(extra)
        }
    if any(path.lower().endswith(f"/{NAME}") for path in bundled):
        yield _("Its folder holds other SKILL.md files, which became bundled files and not skills.")
