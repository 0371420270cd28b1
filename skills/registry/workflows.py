"""What a workflow needs of other skills: that they exist, how strong they are, and which versions run."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from skills.access.models import Effect, Principal
from skills.audit import log as audit
from skills.core.errors import Conflict, Invalid, Problem
from skills.registry import lookup
from skills.registry.kinds.workflow import Step, placed
from skills.registry.models import Skill, Version

MAX_NESTING = 3
_strength = Effect.values.index


def is_workflow(executor: dict[str, Any]) -> bool:
    return executor["type"] == "workflow"


def children(version: Version) -> Iterator[tuple[Step, Version | None]]:
    """Each step with its pinned version or, before approval, the one that it stands for now."""
    pinned = Version.objects.select_related("skill").in_bulk(version.pins.values())
    for _field, step in placed(version.executor):
        yield step, pinned[version.pins[step["id"]]] if version.pins else _child(step)


def _child(step: Step) -> Version | None:
    skill = Skill.objects.filter(lookup.named(step["skill"])).first()
    if skill is None:
        return None
    if "version" in step:
        return skill.versions.filter(label=step["version"]).first()
    return skill.versions.filter(pk=skill.live_id or skill.head_id or 0).first()


def settled(skill: Skill, whole: dict[str, Any]) -> dict[str, Any]:
    """A definition as it is saved: a workflow's steps are checked, and decide its effect."""
    if not is_workflow(whole["executor"]):
        return whole
    problems: list[Problem] = []
    effects = []
    for field, step in placed(whole["executor"]):
        child = _child(step)
        if fault := _fault(skill, step, child):
            part = "version" if child is None and _is_other_skill(skill, step) else "skill"
            problems.append({"field": f"executor.{field}.{part}", "reason": fault})
        elif child:
            effects.append(child.effect)
    if problems:
        raise Invalid(problems)
    return {**whole, "effect": max(effects, key=_strength)}


def pin(actor: Principal, approved: list[Version]) -> None:
    """The last part of approving, so that children from the same batch are approved and live by now."""
    for version in approved:
        if not is_workflow(version.executor):
            continue
        chosen = {}
        for step, child in children(version):
            if fault := _fault(version.skill, step, child) or (child and _unfit(version, child)):
                words = {"version": version, "step": step["id"], "fault": fault}
                raise Conflict(_("%(version)s, step %(step)s: %(fault)s Nothing was changed.") % words)
            assert child is not None
            chosen[step["id"]] = child
        version.pins = {step_id: child.pk for step_id, child in chosen.items()}
        Version.objects.filter(pk=version.pk).update(pins=version.pins)
        facts = {step_id: str(child) for step_id, child in chosen.items()}
        audit.record(actor, "version.pin", version, after=facts, skill_id=version.skill_id)


def _is_other_skill(skill: Skill, step: Step) -> bool:
    return Skill.objects.filter(lookup.named(step["skill"])).exclude(pk=skill.pk).exists()


def _fault(skill: Skill, step: Step, child: Version | None) -> str:
    if step["skill"] in (skill.name, skill.alias):
        return _("A workflow cannot be one of its own steps: that is a cycle.")
    if child is None and _is_other_skill(skill, step):
        return _("%(skill)s has no version %(version)s.") % step
    if child is None:
        return _("There is no skill named %(skill)s. Register it first.") % step
    if child.executor["type"] == "external":
        return _("%(skill)s is external: it runs in the agent, so it cannot be a step.") % step
    return _nesting_fault(skill, child)


def _nesting_fault(skill: Skill, child: Version) -> str:
    level = {child}
    for _depth in range(MAX_NESTING):
        if not (nested := [version for version in level if is_workflow(version.executor)]):
            return ""
        level = {below for version in nested for _step, below in children(version) if below}
        if any(version.skill_id == skill.pk for version in level):
            return _("%(skill)s leads back to this workflow: that is a cycle.") % {"skill": child.skill}
    return _("Workflows may be nested %(limit)d deep at most.") % {"limit": MAX_NESTING}


def _unfit(workflow: Version, child: Version) -> str:
    if child.state != Version.State.APPROVED:
        return _("%(child)s is not approved. Approve it first, or in the same batch.") % {"child": child}
    if child.skill.archived_at:
        return _("%(skill)s is archived. Restore it first.") % {"skill": child.skill}
    if _strength(child.effect) > _strength(workflow.effect):
        reason = _("%(child)s now has a stronger effect than the workflow, which needs a new version.")
        return reason % {"child": child}
    return ""
