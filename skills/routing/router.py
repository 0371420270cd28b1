"""Finding the best skills for a request, among those that the caller may use."""

from dataclasses import dataclass

import numpy as np
from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.generation import snapshot
from skills.access.models import Principal
from skills.calls.models import Route, Source
from skills.core import jsontext
from skills.core.errors import Invalid
from skills.core.redaction import Redactor
from skills.core.turns import writing
from skills.registry.models import Version
from skills.rollout import serving
from skills.routing import catalogue, plausibility
from skills.routing.meaning import vectors
from skills.routing.ranking.index import Hit
from skills.routing.ranking.texts import MAX_REQUEST, Request

DEFAULT_LIMIT, MAX_LIMIT = 10, 128
_RECORDED = 20


@dataclass(frozen=True)
class Result:
    # The one that this session would call.
    version: Version
    hit: Hit


@dataclass(frozen=True)
class Ranking:
    route: Route
    results: list[Result]


def route(
    actor: Principal,
    query: str,
    *,
    limit: int = DEFAULT_LIMIT,
    domain: str = "",
    session: str = "",
    source: str = Source.REST,
    granted_only: bool = True,
) -> Ranking:
    """Staff may turn `granted_only` off, to see how the whole catalogue ranks."""
    policy.require(actor, policy.Action.USE if granted_only else policy.Action.READ)
    if not query.strip():
        raise Invalid.at("query", _("Required."))
    if not 1 <= limit <= MAX_LIMIT:
        raise Invalid.at("limit", _("Use a whole number from 1 to %(limit)d.") % {"limit": MAX_LIMIT})
    query = jsontext.storable(query, MAX_REQUEST)
    cached = snapshot()
    index, reach = catalogue.live(cached).index, policy.reach(actor, cached)
    offers = cached.get(
        "offers by id", lambda: {offer.skill.pk: offer for offer in serving.catalogue(cached)}
    )

    def rows_by_domain() -> dict[str | None, np.ndarray]:
        rows: dict[str | None, list[int]] = {}
        for row, offer in enumerate(offers.values()):
            if offer.skill.live and not (granted_only and offer.obstacle(reach)):
                for key in (None, offer.skill.live.domain):
                    rows.setdefault(key, []).append(row)
        return {key: np.array(some) for key, some in rows.items()}

    allowed = cached.get(("routable", reach if granted_only else None), rows_by_domain).get(domain or None)
    chosen, splits = {}, catalogue.candidates(cached)
    if splits and allowed is not None:
        # A session on a candidate is ranked by the candidate's text, so a description rolls out whole.
        breakers, allowed = serving.tripped(), allowed.copy()
        for alternate, (row, candidate) in enumerate(splits.items(), len(offers)):
            chosen[candidate.skill_id] = offers[candidate.skill_id].choose(actor, reach, session, breakers)[0]
            if chosen[candidate.skill_id] == candidate:
                allowed[allowed == row] = alternate
    request = Request.of(query, vectors.of_request(query) if index.semantic and allowed is not None else None)
    hits = [] if allowed is None else index.rank(request, limit, allowed)
    ids = [hit.document.skill_id for hit in hits]
    versions = [chosen.get(pk) or offers[pk].choose(actor, reach, session)[0] for pk in ids]
    results = list(map(Result, versions, hits))
    record = Route(
        caller=actor,
        source=source,
        session=session,
        query=jsontext.storable(Redactor().text(query), MAX_REQUEST),
        domain=jsontext.storable(domain, 128),
        matched=allowed is not None and plausibility.is_match(index, request, hits, len(allowed)),
        skill_ids=ids[:_RECORDED],
    )
    with writing():
        record.save(force_insert=True)
    return Ranking(record, results)
