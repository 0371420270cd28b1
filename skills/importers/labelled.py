"""Files for scoring the router: requests labelled with their skills, and a catalogue to score them on."""

from typing import Any

from django.utils.translation import gettext as _

from skills.core.errors import Invalid
from skills.importers import functions, records
from skills.importers.items import Unreadable
from skills.registry import definition
from skills.routing.evaluation import Labelled
from skills.routing.ranking.texts import Document


def read_requests(file_name: str, data: bytes) -> list[Labelled]:
    """One bad line refuses the file, since a score over the rest would pass for the whole."""
    found = []
    for record in records.read(data, lambda value: value if isinstance(value, list) else [value]):
        if isinstance(record, Unreadable):
            raise _fault(file_name, record.place, record.reason)
        place, entry = record
        fields: dict[str, Any] = {key.lower(): entry[key] for key in entry} if isinstance(entry, dict) else {}
        query, names = fields.get("query"), fields.get("skills", fields.get("skill"))
        names = [names] if isinstance(names, str) else names
        if not (isinstance(query, str) and query.strip() and isinstance(names, list)):
            raise _fault(file_name, place, _('Write {"query": "…", "skills": ["name"]}.'))
        split = str(fields.get("split") or "").strip().lower()
        found.append(Labelled(query, frozenset(str(name).strip() for name in names), split))
    return found


def read_catalogue(file_name: str, data: bytes) -> dict[str, Document]:
    found: dict[str, Document] = {}
    for item in functions.read(data):
        if isinstance(item, Unreadable):
            raise _fault(file_name, item.place, item.reason)
        whole = definition.defaults() | item.fields
        found.setdefault(item.name, Document.of(len(found) + 1, item.name, whole))
    return found


def _fault(file_name: str, place: str, reason: str) -> Invalid:
    return Invalid.at(f"{file_name}, {place}" if place else file_name, reason)
