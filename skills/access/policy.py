"""Who may do what, and see which rows. Every surface asks here, and the default answer is no."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

from django.db.models import Q
from django.utils.translation import gettext as _

from skills.access.generation import Snapshot, snapshot
from skills.access.models import Effect, Grant, Principal, Role
from skills.core.errors import Forbidden

if TYPE_CHECKING:
    from skills.calls.models import Call
    from skills.importers.servers.models import Server
    from skills.registry.models import Skill, Version


class Action(Enum):
    PUBLIC = auto()  # sign-in, health and the API's description
    USE = auto()  # list and call what is granted, and read one's own calls
    READ = auto()  # the console, the catalogue and analytics
    WRITE = auto()  # register, edit and submit
    REVIEW = auto()
    OPERATE = auto()
    RETIRE = auto()
    TEACH = auto()  # say which requests belong to a skill
    ADMINISTER = auto()


_ROLES: dict[Action, tuple[Role, ...]] = {
    Action.USE: tuple(Role),
    Action.READ: (Role.VIEWER, Role.AUTHOR, Role.REVIEWER, Role.OPERATOR, Role.ADMIN),
    Action.WRITE: (Role.AUTHOR, Role.ADMIN),
    Action.REVIEW: (Role.REVIEWER, Role.ADMIN),
    Action.OPERATE: (Role.OPERATOR, Role.ADMIN),
    Action.RETIRE: (Role.OPERATOR, Role.ADMIN),
    Action.TEACH: (Role.REVIEWER, Role.OPERATOR, Role.AUTHOR, Role.ADMIN),
    Action.ADMINISTER: (Role.ADMIN,),
}


def roles_for(action: Action) -> list[str]:
    return [role.value for role in _ROLES[action]]


def may(actor: Any, action: Action) -> bool:
    if action is Action.PUBLIC:
        return True
    return isinstance(actor, Principal) and actor.is_active and any(r in actor.roles for r in _ROLES[action])


def require(actor: Any, action: Action) -> None:
    if not may(actor, action):
        raise Forbidden(_("This needs the %(role)s role.") % {"role": _ROLES[action][0].value})


def may_edit(actor: Principal, skill: "Skill") -> bool:
    """Authors without a team share the skills without a team."""
    return may(actor, Action.ADMINISTER) or (may(actor, Action.WRITE) and actor.team_id == skill.team_id)


def require_edit(actor: Principal, skill: "Skill") -> None:
    require(actor, Action.WRITE)
    if not may_edit(actor, skill):
        raise Forbidden(_("%(skill)s is not a skill of your team.") % {"skill": skill.name})


def require_executor(actor: Principal, executor: dict[str, Any], *, before: object = None) -> None:
    """A command runs on this host with no guard at all. Others may only carry one over as it is."""
    if "command" in executor and executor != before and not may(actor, Action.ADMINISTER):
        raise Forbidden(_("Only an admin can set or change the command of an MCP server."))


def require_listing(actor: Principal, executor: dict[str, Any]) -> None:
    """Asking an MCP server for its tools, which happens before anything is approved."""
    require(actor, Action.WRITE)
    require_executor(actor, executor)
    if "auth" in executor and not may(actor, Action.REVIEW):
        raise Forbidden(
            _("Listing tools sends the secret before anything is approved. Ask an admin to add the server.")
        )


def may_manage(actor: Principal, server: "Server") -> bool:
    is_teams = may(actor, Action.WRITE) and actor.team_id == server.team_id
    return may(actor, Action.ADMINISTER) or (is_teams and "command" not in server.executor)


def require_server(actor: Principal, server: "Server") -> None:
    require(actor, Action.WRITE)
    if not may_manage(actor, server):
        raise Forbidden(_("Only an admin can manage a server that is a command, or is another team's."))


def had_a_hand_in(actor: Principal, version: "Version") -> bool:
    return actor.pk is not None and (actor.pk in version.author_ids or actor.pk == version.submitted_by_id)


def needs_admin(version: "Version") -> bool:
    """Code that opens its own connections or files is beyond the egress guard."""
    spec = version.executor
    return spec["type"] == "python" and bool(spec.get("require_network") or spec.get("read_paths"))


def may_decide(actor: Principal, version: "Version", *, self_approval: bool, approving: bool = True) -> bool:
    action = Action.ADMINISTER if approving and needs_admin(version) else Action.REVIEW
    return may(actor, action) and (self_approval or not had_a_hand_in(actor, version))


def require_decide(
    actor: Principal, version: "Version", *, self_approval: bool, approving: bool = True
) -> None:
    require(actor, Action.REVIEW)
    if approving and needs_admin(version) and not may(actor, Action.ADMINISTER):
        reason = _(
            "%(version)s is code that asks for network or file access, so only an admin can approve it."
        )
        raise Forbidden(reason % {"version": version})
    if not may_decide(actor, version, self_approval=self_approval, approving=approving):
        raise Forbidden(
            _(
                "You wrote or submitted %(version)s, so another person must review it. "
                "On a one-person install, an admin can turn on allow_self_approval in Settings."
            )
            % {"version": version}
        )


class Reach:
    """What a set of grants lets its holder call."""

    def __init__(self, grants: Iterable[Grant]) -> None:
        self._grants: dict[int | str | None, list[Grant]] = {}
        for grant in grants:
            self._grants.setdefault(grant.skill_id or grant.domain or None, []).append(grant)

    def grants_for(self, skill_id: int, domain: str, effect: str) -> list[Grant]:
        # Only a grant that names it reaches a destructive skill.
        targets = (skill_id,) if effect == Effect.DESTRUCTIVE else (skill_id, domain, None)
        return [
            grant
            for target in targets
            for grant in self._grants.get(target, ())
            if effect == Effect.READ or grant.max_effect != Effect.READ
        ]

    def covers(self, version: "Version") -> bool:
        return bool(self.grants_for(version.skill_id, version.domain, version.effect))


def held_by(actor: Principal) -> Q:
    """The grants that a principal holds: its own, its team's and its roles'."""
    held = Q(role__in=actor.roles) | Q(principal__in=[actor.pk])
    return held | Q(team=actor.team_id) if actor.team_id else held


def reach(actor: Principal, cached: Snapshot | None = None) -> Reach:
    if not may(actor, Action.USE):
        return Reach(())
    key = ("reach", actor.pk, actor.team_id, *actor.roles)
    return (cached or snapshot()).get(key, lambda: Reach(Grant.objects.filter(held_by(actor))))


def may_try(actor: Principal, skill: "Skill") -> bool:
    """Run any version of the skill, live or not."""
    return may_edit(actor, skill) or may(actor, Action.REVIEW)


def triable_versions(actor: Principal) -> Q:
    if may(actor, Action.REVIEW):
        return Q()
    return Q(skill__team=actor.team_id) if may(actor, Action.WRITE) else Q(pk__in=[])


def require_trial(
    actor: Principal, version: "Version", *, twin: "Version | None", self_approval: bool
) -> bool:
    """True if the trial gets secrets, network, files and the skill's real stores.

    `twin` is the skill's approved version with the same executor, and of several the strongest.
    """
    if not may_try(actor, version.skill):
        raise Forbidden(_("Only the skill's authors and reviewers may try out its versions."))
    if twin and twin.effect != Effect.READ and not reach(actor).covers(twin):
        reason = _(
            "This does what the approved version %(label)s does, which changes data, so it needs a grant."
        )
        raise Forbidden(reason % {"label": twin.label})
    if twin or may_decide(actor, version, self_approval=self_approval):
        return True
    if version.executor["type"] in ("http", "mcp"):
        raise Forbidden(
            _(
                "No approved version sends this request, and it could carry secrets anywhere. "
                "Until it is approved, only a reviewer who may approve it can run it."
            )
        )
    return False


def visible_skills(actor: Principal) -> Q:
    """Staff see the whole catalogue. An agent sees what it could call now."""
    if may(actor, Action.READ):
        return Q()
    if not may(actor, Action.USE):
        return Q(pk__in=[])
    grants = Grant.objects.filter(held_by(actor))

    def granted(among: Any, effect: str) -> Q:
        named = Q(pk__in=among.exclude(skill=None).values("skill"))
        if effect == Effect.DESTRUCTIVE:
            return named & Q(live__effect=effect)
        if among.filter(all=True).exists():
            return Q(live__effect=effect)
        return (named | Q(live__domain__in=among.exclude(domain="").values("domain"))) & Q(
            live__effect=effect
        )

    writing = grants.exclude(max_effect=Effect.READ)
    callable_ = (
        granted(grants, Effect.READ) | granted(writing, Effect.WRITE) | granted(writing, Effect.DESTRUCTIVE)
    )
    return callable_ & Q(enabled=True, archived_at=None)


def visible_calls(actor: Principal) -> Q:
    return Q() if may(actor, Action.READ) else Q(caller=actor)


def visible_history(actor: Principal) -> Q:
    """Of one skill's audit entries. Who may call it is for admins, like the grants themselves."""
    if may(actor, Action.ADMINISTER):
        return Q()
    return ~Q(action__startswith="grant.") if may(actor, Action.READ) else Q(pk__in=[])


def may_read_payloads_of(actor: Principal, skill: "Skill | None") -> bool:
    if may(actor, Action.REVIEW) or may(actor, Action.OPERATE):
        return True
    if skill is None or not may(actor, Action.WRITE):
        return False
    return actor.team_id == skill.team_id if skill.team_id else actor.pk == skill.created_by_id


def may_read_payload(actor: Principal, call: "Call") -> bool:
    """Arguments, results, error messages and request texts."""
    return call.caller_id == actor.pk or may_read_payloads_of(actor, call.skill)


def may_teach(actor: Principal, skill: "Skill") -> bool:
    """Whose word on what belongs to a skill counts in full."""
    return may(actor, Action.REVIEW) or may(actor, Action.OPERATE) or may_edit(actor, skill)


def may_read_request(actor: Principal, *, caller_id: int | None, skill: "Skill | None") -> bool:
    """A request text that is shown apart from its call. `skill` is the one that was called."""
    return (caller_id is not None and caller_id == actor.pk) or may_read_payloads_of(actor, skill)
