"""Which overlaps an author must explain."""

from collections.abc import Sequence

from skills.access.generation import snapshot
from skills.registry.models import Skill, Version
from skills.routing import catalogue, whatif
from skills.routing.ranking.texts import Document


def to_explain(drafts: Sequence[Document], *, budget: int) -> list[list[str]]:
    """For each draft, the live or pending skills that it overlaps."""
    live = {skill.pk: (skill, document) for skill, document in whatif.others() if skill.live_id}
    # Whoever approved the live text has accepted its overlaps.
    changed = [d for d in drafts if d.skill_id not in live or live[d.skill_id][1].text != d.text]
    pending = {skill.pk: (skill, document) for skill, document in _pending()}
    found = whatif.neighbours(changed, among=[*live.values(), *pending.values()], budget=budget)
    names = {
        draft: list(dict.fromkeys(neighbour.skill.name for neighbour in nearest if neighbour.overlaps))
        for draft, nearest in zip(changed, found, strict=True)
    }
    return [names.get(draft, []) for draft in drafts]


def _pending() -> list[tuple[Skill, Document]]:
    def load() -> list[tuple[Skill, Document]]:
        versions = Version.objects.filter(state=Version.State.PENDING, skill__archived_at=None)
        return [(v.skill, catalogue.document(v)) for v in versions.select_related("skill").order_by("pk")]

    return snapshot().get("pending documents", load)
