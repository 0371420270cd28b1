"""One change to many skills, all or nothing. Each is authorised and audited as if it were made alone."""

from collections.abc import Sequence

from django.db.models import TextChoices
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from skills.access import policy
from skills.access.generation import governed_change
from skills.access.models import Principal, Team
from skills.access.policy import Action
from skills.core.errors import Invalid
from skills.registry import upkeep
from skills.registry.models import Skill
from skills.rollout import releases

# Other governed changes wait for this one.
MAX_SKILLS = 1000


class Change(TextChoices):
    DISABLE = "disable", gettext_lazy("Disable")
    ENABLE = "enable", gettext_lazy("Enable")
    ARCHIVE = "archive", gettext_lazy("Archive")
    RESTORE = "restore", gettext_lazy("Restore")
    SET_TEAM = "set_team", gettext_lazy("Move to a team")
    ADD_TAGS = "add_tags", gettext_lazy("Add tags")
    REMOVE_TAGS = "remove_tags", gettext_lazy("Remove tags")


NEEDS = {
    Change.DISABLE: Action.OPERATE,
    Change.ENABLE: Action.OPERATE,
    Change.ARCHIVE: Action.RETIRE,
    Change.RESTORE: Action.RETIRE,
    Change.SET_TEAM: Action.ADMINISTER,
    Change.ADD_TAGS: Action.WRITE,
    Change.REMOVE_TAGS: Action.WRITE,
}
TAGGING = (Change.ADD_TAGS, Change.REMOVE_TAGS)


def check(actor: Principal, change: Change, count: int) -> None:
    policy.require(actor, NEEDS[change])
    if not 0 < count <= MAX_SKILLS:
        raise Invalid.at("skills", _("Choose from 1 to %(limit)d skills.") % {"limit": MAX_SKILLS})


def apply(
    actor: Principal,
    change: Change,
    skills: Sequence[Skill],
    *,
    reason: str = "",
    team: Team | None = None,
    tags: Sequence[str] = (),
) -> None:
    check(actor, change, len(skills))
    tags = upkeep.checked_tags(tags)
    if change in TAGGING and not tags:
        raise Invalid.at("tags", _("Required."))
    with governed_change():
        for skill in skills:
            upkeep.reload(skill)
            match change:
                case Change.DISABLE | Change.ENABLE:
                    upkeep.set_enabled(actor, skill, change == Change.ENABLE, reason)
                case Change.ARCHIVE:
                    releases.archive(actor, skill, reason)
                case Change.RESTORE:
                    upkeep.restore(actor, skill, reason)
                case Change.SET_TEAM:
                    upkeep.relabel(actor, skill, team=team)
                case Change.ADD_TAGS:
                    upkeep.relabel(actor, skill, tags=[*skill.tags, *tags])
                case Change.REMOVE_TAGS:
                    upkeep.relabel(actor, skill, tags=[tag for tag in skill.tags if tag not in tags])
