"""BM25 over term ids."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

_K1, _B = 1.5, 0.75


class BM25:
    def __init__(self, size: int, parts: Sequence[tuple[int, np.ndarray, float]]) -> None:
        """Each part adds its terms to one of `size` documents, with a weight."""
        lengths = [len(ids) for _row, ids, _weight in parts]
        every_id = np.concatenate([np.zeros(0, np.int64), *(ids for _row, ids, _weight in parts)])
        self.vocabulary, terms = np.unique(every_id, return_inverse=True)
        rows = np.repeat(np.array([part[0] for part in parts], np.int32), lengths)
        weights = np.repeat(np.array([part[2] for part in parts], np.float32), lengths)
        # A row for each term, and a column for each document.
        self.matrix = matrix = sparse.csr_array((weights, (terms, rows)), shape=(len(self.vocabulary), size))
        length = np.bincount(rows, weights, size)
        holders = np.diff(matrix.indptr)
        rarity = np.repeat(np.log1p((size - holders + 0.5) / (holders + 0.5)), holders)
        damping = _K1 * (1 - _B + _B * length[matrix.indices] * size / max(length.sum(), 1))
        matrix.data = (rarity * matrix.data / (matrix.data + damping)).astype(np.float32)

    def known(self, ids: np.ndarray) -> np.ndarray:
        """The rows of those terms that some document has."""
        places = np.searchsorted(self.vocabulary, ids)
        places, ids = places[places < len(self.vocabulary)], ids[places < len(self.vocabulary)]
        return places[self.vocabulary[places] == ids]

    def scores(self, requests: Sequence[np.ndarray]) -> np.ndarray:
        """A row for each request, and a column for each document."""
        rows = [self.known(ids) for ids in requests]
        starts = np.cumsum([0, *map(len, rows)])
        asked = (np.ones(starts[-1], np.float32), np.concatenate(rows), starts)
        return (sparse.csr_array(asked, shape=(len(rows), len(self.vocabulary))) @ self.matrix).toarray()

    def by_term(self, ids: np.ndarray, documents: np.ndarray) -> np.ndarray:
        """A row for each of these documents, with what each term adds to its score."""
        return self.matrix[self.known(ids)][:, documents].toarray().T

    def shared(self, ids: np.ndarray, document: int) -> int:
        """How many of these terms a document has."""
        starts, holders = self.matrix.indptr, self.matrix.indices
        return sum(document in holders[starts[row] : starts[row + 1]] for row in self.known(ids))

    def similarities(self, document: int) -> np.ndarray:
        """The cosine between one document's terms and each other's."""
        norms = np.sqrt(np.bincount(self.matrix.indices, self.matrix.data**2, self.matrix.shape[1])) + 1e-9
        return self.matrix[:, [document]].toarray().ravel() @ self.matrix / norms / norms[document]
