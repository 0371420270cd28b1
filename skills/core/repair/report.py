"""Telling the caller what was repaired. No note repeats a value: it may be secret."""

from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from skills.core.schemas import Path, place

MAX_LISTED = 100
_NOTES = {
    "syntax": gettext_lazy("Mended the JSON syntax."),
    "truncated": gettext_lazy("The JSON was cut off and has been closed, so something may be missing."),
    "default": gettext_lazy("Used the schema's default."),
    "empty": gettext_lazy("Left out, because it is optional and was empty."),
    "type": gettext_lazy("Read the string as %(detail)s."),
    "name": gettext_lazy("Renamed from %(detail)s."),
    "enum": gettext_lazy("Spelled as in the list of allowed values."),
    "synonym": gettext_lazy("Replaced a synonym with the allowed value."),
    "date": gettext_lazy("Rewritten in ISO 8601."),
}


class Change(NamedTuple):
    path: Path
    kind: str
    detail: str = ""


def report(changes: list[Change], subject: str) -> list[dict[str, str]]:
    listed = [
        {"field": place(path) or subject, "kind": kind, "note": _NOTES[kind] % {"detail": detail}}
        for path, kind, detail in changes[:MAX_LISTED]
    ]
    if (rest := len(changes) - MAX_LISTED) > 0:
        note = _("Further repairs that are not listed: %(count)d.") % {"count": rest}
        listed.append({"field": subject, "kind": "more", "note": note})
    return listed
