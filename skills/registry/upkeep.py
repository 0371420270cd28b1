"""Changes to a skill that need no new version: its owner, its tags, and whether it is in service."""

from collections.abc import Sequence
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.generation import governed_change
from skills.access.models import Principal
from skills.audit import log as audit
from skills.core.errors import Conflict, Invalid
from skills.registry import lookup
from skills.registry.models import Skill, Version

MAX_TAGS = 32


def checked_tags(tags: Sequence[str]) -> list[str]:
    kept = list(dict.fromkeys(tag.strip() for tag in tags if tag.strip()))
    if len(kept) > MAX_TAGS or any(len(tag) > 64 or not tag.isprintable() for tag in kept):
        raise Invalid.at(
            "tags", _("Use up to %(limit)d tags of up to 64 printable characters.") % {"limit": MAX_TAGS}
        )
    return kept


def reload(skill: Skill, *, in_service: bool = False) -> None:
    """Read the skill again inside a governed change, where it can no longer move."""
    try:
        skill.refresh_from_db()
    except Skill.DoesNotExist:
        raise lookup.no_such_skill(skill.name) from None
    if in_service and skill.archived_at:
        raise Conflict(_("%(skill)s is archived. Restore it first.") % {"skill": skill.name})


def relabel(actor: Principal, skill: Skill, **changes: Any) -> None:
    """Change `tags` or `team`. Only an admin moves a skill, because the team reads its payloads."""
    policy.require_edit(actor, skill)
    if changes.get("team", skill.team) != skill.team:
        policy.require(actor, policy.Action.ADMINISTER)
    if "tags" in changes:
        changes["tags"] = checked_tags(changes["tags"])
    change(actor, skill, "skill.change", **changes)


def set_enabled(actor: Principal, skill: Skill, enabled: bool, reason: str = "") -> None:
    policy.require(actor, policy.Action.OPERATE)
    change(actor, skill, "skill.enable" if enabled else "skill.disable", reason, enabled=enabled)


def restore(actor: Principal, skill: Skill, reason: str = "") -> None:
    policy.require(actor, policy.Action.RETIRE)
    change(actor, skill, "skill.restore", reason, archived_at=None)


def make_first_live(actor: Principal, approved: list[Version]) -> None:
    """Part of approving, which has authorised it. Of several versions of one skill, the newest wins."""
    chosen = {version.skill_id: version for version in approved if version.skill.live_id is None}
    now = timezone.now()
    for version in chosen.values():
        Skill.objects.filter(pk=version.skill_id).update(live=version, head=version, went_live_at=now)
        version.skill.live = version
    audit.record_all(
        audit.entry(actor, "skill.publish", v.skill, after={"live_version": v.label}, skill_id=v.skill_id)
        for v in chosen.values()
    )


def change(actor: Principal, skill: Skill, action: str, reason: str = "", **values: Any) -> None:
    """Write and audit. The caller has authorised."""
    with governed_change():
        reload(skill)
        before = _facts(skill)
        Skill.objects.filter(pk=skill.pk).update(**values)
        reload(skill)
        if (after := _facts(skill)) != before:
            audit.record(actor, action, skill, before=before, after=after, skill_id=skill.pk, comment=reason)


def _facts(skill: Skill) -> dict[str, Any]:
    return {
        "team": str(skill.team or ""),
        "tags": skill.tags,
        "enabled": skill.enabled,
        "archived": bool(skill.archived_at),
        "live_version": skill.live.label if skill.live else None,
    }
