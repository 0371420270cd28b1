"""Which requests a draft would win and lose, in the router's view."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.generation import snapshot
from skills.access.models import Principal
from skills.checks import cases, traffic
from skills.checks.models import Case
from skills.registry.models import Skill
from skills.routing import catalogue, whatif
from skills.routing.meaning import vectors
from skills.routing.ranking.texts import Document

MOST_SHOWN = 20
_MOST_AWAITED = 500


@dataclass(frozen=True)
class Group:
    # None stands for requests that no skill fits.
    skill: Skill | None
    count: int
    # The newest of those that the actor may read.
    requests: list[str]
    # How many the actor may not read.
    hidden: int


@dataclass(frozen=True)
class Watched:
    """A request that is shown whether or not the draft moves it."""

    request: str
    belongs_to: Skill
    # Why it is thought to belong there.
    evidence: str
    origin: traffic.Origin


@dataclass(frozen=True)
class Outcome:
    # None unless the actor may read it.
    request: str | None
    belongs_to: Skill
    evidence: str
    was_right: bool
    is_right: bool


@dataclass(frozen=True)
class Impact:
    logged: int
    cases: int
    # Left out, because they are still being embedded.
    waiting: int
    # Requests that the skill has with the draft and without it.
    kept: int
    # By the skill that has them now, and by the one that would get them.
    won: list[Group]
    lost: list[Group]
    # Cases, by the skill that they belong to.
    broken: list[Group]
    mended: list[Group]
    # The skill's own cases that fail with the draft, and failed without it too.
    still_failing: list[Group]
    # Those that still go wrong come first.
    watched: list[Outcome]

    @property
    def watched_right_before(self) -> int:
        return sum(outcome.was_right for outcome in self.watched)

    @property
    def watched_right_after(self) -> int:
        return sum(outcome.is_right for outcome in self.watched)

    @property
    def won_count(self) -> int:
        return sum(group.count for group in self.won)

    @property
    def lost_count(self) -> int:
        return sum(group.count for group in self.lost)

    @property
    def broken_count(self) -> int:
        return sum(group.count for group in self.broken)

    @property
    def note(self) -> str:
        view = _("This is the router's view: which skill it ranks first. A model may choose otherwise.")
        if self.logged:
            return view
        absent = _("No request texts have arrived yet. Agents send them as “query” when they route or call.")
        return f"{absent} {view}"


def of(actor: Principal, draft: Document, *, wait: bool = False, watched: Sequence[Watched] = ()) -> Impact:
    logged, every_case = traffic.newest(), all_cases()
    origins: dict[str, set[traffic.Origin]] = {}
    for one in watched:
        origins.setdefault(one.request, set()).add(one.origin)
    for case in every_case:
        origins.setdefault(case.request, set()).add((case.created_by_id, case.skill_id))
    for text, own in logged.items():
        origins.setdefault(text, set()).update(own)
    if wait and origins:
        catalogue.live(snapshot(), complete=True)
        vectors.of(list(origins)[: len(every_case) + _MOST_AWAITED], budget=vectors.ALL, requests=True)
    replays, waiting = whatif.Change(draft).replay(list(origins))
    skills: dict[int | None, Skill] = {skill.pk: skill for skill, _document in whatif.others()}

    def is_readable(text: str) -> bool:
        return any(
            policy.may_read_request(actor, caller_id=caller, skill=skills.get(skill))
            for caller, skill in origins[text]
        )

    def grouped(moves: Iterable[tuple[int | None, str]]) -> list[Group]:
        return _grouped(moves, skills, is_readable)

    me, by_text = draft.skill_id, {replay.request: replay for replay in replays}
    judged = [
        (
            case,
            cases.holds(case, case.skill_id, replay.before),
            cases.holds(case, case.skill_id, replay.after),
        )
        for case in every_case
        if (replay := by_text.get(case.request))
    ]
    outcomes = [
        Outcome(
            one.request if is_readable(one.request) else None,
            one.belongs_to,
            one.evidence,
            was_right=replay.before == one.belongs_to.pk,
            is_right=replay.after == one.belongs_to.pk,
        )
        for one in watched
        if (replay := by_text.get(one.request))
    ]
    return Impact(
        logged=len(logged),
        cases=len(every_case),
        waiting=waiting,
        kept=sum(r.before == r.after == me for r in replays),
        won=grouped((r.before, r.request) for r in replays if r.after == me != r.before),
        lost=grouped((r.after, r.request) for r in replays if r.before == me != r.after),
        broken=grouped((c.skill_id, c.request) for c, before, after in judged if before and not after),
        mended=grouped((c.skill_id, c.request) for c, before, after in judged if after and not before),
        still_failing=grouped(
            (me, c.request) for c, before, after in judged if c.skill_id == me and not (before or after)
        ),
        watched=sorted(outcomes, key=lambda outcome: outcome.is_right),
    )


def all_cases() -> list[Case]:
    light = Case.objects.filter(skill__archived_at=None).defer("arguments", "expected_result")
    return snapshot().get("cases", lambda: list(light))


def _grouped(
    moves: Iterable[tuple[int | None, str]],
    skills: dict[int | None, Skill],
    is_readable: Callable[[str], bool],
) -> list[Group]:
    by_skill: dict[int | None, list[str]] = {}
    for skill_id, text in moves:
        by_skill.setdefault(skill_id, []).append(text)
    groups = []
    for skill_id, texts in by_skill.items():
        readable = list(filter(is_readable, texts))
        groups.append(
            Group(skills.get(skill_id), len(texts), readable[:MOST_SHOWN], len(texts) - len(readable))
        )
    return sorted(groups, key=lambda group: -group.count)
