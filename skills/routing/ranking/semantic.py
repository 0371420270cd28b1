"""Scores by meaning: from a skill's description, and from the requests that it has learned."""

from collections.abc import Mapping, Sequence

import numpy as np

from skills.routing.ranking.texts import Document, Lesson

# A skill that is close to the catalogue's centre fits more kinds of request.
_CENTRE_PULL = 0.5
# A few skills say little about the spread of cosines, so the usual spread counts as this many more.
_USUAL_SPREAD, _USUAL_SKILLS = 0.03, 5
# Lessons of this weight count as much as the description.
_HALF_TRUST = 2
_NEAREST_SHARE = 0.3
# Lessons sound like requests, so they score above descriptions for any request. That lead is measured
# and taken off, and this much more, in spreads: otherwise they would bury the skills that have none.
_HANDICAP = 0.6
_LEAD_PRIOR_SKILLS = 10


class Semantic:
    def __init__(
        self,
        documents: Sequence[Document],
        lessons: Sequence[Sequence[Lesson]],
        vectors: Mapping[str, np.ndarray],
    ) -> None:
        self._embedded = np.array([document.text in vectors for document in documents])
        self._centre = np.mean([vectors[d.text] for d in documents if d.text in vectors], axis=0)
        self.descriptions = np.array([vectors.get(document.text, self._centre) for document in documents])

        known = [[lesson for lesson in own if lesson.text in vectors] for own in lessons]
        self._taught = np.flatnonzero([bool(own) for own in known] & self._embedded)
        self.trust = np.zeros(len(documents), np.float32)
        if not len(self._taught):
            return
        flat = [lesson for row in self._taught for lesson in known[row]]
        self._starts = np.cumsum([0, *(len(known[row]) for row in self._taught[:-1])])
        self._lessons = np.array([vectors[lesson.text] for lesson in flat])
        weights = np.array([lesson.weight for lesson in flat], np.float32)
        centroids = np.add.reduceat(self._lessons * weights[:, None], self._starts)
        self._centroids = centroids / np.linalg.norm(centroids, axis=1, keepdims=True)
        total = np.add.reduceat(weights, self._starts)
        self.trust[self._taught] = total / (total + _HALF_TRUST)
        self._usual_lead = ((self._centroids - self.descriptions[self._taught]) @ self._centre).mean()

    def vectors_of(self, row: int) -> np.ndarray:
        """A skill's description, and its lessons."""
        place = int(np.searchsorted(self._taught, row))
        if not self.trust[row]:
            return self.descriptions[[row]]
        end = self._starts[place + 1] if place + 1 < len(self._starts) else None
        return np.vstack([self.descriptions[row], self._lessons[self._starts[place] : end]])

    def scores(self, requests: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Per request and skill: the description's score, what lessons add to it, and the best cosine."""
        cosines = requests @ self.descriptions.T
        pulled = cosines + _CENTRE_PULL * (self.descriptions @ self._centre)
        described = (pulled - pulled.mean(axis=1, keepdims=True)) / _spread(pulled) * self._embedded
        learned, closest = np.zeros_like(described), cosines * self._embedded
        if len(taught := self._taught):
            nearest = np.maximum.reduceat(requests @ self._lessons.T, self._starts, axis=1)
            fit = (1 - _NEAREST_SHARE) * requests @ self._centroids.T + _NEAREST_SHARE * nearest
            lead = (fit - cosines[:, taught]).sum(
                axis=1, keepdims=True
            ) + _LEAD_PRIOR_SKILLS * self._usual_lead
            fit -= lead / (len(taught) + _LEAD_PRIOR_SKILLS) + cosines.mean(axis=1, keepdims=True)
            learned[:, taught] = self.trust[taught] * (
                fit / _spread(cosines) - _HANDICAP - described[:, taught]
            )
            closest[:, taught] = np.maximum(closest[:, taught], nearest)
        return described, learned, closest


def _spread(cosines: np.ndarray) -> np.ndarray:
    count = cosines.shape[1]
    variance = cosines.var(axis=1, keepdims=True) * count + _USUAL_SPREAD**2 * _USUAL_SKILLS
    return np.sqrt(variance / (count + _USUAL_SKILLS))
