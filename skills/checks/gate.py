"""What the checks demand of versions that are submitted or approved."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from skills.access import options
from skills.checks import cases, impact, lint, overlap, results
from skills.checks.models import CaseResult, Verdict
from skills.core.errors import Conflict, Invalid, Problem
from skills.registry.models import Skill, Version
from skills.routing import catalogue, whatif
from skills.routing.meaning import vectors

OVERLAP, CASES = "overlap", "cases"
CHECKS: dict[str, Any] = {
    OVERLAP: gettext_lazy("Overlap with another skill, even with a reason"),
    CASES: gettext_lazy("Failing regression cases"),
    **lint.RULES,
}
_MOST_NAMED = 20
# A larger batch routes its cases with the vectors that exist.
_SMALL_BATCH = 20


class Blocked(Invalid):
    """A check that an admin has made blocking."""


def blocking(skill: Skill | None = None) -> set[str]:
    # A name never changes, so blocking on it would freeze a live skill for good.
    return set(options.current().blocking_checks) - ({"name"} if skill and skill.live_id else set())


def before_submit(versions: Sequence[Version], comment: str) -> list[CaseResult]:
    """Refuses, or returns the cases' results to keep. It embeds, so call it outside a transaction."""
    blocks = blocking()
    if blocks & lint.RULES.keys():
        _refuse(Blocked, _lint_problems(versions))
    if OVERLAP in blocks:
        reason = _("%(version)s overlaps %(skills)s, and overlap is blocking here. Reword it, or merge them.")
        _refuse(Blocked, _overlap_problems(versions, "description", reason))
    elif not comment.strip():
        reason = _("%(version)s overlaps %(skills)s. Say how it differs, for the reviewer.")
        _refuse(Invalid, _overlap_problems(versions, "comment", reason))
    if CASES in blocks:
        _refuse(Blocked, _case_problems(versions))
    waits = CASES in blocks or len(versions) <= _SMALL_BATCH
    return results.plan(versions, budget=vectors.ALL if waits else vectors.AT_ONCE)


def before_approval(versions: Sequence[Version]) -> None:
    """A case's call ends after the submission, so its failure can only block the approval."""
    if CASES not in blocking():
        return
    tested = set(CaseResult.objects.filter(version__in=versions).values_list("version", flat=True))
    for version in versions:
        verdicts = {result.verdict for result in results.of(version)} if version.pk in tested else set()
        if verdicts & {Verdict.FAILED, Verdict.RUNNING}:
            reason = _("A case of %(version)s has failed or is still running, and cases are blocking here.")
            raise Conflict(reason % {"version": version})


def _refuse(refusal: type[Invalid], problems: Iterator[Problem]) -> None:
    if first := list(islice(problems, _MOST_NAMED)):
        raise refusal(first)


def _lint_problems(versions: Sequence[Version]) -> Iterator[Problem]:
    reason = _("%(version)s is blocked by the check “%(rule)s”. %(message)s %(fix)s")
    for version in versions:
        blocks = blocking(version.skill)
        for remark in lint.remarks(version.skill.name, version.definition):
            if remark.rule in blocks:
                yield {"field": remark.field, "reason": reason % {"version": version, **vars(remark)}}


def _overlap_problems(versions: Sequence[Version], field: str, reason: str) -> Iterator[Problem]:
    found = overlap.to_explain([catalogue.document(version) for version in versions], budget=vectors.ALL)
    for version, names in zip(versions, found, strict=True):
        if names:
            yield {"field": field, "reason": reason % {"version": version, "skills": ", ".join(names)}}


def _case_problems(versions: Sequence[Version]) -> Iterator[Problem]:
    """The skill's own cases must hold. Those of others must not be broken by it."""
    every_case = impact.all_cases()
    texts = list({case.request for case in every_case})
    reason = _("%(version)s fails regression cases of %(skills)s, and cases are blocking here.")
    for version in versions:
        replays, _waiting = whatif.Change(catalogue.document(version), budget=vectors.ALL).replay(texts)
        by_text = {replay.request: replay for replay in replays}
        failing = {
            case.skill_id
            for case in every_case
            if (replay := by_text.get(case.request))
            and not cases.holds(case, case.skill_id, replay.after)
            and (case.skill_id == version.skill_id or cases.holds(case, case.skill_id, replay.before))
        }
        if failing:
            names = ", ".join(
                Skill.objects.filter(pk__in=failing).values_list("name", flat=True)[:_MOST_NAMED]
            )
            yield {"field": "cases", "reason": reason % {"version": version, "skills": names}}
