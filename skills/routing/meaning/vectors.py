"""Each text is embedded once per model. The vector is stored for other processes and later starts."""

import hashlib
import threading
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from datetime import timedelta
from itertools import islice

import numpy as np
from django.utils import timezone

from skills.core.turns import writing
from skills.routing.meaning import embedder
from skills.routing.models import Embedding

# About half a second of work. A request that needs more leaves them to the background.
AT_ONCE = 16
ALL = 2**31
REQUESTS_KEPT = timedelta(days=30)
_BATCH = 16
_MAX_IN_MEMORY = 60_000

_known: dict[tuple[str, str], np.ndarray] = {}
# Text, and whether it is a logged request.
_backlog: dict[str, bool] = {}
_working = threading.Lock()
wanted = threading.Event()


def of(texts: Iterable[str], *, budget: int = AT_ONCE, requests: bool = False) -> dict[str, np.ndarray]:
    """The vectors that exist, or can be made within a budget of texts. Empty without a model."""
    if not (model := embedder.current()):
        return {}
    if len(_known) > _MAX_IN_MEMORY:
        _known.clear()
    found = {text: _known.get((model.key, text)) for text in texts}
    missing = load(model, [text for text, vector in found.items() if vector is None and text not in _backlog])
    _backlog.update(dict.fromkeys(missing, requests))
    if absent := [text for text, vector in found.items() if vector is None and text in _backlog]:
        wanted.set()
        with suppress(embedder.Unavailable):
            _make(model, absent if len(absent) <= budget else absent[: min(budget, 1)])
    return {text: vector for text in found if (vector := _known.get((model.key, text))) is not None}


def of_request(text: str) -> np.ndarray | None:
    """Not stored: most requests are never seen again."""
    if model := embedder.current():
        with suppress(embedder.Unavailable):
            return model.embed([text])[0]
    return None


def backlog() -> int:
    return len(_backlog)


def work_off() -> None:
    """Embed all that has been asked for: skills and examples before logged requests."""
    while (model := embedder.current()) and (waiting := _backlog.copy()):
        _make(model, list(islice(sorted(waiting, key=waiting.__getitem__), 4 * _BATCH)))


def forget_spent() -> None:
    """Another model's vectors, and those of old requests."""
    if model := embedder.current():
        Embedding.objects.filter(at__lt=timezone.now() - REQUESTS_KEPT).exclude(
            model=model.key, is_request=False
        ).delete()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def load(model: embedder.Embedder, texts: Sequence[str]) -> list[str]:
    """Read stored vectors into memory. Returns the texts that have none."""
    by_digest = {_digest(text): text for text in texts}
    digests = list(by_digest)
    for start in range(0, len(digests), 2000):
        rows = Embedding.objects.filter(model=model.key, digest__in=digests[start : start + 2000])
        for digest, vector in rows.values_list("digest", "vector"):
            _known[model.key, by_digest.pop(digest)] = np.frombuffer(vector, np.float32)
    return list(by_digest.values())


def _make(model: embedder.Embedder, texts: Sequence[str]) -> None:
    for start in range(0, len(texts), _BATCH):
        batch = texts[start : start + _BATCH]
        # One long job at a time, so that two do not embed the same texts. A short one does not wait.
        with _working if len(texts) > AT_ONCE else nullcontext():
            fresh = load(model, [text for text in batch if (model.key, text) not in _known])
            made = dict(zip(fresh, model.embed(fresh), strict=True)) if fresh else {}
            _known.update({(model.key, text): vector for text, vector in made.items()})
        rows = [
            Embedding(
                model=model.key,
                digest=_digest(text),
                vector=vector.tobytes(),
                is_request=_backlog.get(text, False),
            )
            for text, vector in made.items()
        ]
        for text in batch:
            _backlog.pop(text, None)
        with writing():
            Embedding.objects.bulk_create(rows, ignore_conflicts=True)
