"""Scoring the router on requests whose right skills are known."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from django.utils.translation import gettext as _

from skills.core.errors import Invalid
from skills.routing import learning, plausibility
from skills.routing.meaning import vectors
from skills.routing.ranking.index import Index, texts_of
from skills.routing.ranking.texts import Document, Lesson, Request

DEPTHS = (1, 3, 5, 10)


@dataclass(frozen=True)
class Labelled:
    query: str
    # Empty for a request that no skill should match.
    skills: frozenset[str]
    split: str = ""


@dataclass(frozen=True)
class Outcome:
    request: Labelled
    ranked: list[str]
    matched: bool

    def recall(self, depth: int) -> float:
        return len(self.request.skills.intersection(self.ranked[:depth])) / len(self.request.skills)


def lessons_from(
    requests: Sequence[Labelled], catalogue: Mapping[str, Document], per_skill: int
) -> dict[int, list[Lesson]]:
    """As if the first few requests of each skill had been confirmed."""
    taught: dict[int, list[Lesson]] = {}
    for request in requests:
        for name in request.skills & catalogue.keys():
            own = taught.setdefault(catalogue[name].skill_id, [])
            if len(own) < min(per_skill, learning.MOST_PER_SKILL):
                own.append(Lesson(request.query))
    return taught


def run(
    catalogue: Mapping[str, Document], learned: Mapping[int, Sequence[Lesson]], requests: Sequence[Labelled]
) -> list[Outcome]:
    if unknown := sorted({name for request in requests for name in request.skills} - catalogue.keys()):
        reason = _("%(count)d labels name no skill of the catalogue, such as %(names)s.")
        raise Invalid.at("skills", reason % {"count": len(unknown), "names": ", ".join(unknown[:5])})
    documents = list(catalogue.values())
    index = Index(documents, learned, vectors.of(texts_of(documents, learned), budget=vectors.ALL))
    found = vectors.of((request.query for request in requests), budget=vectors.ALL, requests=True)
    names = {document.skill_id: name for name, document in catalogue.items()}
    outcomes = []
    for labelled in requests:
        request = Request.of(labelled.query, found.get(labelled.query))
        hits = index.rank(request, max(DEPTHS))
        ranked = [names[hit.document.skill_id] for hit in hits]
        outcomes.append(
            Outcome(labelled, ranked, plausibility.is_match(index, request, hits, len(documents)))
        )
    return outcomes


def summary(outcomes: Sequence[Outcome]) -> dict:
    answerable = [outcome for outcome in outcomes if outcome.request.skills]
    figures: dict = {"requests": len(outcomes)}
    if answerable:
        figures |= {f"recall@{n}": round(fmean(o.recall(n) for o in answerable), 4) for n in DEPTHS}
        figures["matched"] = round(fmean(outcome.matched for outcome in answerable), 4)
    if strays := [outcome for outcome in outcomes if not outcome.request.skills]:
        figures["matched_without_a_skill"] = round(fmean(outcome.matched for outcome in strays), 4)
    wrong = (o for o in answerable if o.ranked[0] not in o.request.skills)
    pairs = Counter((min(outcome.request.skills), outcome.ranked[0]) for outcome in wrong)
    return figures | {
        "confusions": [{"expected": a, "got": b, "count": n} for (a, b), n in pairs.most_common(10)]
    }
