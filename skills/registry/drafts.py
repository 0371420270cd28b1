"""Registering skills, and writing drafts of them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import F, Q
from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.generation import governed_change
from skills.access.models import Principal, Team
from skills.audit import log as audit
from skills.core import jsontext
from skills.core.errors import Conflict, Forbidden, Invalid
from skills.core.names import check_name
from skills.registry import definition, lookup, workflows
from skills.registry.aliases import alias_for
from skills.registry.models import Skill, Version
from skills.registry.upkeep import checked_tags, reload


@dataclass(frozen=True)
class Origin:
    """Where a draft's content came from."""

    label: str = ""
    warnings: Sequence[str] = ()
    source: str = ""
    import_digest: str = ""


BY_HAND = Origin()


def register(
    actor: Principal,
    name: str,
    fields: Mapping[str, Any],
    *,
    team: Team | None = None,
    tags: Sequence[str] = (),
    origin: Origin = BY_HAND,
) -> Version:
    """Create a skill with its first draft. It belongs to the actor's team unless an admin names another."""
    policy.require(actor, policy.Action.WRITE)
    check_name(name)
    skill = Skill(name=name, team=team or actor.team, tags=checked_tags(tags), source=origin.source)
    skill.created_by_id = actor.pk
    if not policy.may_edit(actor, skill):
        raise Forbidden(_("Only an admin can register a skill for another team."))
    whole = definition.checked(fields)
    policy.require_executor(actor, whole["executor"])
    with governed_change():
        if holder := Skill.objects.filter(lookup.named(name)).first():
            taken = _("A skill named %(name)s already exists.")
            if holder.name != name:
                taken = _("%(name)s is already the alias of %(holder)s.")
            raise Conflict(taken % {"name": name, "holder": holder.name})
        skill.alias = alias_for(name, _is_taken)
        skill.folded_alias = skill.alias.lower()
        skill.save()
        whole = workflows.settled(skill, whole)
        version = _add(actor, skill, whole, origin, None)
        facts = {"version": version.label, "team": str(skill.team or ""), "digest": version.digest}
        audit.record(actor, "skill.register", skill, after=facts, skill_id=skill.pk)
    return version


def new_version(
    actor: Principal,
    skill: Skill,
    fields: Mapping[str, Any],
    *,
    base: Version | None = None,
    origin: Origin = BY_HAND,
) -> Version:
    """A new draft. Fields that are left out carry over from `base`, by default the live or newest version."""
    policy.require_edit(actor, skill)
    base = base or skill.head
    assert base is not None
    whole = definition.checked(fields, base.definition)
    policy.require_executor(actor, whole["executor"], before=base.skill_id == skill.pk and base.executor)
    with governed_change():
        reload(skill, in_service=True)
        whole = workflows.settled(skill, whole)
        version = _add(actor, skill, whole, origin, base)
        audit.record(actor, "version.create", version, before=base.definition, after=whole, skill_id=skill.pk)
    return version


def edit(actor: Principal, version: Version, fields: Mapping[str, Any], *, revision: int) -> Version:
    """Change a draft. `revision` is the one that the editor started from."""
    policy.require_edit(actor, version.skill)
    before = version.definition
    whole = definition.checked(fields, before)
    policy.require_executor(actor, whole["executor"], before=before["executor"])
    with governed_change():
        whole = workflows.settled(version.skill, whole)
        changed = revision == version.revision and Version.objects.filter(
            pk=version.pk, state=Version.State.DRAFT, revision=revision
        ).update(
            **whole,
            digest=jsontext.digest(whole),
            revision=F("revision") + 1,
            author_ids=_with(actor, version.author_ids),
        )
        if not changed:
            if Version.objects.filter(pk=version.pk, state=Version.State.DRAFT).exists():
                raise Conflict(_("Someone else changed this draft after you opened it."))
            raise Conflict(_("Only a draft can be edited. Make a new version instead."))
        audit.record(actor, "version.edit", version, before=before, after=whole, skill_id=version.skill_id)
    return lookup.get_version(actor, version.pk)


def discard(actor: Principal, version: Version) -> None:
    """Delete a draft, and with the last one the skill, which frees its name."""
    skill = version.skill
    policy.require_edit(actor, skill)
    with governed_change():
        deleted, _by_model = Version.objects.filter(pk=version.pk, state=Version.State.DRAFT).delete()
        if not deleted:
            raise Conflict(_("Only a draft can be discarded."))
        audit.record(actor, "version.discard", version, before=version.definition, skill_id=skill.pk)
        if newest := skill.versions.first():
            Skill.objects.filter(pk=skill.pk, live=None).update(head=newest)
        else:
            for grant in skill.grants.all():
                audit.record(
                    actor, "grant.remove", grant, skill_id=skill.pk, comment=_("The skill was discarded.")
                )
            Skill.objects.filter(pk=skill.pk).delete()


def _is_taken(alias: str) -> bool:
    # Names count too: a path takes either, and must lead to one skill.
    return Skill.objects.filter(Q(folded_alias=alias.lower()) | Q(name=alias)).exists()


def _add(
    actor: Principal, skill: Skill, whole: dict[str, Any], origin: Origin, base: Version | None
) -> Version:
    # Copying an unapproved version must not clear its authors to approve their own words.
    inherited = base.author_ids if base and base.state != Version.State.APPROVED else []
    version = Version.objects.create(
        **whole,
        skill=skill,
        label=_label(skill, origin.label),
        digest=jsontext.digest(whole),
        warnings=list(origin.warnings),
        import_digest=origin.import_digest,
        author_ids=_with(actor, inherited),
        created_by=actor if actor.pk else None,
    )
    if Skill.objects.filter(pk=skill.pk, live=None).update(head=version):
        skill.head = version
    return version


def _with(actor: Principal, author_ids: list[int]) -> list[int]:
    return sorted({*author_ids, actor.pk} - {None})


def _label(skill: Skill, declared: str) -> str:
    used = list(skill.versions.values_list("label", flat=True))
    if declared:
        if not re.fullmatch(r"[\w.+-]{1,64}", declared):
            raise Invalid.at("version", _("Use up to 64 letters, digits, dots, hyphens and plus signs."))
        if declared in used:
            raise Conflict(
                _("%(skill)s already has a version %(version)s.") % {"skill": skill, "version": declared}
            )
        return declared
    # 1 is followed by 2, and 1.2.0 by 1.2.1.
    numbered = re.fullmatch(r"(.{0,50}?)([0-9]{1,9})", used[0]) if used else None
    stem, number = (numbered[1], int(numbered[2]) + 1) if numbered else ("", len(used) + 1)
    while f"{stem}{number}" in used:
        number += 1
    return f"{stem}{number}"
