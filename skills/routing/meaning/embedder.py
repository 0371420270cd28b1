"""This process's embedding model: where it comes from, and whether it is there yet."""

import hashlib
import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import httpx2
import numpy as np
from django.conf import settings

from skills.core.outbound import trusted
from skills.routing.meaning import encoder

logger = logging.getLogger(__name__)

DEFAULT_MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"
_DEFAULT_FINGERPRINT = "15adf777de8398b1"
_REMOTE_CHARACTERS = 2000


class Unavailable(Exception):
    pass


@dataclass(frozen=True)
class Embedder:
    # Stored vectors are filed under this, so another model never gets them.
    key: str
    embed: Callable[[Sequence[str]], np.ndarray]
    # Whether the thresholds for overlap and for a match were measured on this model.
    is_calibrated: bool = False


@dataclass
class Status:
    # off, loading, downloading, ready or failed
    state: str = "loading"
    problem: str = ""
    embedder: Embedder | None = None


_status = Status()
_loading = threading.Lock()


def name() -> str:
    return settings.EMBEDDING_MODEL or DEFAULT_MODEL


def status() -> Status:
    return Status("off") if name().lower() == "none" else _status


def current() -> Embedder | None:
    """Never waits. Without a model, everything runs on words alone."""
    return status().embedder


def load() -> Embedder | None:
    """Wait for the model, downloading it if need be."""
    global _status
    with _loading:
        if status().state not in ("off", "ready"):
            try:
                _status = Status("ready", embedder=_remote() if settings.EMBEDDING_URL else _local())
            except Exception as error:
                _status = Status("failed", " ".join(f"{type(error).__name__}: {error}".split())[:300])
                logger.warning("Routing runs on words alone: %s did not load. %s", name(), _status.problem)
    return current()


def _local() -> Embedder:
    folder = Path(name()) if Path(name()).is_dir() else _from_hub()
    with (folder / "model.safetensors").open("rb") as weights:
        # The end of the file is layer weights, which differ between any two models.
        weights.seek(-min(2**20, weights.seek(0, 2)), 2)
        fingerprint = hashlib.sha256(weights.read()).hexdigest()[:16]
    return Embedder(fingerprint, encoder.Encoder(folder).embed, fingerprint == _DEFAULT_FINGERPRINT)


def _from_hub() -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    # The cache is asked first, so that a restart needs no network.
    paths = [try_to_load_from_cache(name(), file) for file in encoder.FILES]
    if not all(isinstance(path, str) for path in paths):
        _status.state = "downloading"
        logger.warning("Downloading %s, once. Routing runs on words until it is here.", name())
        paths = [hf_hub_download(name(), file) for file in encoder.FILES]
    return Path(str(paths[0])).parent


def _remote() -> Embedder:
    # The operator set this address, so it does not pass the egress guard.
    headers = {"Authorization": f"Bearer {settings.EMBEDDING_KEY}"} if settings.EMBEDDING_KEY else {}
    client = httpx2.Client(headers=headers, timeout=httpx2.Timeout(10, connect=2), verify=trusted())
    url = settings.EMBEDDING_URL.rstrip("/").removesuffix("/embeddings") + "/embeddings"

    def embed(texts: Sequence[str]) -> np.ndarray:
        try:
            body = {"model": name(), "input": [text[:_REMOTE_CHARACTERS] or " " for text in texts]}
            rows = sorted(
                client.post(url, json=body).raise_for_status().json()["data"], key=lambda r: r["index"]
            )
            vectors = np.array([row["embedding"] for row in rows], np.float32).reshape(len(texts), -1)
        except (httpx2.HTTPError, ValueError, LookupError, TypeError) as error:
            _status.problem = f"The embeddings endpoint failed: {type(error).__name__}."
            raise Unavailable(_status.problem) from error
        _status.problem = ""
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)

    identity = f"{url} {name()} {embed(['test']).shape[1]}"
    return Embedder(hashlib.sha256(identity.encode()).hexdigest()[:16], embed)
