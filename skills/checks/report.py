"""All checks of one definition, saved or not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from skills.access import policy
from skills.access.models import Principal
from skills.checks import gate, impact, lint, overlap
from skills.registry.models import Skill, Version
from skills.routing import whatif
from skills.routing.meaning import vectors
from skills.routing.ranking.texts import Document


@dataclass(frozen=True)
class Report:
    lint: list[lint.Remark]
    neighbours: list[whatif.Neighbour]
    # The skills whose overlap needs a reason.
    overlaps: list[str]
    impact: impact.Impact
    # The checks that an admin has made blocking.
    blocking: set[str]
    # Whether texts are still being embedded, so that asking again will tell more.
    is_partial: bool


def of_version(actor: Principal, version: Version, *, wait: bool = False) -> Report:
    return of(actor, version.skill, version.definition, wait=wait)


def of(
    actor: Principal,
    skill: Skill,
    whole: Mapping[str, Any],
    *,
    wait: bool = False,
    watched: Sequence[impact.Watched] = (),
) -> Report:
    """`skill` need not be saved. With `wait`, missing vectors are made now instead of in the background."""
    policy.require(actor, policy.Action.READ)
    draft = Document.of(skill.pk or 0, skill.name, whole)
    budget = vectors.ALL if wait else vectors.AT_ONCE
    return Report(
        lint=lint.remarks(skill.name, whole),
        neighbours=whatif.neighbours([draft], budget=budget)[0],
        overlaps=overlap.to_explain([draft], budget=budget)[0],
        impact=impact.of(actor, draft, wait=wait, watched=watched),
        blocking=gate.blocking(skill),
        is_partial=vectors.backlog() > 0,
    )
