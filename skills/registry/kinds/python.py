"""The settings of a skill that is uploaded code. All that the code may reach is here, and so is approved."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from django.utils.translation import gettext as _

from skills.core.schemas import Schema
from skills.packages import contents, entry


def _list_of(pattern: str) -> Schema:
    return {"type": "array", "maxItems": 32, "items": {"type": "string", "pattern": pattern}}


SPEC: Schema = {
    "required": ["package", "entry"],
    "properties": {
        "package": {"type": "string", "pattern": r"^[0-9a-f]{64}\Z"},
        "version": {"type": "string", "maxLength": 64},
        "entry": {"type": "string", "maxLength": 400},
        "require_network": {"type": "boolean"},
        "read_paths": _list_of(r"^[^\x00]{1,1000}\Z"),
        "secrets": _list_of(r"^\w[\w.-]{0,127}\Z"),
        "shared_stores": _list_of(r"^\w[\w.-]{0,63}\Z"),
    },
}


def faults(executor: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for number, path in enumerate(map(PurePosixPath, executor.get("read_paths", []))):
        if path.root != "/" or ".." in path.parts or len(path.parts) < 2:
            reason = _(
                "Give an absolute path below /, such as /var/log. A package can always read its own files."
            )
            yield f"read_paths[{number}]", reason
    if not contents.exists(executor["package"]):
        yield "package", _("No package has this digest. Import its folder or zip.")
        return
    try:
        if (found := entry.find(contents.load(executor["package"]), executor["entry"])) != executor["entry"]:
            yield "entry", _("Write it as %(entry)s.") % {"entry": found}
    except ValueError as error:
        yield "entry", str(error)
