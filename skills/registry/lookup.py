"""Finding skills and versions on behalf of an actor."""

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.models import Principal
from skills.core.errors import NotFound
from skills.packages import contents
from skills.registry.models import Skill, Version


def named(reference: str) -> Q:
    """Registration keeps names and aliases apart, so this matches one skill at most."""
    return Q(name=reference) | Q(alias=reference)


def skills_for(actor: Principal) -> QuerySet[Skill]:
    return Skill.objects.filter(policy.visible_skills(actor)).select_related("team", "head")


def no_such_skill(reference: str) -> NotFound:
    return NotFound(_("No skill named %(name)s is available to you.") % {"name": reference[:128]})


def get_skill(actor: Principal, reference: str) -> Skill:
    if skill := skills_for(actor).filter(named(reference)).first():
        return skill
    raise no_such_skill(reference)


def versions_for(actor: Principal) -> QuerySet[Version]:
    policy.require(actor, policy.Action.READ)
    return Version.objects.select_related("skill__team", "created_by", "submitted_by", "reviewed_by")


def get_version(actor: Principal, pk: int) -> Version:
    if version := versions_for(actor).filter(pk=pk).first():
        return version
    raise NotFound(_("There is no version with the id %(id)s.") % {"id": pk})


def version_of(skill: Skill, label: str) -> Version:
    if version := skill.versions.filter(label=label).first():
        return version
    raise NotFound(_("%(skill)s has no version %(version)s.") % {"skill": skill.name, "version": label})


def bundled_file(actor: Principal, skill: Skill, label: str, path: str) -> bytes:
    """For staff, and for whoever may call that version of an instructions skill."""
    version = skill.versions.filter(Q(label=label) if label else Q(pk=skill.head_id or 0)).first()
    if version and version.executor["type"] == "instructions":
        may_call = version.state == Version.State.APPROVED and policy.reach(actor).covers(version)
        files = contents.of(version.executor) if may_call or policy.may(actor, policy.Action.READ) else {}
        if path in files:
            return files[path]
    raise NotFound(_("No bundled file of this path is available to you."))
