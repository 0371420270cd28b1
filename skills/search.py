"""Finding a skill, a call, a session or a principal from a few typed characters."""

import re
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import Q

from skills.access import policy
from skills.access.models import Principal
from skills.access.policy import Action
from skills.calls.lookup import calls_for
from skills.calls.models import Call
from skills.core import jsontext
from skills.registry.lookup import skills_for
from skills.registry.models import Skill

MOST = 30
_HAN = "\u3400-\u9fff"
_COLUMNS = (
    "name",
    "alias",
    "tags",
    "head__domain",
    "head__description",
    "head__when_to_use",
    "head__examples",
)


@dataclass(frozen=True)
class Results:
    skills: list[Skill] = field(default_factory=list)
    skill_count: int = 0
    calls: list[Call] = field(default_factory=list)
    sessions: list[str] = field(default_factory=list)
    principals: list[Principal] = field(default_factory=list)


def find(actor: Principal, text: str) -> Results:
    policy.require(actor, Action.READ)
    if not (text := jsontext.storable(text.strip(), 300)):
        return Results()
    ids, calls = _skill_ids(actor, text), calls_for(actor)
    by_id = skills_for(actor).in_bulk(ids[:MOST])
    # A range uses the index on sessions, which LIKE does not.
    near = calls.prefetch_related(None).filter(session__gte=text).order_by("session")
    sessions = near.values_list("session", flat=True).distinct()[:10]
    people = Principal.objects.filter(name__icontains=text)
    return Results(
        skills=[by_id[pk] for pk in ids[:MOST] if pk in by_id],
        skill_count=len(ids),
        calls=list(calls.filter(pk=call_id)) if (call_id := _uuid(text)) else [],
        sessions=[session for session in sessions if session.startswith(text)],
        principals=list(people[:MOST]) if policy.may(actor, Action.ADMINISTER) else [],
    )


def _uuid(text: str) -> UUID | None:
    try:
        return UUID(text)
    except ValueError:
        return None


def _skill_ids(actor: Principal, text: str) -> list[int]:
    """Best first. Every word must match. Chinese has no spaces, so any two characters in a row do."""
    text = text.lower()
    words = re.findall(rf"[^\s{_HAN}，。？！、]+", text)[:10]
    runs = re.findall(f"[{_HAN}]+", text)
    pairs = [run[at : at + 2] for run in runs for at in range(max(len(run) - 1, 1))][:20]
    if not words and not pairs:
        return []
    skills = skills_for(actor).filter(*(_holds_any([word]) for word in words), _holds_any(pairs))

    def rank(row: tuple) -> tuple:
        _pk, archived_at, name, *_rest = row
        name, everything = name.lower(), str(row[2:]).lower()
        hits = sum((term in everything) + (term in name) for term in (*words, *pairs))
        return name != text, bool(archived_at), -hits

    return [row[0] for row in sorted(skills.values_list("pk", "archived_at", *_COLUMNS), key=rank)]


def _holds_any(terms: list[str]) -> Q:
    return Q.create([(f"{column}__icontains", term) for column in _COLUMNS for term in terms], Q.OR)
