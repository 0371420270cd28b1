"""The terms of a text, in English and Chinese."""

import re
import threading
import unicodedata
from collections.abc import Iterable

import numpy as np
import Stemmer

_CJK = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_RUN = re.compile(rf"([{_CJK}]+)|([^\W_{_CJK}]+)")
_JOINT = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[_.&/-]+")
# Words that any request may hold, whatever it asks for.
_FILLER_TEXT = """
    a about also am an and any are as at be but by can could did do does for from get give had has have help
    how i if in into is it let like ll me my need no not of on or our please should so some such tell that the
    their then there these they this to us ve want was we what which will with would you your
"""
_FILLER = frozenset(_FILLER_TEXT.split())
_GRAM = 4
_local = threading.local()


def spaced(name: str) -> str:
    """`order.trackParcel` as `order track Parcel`."""
    return " ".join(_JOINT.sub(" ", name).split())


def folded(request: str) -> str:
    """Equal for requests that differ only in case and spacing."""
    return " ".join(request.casefold().split())


def _runs(text: str) -> list[tuple[str, str]]:
    return _RUN.findall(spaced(unicodedata.normalize("NFKC", text)).lower())


def words(text: str) -> list[str]:
    """Stems, and pairs of characters where a script has no spaces."""
    # A stemmer is not safe to share between threads.
    stemmer = vars(_local).get("stemmer") or vars(_local).setdefault("stemmer", Stemmer.Stemmer("english"))
    found = []
    for unspaced, word in _runs(text):
        if unspaced:
            found += [unspaced[n : n + 2] for n in range(max(1, len(unspaced) - 1))]
        elif len(word) > 1 and word not in _FILLER:
            found.append(stemmer.stemWord(word))
    return found


def fragments(text: str) -> list[str]:
    """Pieces of words, which find `forecast` in `weatherforecast`, and survive a typo."""
    found: list[str] = []
    for unspaced, word in _runs(text):
        if word not in _FILLER:
            found += unspaced or [word[n : n + _GRAM] for n in range(len(word) - _GRAM + 1)]
    return found


def ids(terms: Iterable[str]) -> np.ndarray:
    """Valid within this process only."""
    return np.fromiter(map(hash, terms), np.int64)
