"""A catalogue, ready to be ranked for requests. It never changes once it is built."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from skills.routing.ranking.bm25 import BM25
from skills.routing.ranking.semantic import Semantic
from skills.routing.ranking.texts import Document, Lesson, Request, words_of

# BM25 is added raw. Standardised, one stray shared word would win across languages.
_WORDS, _FRAGMENTS = 0.35, 0.08
_LESSON_WORDS = 0.3
# A request often asks for several things, so a term counts less once a higher result has covered it.
_COVERED = 0.85
_RERANKED = 50
# With more descriptions than this still to be embedded, meaning would favour the few that are.
_MOST_MISSING = 0.1


@dataclass(frozen=True)
class Hit:
    document: Document
    row: int
    score: float
    # The parts of the score, before any discount for covered terms.
    meaning: float
    learned: float
    terms: float
    # With the description or the nearest lesson. None without a model.
    cosine: float | None


class Index:
    def __init__(
        self,
        documents: Sequence[Document],
        learned: Mapping[int, Sequence[Lesson]],
        vectors: Mapping[str, np.ndarray],
        alternates: Sequence[Document] = (),
    ) -> None:
        """`alternates` follow the documents' rows, and are ranked only where `allowed` names them."""
        self.documents = documents
        self._rows = documents = [*documents, *alternates]
        lessons = [lessons_of(document, learned) for document in documents]
        own = [(row, document.words, 1.0) for row, document in enumerate(documents)]
        taught = [
            (row, words_of(lesson.text), _LESSON_WORDS * lesson.weight)
            for row, some in enumerate(lessons)
            for lesson in some
        ]
        self.words = BM25(len(documents), own + taught)
        self._fragments = BM25(len(documents), [(row, d.fragments, 1.0) for row, d in enumerate(documents)])
        missing = sum(document.text not in vectors for document in documents)
        is_usable = documents and missing <= _MOST_MISSING * len(documents)
        self.semantic = Semantic(documents, lessons, vectors) if is_usable else None

    def winners(self, requests: Sequence[Request]) -> list[Hit | None]:
        """The first result for each request. None where no skill has anything in common with it."""
        found: list[Hit | None] = []
        for start in range(0, len(requests) if self.documents else 0, 256):
            parts = self._parts(requests[start : start + 256])
            total = parts[:3, :, : len(self.documents)].sum(axis=0)
            for number, row in enumerate(total.argmax(axis=1)):
                hit = self._hit(row, total[number, row], parts[:, number, row])
                found.append(hit if hit.terms or hit.cosine is not None else None)
        return found or [None] * len(requests)

    def rank(self, request: Request, limit: int, allowed: np.ndarray | None = None) -> list[Hit]:
        """`allowed` holds the rows to choose from."""
        rows = np.arange(len(self.documents)) if allowed is None else allowed
        if not len(rows):
            return []
        parts = self._parts([request])[:, 0]
        rows = rows[np.argsort(-parts[:3, rows].sum(axis=0), kind="stable")[: max(limit, _RERANKED)]]
        by_term = np.hstack(
            [
                _WORDS * self.words.by_term(request.words, rows),
                _FRAGMENTS * self._fragments.by_term(request.fragments, rows),
            ]
        )
        fixed, worth = parts[:2, rows].sum(axis=0), np.ones(by_term.shape[1], np.float32)
        hits = []
        for _ in range(min(limit, len(rows))):
            scores = fixed + by_term @ worth
            best = scores.argmax()
            hits.append(self._hit(rows[best], scores[best], parts[:, rows[best]]))
            fixed[best] = -np.inf
            worth[by_term[best] > 0] *= _COVERED
        return hits

    def _parts(self, requests: Sequence[Request]) -> np.ndarray:
        """Meaning, lessons, terms and cosine, each by request and skill."""
        parts = np.zeros((4, len(requests), len(self._rows)), np.float32)
        parts[2] = _WORDS * self.words.scores([request.words for request in requests])
        parts[2] += _FRAGMENTS * self._fragments.scores([request.fragments for request in requests])
        parts[3] = np.nan
        embedded = [number for number, request in enumerate(requests) if request.vector is not None]
        if self.semantic and embedded:
            vectors = np.array([requests[number].vector for number in embedded])
            parts[0, embedded], parts[1, embedded], parts[3, embedded] = self.semantic.scores(vectors)
        return parts

    def _hit(self, row: int, score: float, parts: np.ndarray) -> Hit:
        meaning, learned, terms, cosine = parts.tolist()
        return Hit(
            self._rows[row],
            int(row),
            float(score),
            meaning,
            learned,
            terms,
            None if np.isnan(cosine) else cosine,
        )


def lessons_of(document: Document, learned: Mapping[int, Sequence[Lesson]]) -> list[Lesson]:
    return [*document.examples, *learned.get(document.skill_id, ())]


def texts_of(documents: Sequence[Document], learned: Mapping[int, Sequence[Lesson]]) -> list[str]:
    """All that an index of these needs vectors for."""
    lessons = (lesson.text for document in documents for lesson in lessons_of(document, learned))
    return [*(document.text for document in documents), *lessons]
