"""The live skills as an index, kept per process and built again when it is out of date."""

import threading
import time
from dataclasses import dataclass, field

from skills.access.generation import Snapshot
from skills.registry.models import Version
from skills.rollout import serving
from skills.routing import learning
from skills.routing.meaning import embedder, vectors
from skills.routing.ranking.index import Hit, Index, texts_of
from skills.routing.ranking.texts import Document, Lesson

# How often an index that lacks some vectors looks for them again.
_RETRY_SECONDS = 2
_MAX_DOCUMENTS = 50_000


@dataclass(frozen=True)
class Live:
    index: Index
    learned: dict[int, list[Lesson]]
    # How many texts it has no vector for yet.
    missing: int
    key: tuple
    built_at: float
    # The first result of requests that have been replayed, which an editor does at every pause.
    winners: dict[str, Hit | None] = field(default_factory=dict)


_live: Live | None = None
_building = threading.Lock()
_documents: dict[tuple[int, str, str], Document] = {}


def document(version: Version) -> Document:
    key = (version.skill_id, version.skill.name, version.digest)
    if not (found := _documents.get(key)):
        if len(_documents) > _MAX_DOCUMENTS:
            _documents.clear()
        found = _documents[key] = Document.of(version.skill_id, version.skill.name, version.definition)
    return found


def candidates(cached: Snapshot) -> dict[int, Version]:
    """By their skill's row. They follow the live rows in the index, in this order."""

    def load() -> dict[int, Version]:
        offers = enumerate(serving.catalogue(cached))
        return {row: offer.rollout.candidate for row, offer in offers if offer.rollout}

    return cached.get("candidates", load)


def live(cached: Snapshot, *, complete: bool = False) -> Live:
    """Its rows are those of `serving.catalogue`. With `complete`, it waits for every vector."""
    global _live
    documents = cached.get(
        "documents", lambda: tuple(document(o.skill.live) for o in serving.catalogue(cached) if o.skill.live)
    )
    alternates = tuple(document(version) for version in candidates(cached).values())
    model, stamp = embedder.current(), learning.stamp()
    # By content, since most governed changes leave the catalogue as it was.
    key = (documents, stamp, model and model.key, alternates)
    if _is_current(now := _live, key, complete):
        assert now is not None
        return now
    learned = now.learned if now and now.key[1] == stamp else learning.lessons()
    texts = texts_of([*documents, *alternates], learned)
    found = vectors.of(texts, budget=vectors.ALL if complete else vectors.AT_ONCE)
    missing = len(set(texts) - found.keys()) if model else 0
    with _building:
        if not _is_current(now := _live, key, complete):
            now = _live = Live(
                Index(documents, learned, found, alternates), learned, missing, key, time.monotonic()
            )
    assert now is not None
    return now


def _is_current(built: Live | None, key: tuple, complete: bool) -> bool:
    if built is None or built.key != key:
        return False
    is_worth_retrying = (
        complete or not vectors.backlog() or time.monotonic() - built.built_at > _RETRY_SECONDS
    )
    return not (built.missing and is_worth_retrying)
