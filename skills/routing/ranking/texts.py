"""What the router reads of a skill, and of a request."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from skills.core.schemas import walk
from skills.routing.ranking import terms

MAX_REQUEST = 4000


class Lesson(NamedTuple):
    """A request that belongs to a skill."""

    text: str
    weight: float = 1


@dataclass(frozen=True, eq=False)
class Document:
    skill_id: int
    # The text that is embedded. "When not to use" is left out: it would attract what it excludes.
    text: str
    words: np.ndarray
    fragments: np.ndarray
    examples: tuple[Lesson, ...]

    @classmethod
    def of(cls, skill_id: int, name: str, definition: Mapping[str, Any]) -> "Document":
        text = f"{terms.spaced(name)}: {definition['description']}\n{definition['when_to_use']}".strip()
        everything = "\n".join([text, *_parameter_texts(definition["parameters"])])[:20_000]
        examples = tuple(map(Lesson, definition["examples"]))
        return cls(
            skill_id,
            text,
            terms.ids(terms.words(everything)),
            terms.ids(terms.fragments(everything)),
            examples,
        )


@dataclass(frozen=True, eq=False)
class Request:
    words: np.ndarray
    fragments: np.ndarray
    vector: np.ndarray | None

    @classmethod
    def of(cls, text: str, vector: np.ndarray | None) -> "Request":
        return cls(words_of(text), _fragments_of(text), vector)


@lru_cache(maxsize=32_768)
def words_of(text: str) -> np.ndarray:
    return np.unique(terms.ids(terms.words(text[:MAX_REQUEST])))


@lru_cache(maxsize=4096)
def _fragments_of(text: str) -> np.ndarray:
    return np.unique(terms.ids(terms.fragments(text[:MAX_REQUEST])))


def _parameter_texts(parameters: dict[str, Any]) -> Iterator[str]:
    for _path, schema in walk(parameters):
        yield from schema.get("properties", {})
        yield schema.get("description", "")
        yield from map(str, schema.get("enum", ()))
