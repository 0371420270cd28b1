"""The router's view of a definition that is not live: what it is near, and which requests it would move."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skills.access.generation import snapshot
from skills.registry.models import Skill
from skills.routing import catalogue, plausibility
from skills.routing.meaning import vectors
from skills.routing.ranking.bm25 import BM25
from skills.routing.ranking.index import Hit, Index, texts_of
from skills.routing.ranking.texts import Document, Request

_MOST_REMEMBERED = 10_000


@dataclass(frozen=True)
class Neighbour:
    skill: Skill
    similarity: float
    # Whether it is above the calibrated threshold.
    overlaps: bool


@dataclass(frozen=True)
class Replay:
    request: str
    # The id of the first skill without the change and with it. None where nothing fits.
    before: int | None
    after: int | None


def others() -> list[tuple[Skill, Document]]:
    """Every skill that is not archived: as it is live, or else by its newest version."""

    def load() -> list[tuple[Skill, Document]]:
        skills = list(Skill.objects.filter(archived_at=None).select_related("head"))
        for skill in skills:
            if skill.head:
                skill.head.skill = skill
        return [(skill, catalogue.document(skill.head)) for skill in skills if skill.head]

    return snapshot().get("all documents", load)


def neighbours(
    drafts: Sequence[Document],
    *,
    among: Sequence[tuple[Skill, Document]] | None = None,
    budget: int = vectors.AT_ONCE,
) -> list[list[Neighbour]]:
    """The three nearest skills of each draft. By words, if over `budget` texts would have to be embedded."""
    pool = others() if among is None else among
    documents = [document for _skill, document in pool]
    if not pool or not drafts:
        return [[] for _draft in drafts]
    texts = [document.text for document in (*drafts, *documents)]
    if len(drafts) == 1:
        # It may be half a sentence in an editor, so its vector expires like a request's.
        vectors.of(texts[:1], requests=True)
    found = vectors.of(texts, budget=budget)
    by_meaning = np.array([found[text] for text in texts]) if all(text in found for text in texts) else None
    by_words = None
    if by_meaning is None or not plausibility.is_calibrated():
        by_words = BM25(len(texts), [(row, d.words, 1.0) for row, d in enumerate((*drafts, *documents))])
    skill_ids, answers = np.array([document.skill_id for document in documents]), []
    for row, draft in enumerate(drafts):
        meaning = None if by_meaning is None else by_meaning[len(drafts) :] @ by_meaning[row]
        words = None if by_words is None else by_words.similarities(row)[len(drafts) :]
        similarity = meaning if meaning is not None else words
        assert similarity is not None
        close = (
            similarity >= plausibility.OVERLAP_BY_MEANING
            if words is None
            else words >= plausibility.OVERLAP_BY_WORDS
        )
        nearest = [n for n in np.argsort(-similarity, kind="stable")[:4] if skill_ids[n] != draft.skill_id][
            :3
        ]
        answers.append(
            [Neighbour(pool[n][0], round(float(similarity[n]), 3), bool(close[n])) for n in nearest]
        )
    return answers


class Change:
    """The live catalogue, with one skill's document put in. A skill that is not saved yet has the id 0."""

    def __init__(self, draft: Document, *, budget: int = vectors.AT_ONCE) -> None:
        self.draft, self.budget = draft, budget
        self._live = catalogue.live(snapshot(), complete=budget == vectors.ALL)

    @cached_property
    def _after(self) -> Index:
        kept = [
            document for document in self._live.index.documents if document.skill_id != self.draft.skill_id
        ]
        vectors.of(
            texts_of([self.draft], {}), budget=max(self.budget, 1 + len(self.draft.examples)), requests=True
        )
        documents, learned = [*kept, self.draft], self._live.learned
        # With meaning on one side only, the comparison would show the model's effect and not the draft's.
        has_meaning = self._live.index.semantic is not None or not self._live.index.documents
        return Index(
            documents, learned, vectors.of(texts_of(documents, learned), budget=0) if has_meaning else {}
        )

    def replay(self, texts: Sequence[str]) -> tuple[list[Replay], int]:
        """Also says how many requests are left out, because they are still being embedded."""
        if not texts:
            return [], 0
        found = vectors.of(texts, budget=self.budget, requests=True) if self._after.semantic else {}
        ready = [text for text in dict.fromkeys(texts) if text in found or not self._after.semantic]
        requests = {text: Request.of(text, found.get(text)) for text in ready}
        before, known = self._live.index, self._live.winners
        if len(known) > _MOST_REMEMBERED:
            known.clear()
        fresh = [text for text in ready if text not in known]
        now = {text: known.get(text) for text in ready}
        now.update(zip(fresh, before.winners([requests[text] for text in fresh]), strict=True))
        known.update(now)
        replays = []
        for text, after in zip(ready, self._after.winners(list(requests.values())), strict=True):
            sides = ((before, now[text]), (self._after, after))
            ids = [hit.document.skill_id if hit else None for _index, hit in sides]
            # Coming first among implausible skills wins nothing. Where nothing moves, it does not matter.
            if self.draft.skill_id in ids or ids[0] != ids[1]:
                ids = [_plausible(index, requests[text], hit) for index, hit in sides]
            replays.append(Replay(text, *ids))
        return replays, len(set(texts)) - len(ready)


def _plausible(index: Index, request: Request, hit: Hit | None) -> int | None:
    fits = hit and plausibility.is_match(index, request, [hit], len(index.documents))
    return hit.document.skill_id if hit and fits else None
