"""Which requests look like those of another skill, judged from the log itself with no labels.

A request is compared with each skill's description and with the centroid of its other requests.
Directions in which one skill's requests vary anyway are scaled down first.
"""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from skills.routing.ranking import terms

# From this margin on, a suspicion counts towards a flag.
STRONG = 0.1
_FOLDS = 5
_SHRINKAGE, _CENTRING = 0.6, 0.9
# In its centroid, a skill's description weighs as much as this many requests.
_PRIOR = 2.0
# The centroids' share of a margin, from skills with no requests to those with many.
_LEAST_TRUST, _MOST_TRUST, _HALF_TRUST = 0.3, 0.8, 3
# How quickly a suspect request loses its say in the second round.
_DOUBT = 0.05
_MOST_WHITENED, _WORD_COLUMNS = 512, 1024


@dataclass(frozen=True)
class Suspicion:
    rival: int
    # How much better the rival fits than the skill that was called. Negative if it fits worse.
    margin: float


def judge(
    descriptions: Mapping[int, str],
    requests: Sequence[tuple[str, int]],
    vectors: Mapping[str, np.ndarray] | None,
) -> list[Suspicion]:
    """For each request with its skill, of two or more. Without vectors it goes by words."""
    skill_ids = list(descriptions)
    column = {skill_id: n for n, skill_id in enumerate(skill_ids)}
    texts = {_plain(text): text for text, _skill in requests}
    # Sorted, so that the folds do not depend on the order of the log.
    row = {plain: n for n, plain in enumerate(sorted(texts))}
    asked = [(row[_plain(text)], column[skill_id]) for text, skill_id in requests]
    pairs = {pair: n for n, pair in enumerate(sorted(set(asked)))}
    every = [*(texts[plain] for plain in row), *descriptions.values()]
    points = _by_words(every) if vectors is None else _by_meaning(every, vectors)
    text_of, skill_of = np.array(list(pairs)).T
    log = _Log(points[text_of], points[len(row) :], text_of, skill_of, whiten=vectors is not None)
    _rivals, margins = log.margins(np.ones(len(pairs), np.float32))
    # Misrouted requests pull a centroid towards the rival, and so would vouch for each other.
    rivals, margins = log.margins(1 / (1 + np.exp(np.clip(margins / _DOUBT, -20, 20))))
    return [Suspicion(skill_ids[rivals[pairs[pair]]], float(margins[pairs[pair]])) for pair in asked]


@dataclass
class _Log:
    """One row for each distinct pair of a text and a skill."""

    points: np.ndarray
    descriptions: np.ndarray
    text_of: np.ndarray
    skill_of: np.ndarray
    whiten: bool

    def margins(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sums = _PRIOR * self.descriptions
        np.add.at(sums, self.skill_of, self.points * weights[:, None])
        counts = np.bincount(self.skill_of, weights, len(sums)).astype(np.float32)
        folds = [np.flatnonzero(self.text_of % _FOLDS == fold) for fold in range(_FOLDS)]
        rivals, margins = np.zeros(len(weights), int), np.zeros(len(weights), np.float32)
        for held, whitener in zip(folds, self._whiteners(folds, weights), strict=True):
            sides = (self.points[held], sums, self.descriptions)
            points, totals, descriptions = sides if whitener is None else (s @ whitener for s in sides)
            learned, others = self._without_own_text(held, points, totals, counts, weights)
            described = _unit(points) @ _unit(descriptions).T
            own = (np.arange(len(held)), self.skill_of[held])
            # A centroid beats a bare description for any request, so the poorer side sets the trust.
            fewer = np.minimum(others, others[own][:, None])
            trust = _LEAST_TRUST + (_MOST_TRUST - _LEAST_TRUST) * fewer / (fewer + _HALF_TRUST)
            lead = trust * (learned - learned[own][:, None])
            lead += (1 - trust) * (described - described[own][:, None])
            lead[own] = -np.inf
            rivals[held], margins[held] = lead.argmax(axis=1), lead.max(axis=1)
        return rivals, margins

    def _without_own_text(
        self,
        held: np.ndarray,
        points: np.ndarray,
        totals: np.ndarray,
        counts: np.ndarray,
        weights: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Cosines to the centroids, and their sizes, with each row's text taken out of every skill."""
        texts, place = np.unique(self.text_of[held], return_inverse=True)
        inside = np.zeros((len(texts), len(totals)), np.float32)
        inside[place, self.skill_of[held]] = weights[held]
        inside = inside[place]
        dots, square = points @ totals.T, (points**2).sum(axis=1, keepdims=True)
        lengths = (totals**2).sum(axis=1) - 2 * inside * dots + inside**2 * square
        cosines = (dots - inside * square) / np.sqrt(np.maximum(lengths * square, 1e-9))
        return cosines, np.maximum(counts - inside, 0)

    def _whiteners(self, folds: list[np.ndarray], weights: np.ndarray) -> Sequence[np.ndarray | None]:
        """Each from the other folds, since a request's own deviation would be scaled away."""
        width = self.points.shape[1]
        if not self.whiten or len(weights) < width:
            return [None] * len(folds)
        means = np.zeros_like(self.descriptions)
        np.add.at(means, self.skill_of, self.points * weights[:, None])
        means /= np.bincount(self.skill_of, weights, len(means))[:, None] + 1e-9
        apart = (self.points - means[self.skill_of]) * np.sqrt(weights)[:, None]
        scatters = [apart[held].T @ apart[held] for held in folds]
        shrinkage = max(_SHRINKAGE, 1 - len(weights) / (10 * width))
        whiteners = []
        for scatter in scatters:
            rest = np.sum(scatters, axis=0) - scatter
            rest *= (1 - shrinkage) * width / max(np.trace(rest), 1e-9)
            root = np.linalg.cholesky(rest + shrinkage * np.eye(width))
            whiteners.append(np.linalg.inv(root).T.astype(np.float32))
        return whiteners


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _unit(points: np.ndarray) -> np.ndarray:
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-9)


def _by_meaning(texts: Sequence[str], vectors: Mapping[str, np.ndarray]) -> np.ndarray:
    points = np.array([vectors[text] for text in texts], np.float32)
    if points.shape[1] > _MOST_WHITENED:
        shape = (points.shape[1], _MOST_WHITENED)
        points = _unit(points @ np.random.default_rng(0).standard_normal(shape, np.float32))
    # Not quite to the centre: among texts that are all alike, that would leave only noise.
    return points - _CENTRING * points.mean(axis=0)


def _by_words(texts: Sequence[str]) -> np.ndarray:
    """Words weighted by their rarity, hashed into a fixed number of columns."""
    bags = [set(terms.words(text)) for text in texts]
    holders = Counter(word for bag in bags for word in bag)
    cells = {}
    for word, count in holders.items():
        code = zlib.crc32(word.encode())
        cells[word] = (code % _WORD_COLUMNS, np.log((len(bags) + 1) / count) * (1 if code >> 31 else -1))
    points = np.zeros((len(bags), _WORD_COLUMNS), np.float32)
    for point, bag in zip(points, bags, strict=True):
        for word in bag:
            point[cells[word][0]] += cells[word][1]
    return _unit(points)
