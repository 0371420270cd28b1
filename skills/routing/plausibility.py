"""When a skill is close enough to a request, or to another skill. `docs/routing.md` has the measurements."""

import numpy as np

from skills.routing.meaning import embedder
from skills.routing.ranking.index import Hit
from skills.routing.ranking.texts import Request

# Absolute, not by rank: the nearest of two unrelated skills is still unrelated.
OVERLAP_BY_MEANING, OVERLAP_BY_WORDS = 0.9, 0.4
_MATCH, _PER_SHARED_WORD, _MOST_SHARED = 0.8, 0.02, 3


def is_calibrated() -> bool:
    """Cosines of another model have another scale, so with one, words decide."""
    model = embedder.current()
    return model is not None and model.is_calibrated


def is_match(request: Request, hit: Hit) -> bool:
    shared = int(np.isin(request.words, hit.document.words).sum())
    if hit.cosine is None or not is_calibrated():
        return shared > 0 or hit.terms > 0.5
    return hit.cosine + _PER_SHARED_WORD * min(shared, _MOST_SHARED) >= _MATCH
