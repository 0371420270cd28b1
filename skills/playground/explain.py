"""How the whole catalogue ranks for a request, and why."""

import re
from dataclasses import dataclass

import numpy as np

from skills.access import policy
from skills.access.models import Principal
from skills.calls.models import Route, Source
from skills.registry.models import Version
from skills.routing import router
from skills.routing.ranking import terms
from skills.routing.ranking.index import Hit

_MOST_WORDS = 12


@dataclass(frozen=True)
class Row:
    version: Version
    hit: Hit
    shared_words: list[str]
    granted: bool


def rank(
    actor: Principal, query: str, *, domain: str = "", limit: int = router.DEFAULT_LIMIT
) -> tuple[Route, list[Row]]:
    ranking = router.route(
        actor, query, limit=limit, domain=domain, source=Source.PLAYGROUND, granted_only=False
    )
    reach, spelt = policy.reach(actor), _spellings(ranking.route.query)
    ids = terms.ids(spelt)
    rows = []
    for result in ranking.results:
        found = np.isin(ids, result.hit.document.words)
        shared = [word for word, is_shared in zip(spelt.values(), found, strict=True) if is_shared]
        rows.append(Row(result.version, result.hit, shared[:_MOST_WORDS], reach.covers(result.version)))
    return ranking.route, rows


def _spellings(query: str) -> dict[str, str]:
    """Each term of the request, with the word that it is the stem of."""
    spelt: dict[str, str] = {}
    for word in re.findall(r"\w+", terms.spaced(query)):
        found = terms.words(word)
        for term in found:
            spelt.setdefault(term, word.lower() if len(found) == 1 else term)
    return spelt
