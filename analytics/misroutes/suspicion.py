"""Which requests look like those of another skill, judged from the log itself with no labels.

A request is compared with each skill's description and with the centroid of its other requests. In a log
that is large enough, directions in which one skill's requests vary anyway are scaled down first, and the
nearest requests get a vote.
"""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from skills.routing.ranking import terms

# Margins from which a suspicion is clear, if the descriptions agree, and from which it is strong.
CLEAR, STRONG = 0.01, 0.22
_FOLDS, _SHRINKAGE = 5, 0.6
# The centroids' share of a margin for a skill without requests. The rest is the descriptions'.
_LEAST_TRUST = 0.3
# A skill may serve several kinds of request, which its centroid blurs and neighbours do not.
_NEIGHBOURS, _VOTE = 15, 0.04
# Other things equal, a request belongs to the busier skill.
_POPULARITY = 0.008
_MOST_WHITENED, _WORD_COLUMNS, _ROWS_AT_ONCE = 512, 1024, 256


@dataclass(frozen=True)
class Suspicion:
    rival: int
    # How much better the rival fits than the skill that was called. Negative if it fits worse.
    margin: float
    # Whether the rival's description also fits better than the called skill's.
    descriptions_agree: bool

    @property
    def is_clear(self) -> bool:
        return self.margin >= (CLEAR if self.descriptions_agree else STRONG)


def judge(
    descriptions: Mapping[int, str],
    requests: Sequence[tuple[str, int]],
    vectors: Mapping[str, np.ndarray] | None,
) -> list[Suspicion]:
    """For each request with its skill, of two or more. Without vectors it goes by words."""
    skill_ids = list(descriptions)
    column = {skill_id: n for n, skill_id in enumerate(skill_ids)}
    texts = {terms.folded(text): text for text, _skill in requests}
    # Sorted, so that the folds do not depend on the order of the log.
    row = {plain: n for n, plain in enumerate(sorted(texts))}
    asked = [(row[terms.folded(text)], column[skill_id]) for text, skill_id in requests]
    pairs = {pair: n for n, pair in enumerate(sorted(set(asked)))}
    every = [*(texts[plain] for plain in row), *descriptions.values()]
    points = _by_words(every) if vectors is None else _by_meaning(every, vectors)
    text_of, skill_of = np.array(list(pairs)).T
    log = _Log(points[text_of], points[len(row) :], text_of, skill_of)
    rivals, margins = log.margins(is_large=vectors is not None and len(pairs) >= points.shape[1])
    agree = np.einsum("ij,ij->i", log.points, log.descriptions[rivals] - log.descriptions[skill_of]) > 0
    found = [Suspicion(skill_ids[rivals[n]], float(margins[n]), bool(agree[n])) for n in range(len(pairs))]
    return [found[pairs[pair]] for pair in asked]


class _Log:
    """One row for each distinct pair of a text and a skill."""

    def __init__(
        self, points: np.ndarray, descriptions: np.ndarray, text_of: np.ndarray, skill_of: np.ndarray
    ) -> None:
        self.points, self.descriptions, self.text_of, self.skill_of = points, descriptions, text_of, skill_of
        self.counts = np.bincount(skill_of, minlength=len(descriptions)).astype(np.float32)
        self.sums = np.zeros_like(descriptions)
        np.add.at(self.sums, skill_of, points)
        # How far apart unrelated texts are, which differs between models. Margins are shares of it.
        self.spread = max(1 - float(points.mean(axis=0) @ descriptions.mean(axis=0)), 0.2)

    def margins(self, *, is_large: bool) -> tuple[np.ndarray, np.ndarray]:
        folds = [np.flatnonzero(self.text_of % _FOLDS == fold) for fold in range(_FOLDS)]
        rivals, margins = np.zeros(len(self.points), int), np.zeros(len(self.points), np.float32)
        whiteners = self._whiteners(folds) if is_large else []
        for n, fold in enumerate(folds):
            # In its centroid, a skill's description counts as one more request.
            sides = (self.points, self.sums + self.descriptions, self.descriptions)
            points, totals, descriptions = (side @ whiteners[n] if is_large else side for side in sides)
            directions, descriptions = _unit(points), _unit(descriptions)
            for start in range(0, len(fold), _ROWS_AT_ONCE):
                held = fold[start : start + _ROWS_AT_ONCE]
                same_text = self.text_of[held, None] == self.text_of
                learned, others = self._centroids(points[held], totals, same_text)
                if is_large:
                    votes = self._votes(np.where(same_text, -1, directions[held] @ directions.T))
                    learned += _VOTE * np.log1p(votes) + _POPULARITY * np.log(others + 5)
                described = directions[held] @ descriptions.T / self.spread
                lead = _lead(self.skill_of[held], learned, described, others)
                rivals[held], margins[held] = lead.argmax(axis=1), lead.max(axis=1)
        return rivals, margins

    def _centroids(
        self, points: np.ndarray, totals: np.ndarray, same_text: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Fits to the centroids, and their sizes, with each row's own text taken out of every skill."""
        inside = np.zeros((len(points), len(totals)), np.float32)
        rows, copies = same_text.nonzero()
        inside[rows, self.skill_of[copies]] = 1
        dots, square = points @ totals.T, (points**2).sum(axis=1, keepdims=True)
        lengths = (totals**2).sum(axis=1) - inside * (2 * dots - square)
        cosines = (dots - inside * square) / np.sqrt(np.maximum(lengths * square, 1e-6))
        return cosines / self.spread, self.counts - inside

    def _votes(self, cosines: np.ndarray) -> np.ndarray:
        nearest = np.argpartition(cosines, -_NEIGHBOURS, axis=1)[:, -_NEIGHBOURS:]
        votes = np.zeros((len(cosines), len(self.counts)), np.float32)
        np.add.at(votes, (np.arange(len(cosines))[:, None], self.skill_of[nearest]), 1)
        return votes

    def _whiteners(self, folds: list[np.ndarray]) -> list[np.ndarray]:
        """Each from the other folds, since a request's own deviation would be scaled away."""
        rows, width = self.points.shape
        apart = self.points - self.sums[self.skill_of] / self.counts[self.skill_of, None]
        scatters = [apart[fold].T @ apart[fold] for fold in folds]
        shrinkage = max(_SHRINKAGE, 1 - rows / (10 * width))
        whiteners = []
        for scatter in scatters:
            rest = np.sum(scatters, axis=0) - scatter
            rest *= (1 - shrinkage) * width / max(np.trace(rest), 1e-3)
            root = np.linalg.cholesky(rest + shrinkage * np.eye(width))
            whiteners.append(np.linalg.inv(root).T.astype(np.float32))
        return whiteners


def _lead(called: np.ndarray, learned: np.ndarray, described: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Of every other skill over the one that was called."""
    own = (np.arange(len(called)), called)
    # A centroid beats a bare description for any request, so the poorer side sets the trust.
    fewer = np.minimum(sizes, sizes[own][:, None])
    trust = _LEAST_TRUST + (1 - _LEAST_TRUST) * fewer / (fewer + 1)
    lead = trust * (learned - learned[own][:, None]) + (1 - trust) * (described - described[own][:, None])
    lead[own] = -np.inf
    return lead


def _unit(points: np.ndarray) -> np.ndarray:
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-9)


def _by_meaning(texts: Sequence[str], vectors: Mapping[str, np.ndarray]) -> np.ndarray:
    points = np.array([vectors[text] for text in texts], np.float32)
    if points.shape[1] > _MOST_WHITENED:
        shape = (points.shape[1], _MOST_WHITENED)
        points = _unit(points @ np.random.default_rng(0).standard_normal(shape, np.float32))
    return points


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
