"""What one principal may report, and the rows that its reports become."""

from django.db.models import Q
from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.models import Grant, Principal, Role
from skills.calls.models import SUCCEEDED, Call, ErrorClass, Source, Status
from skills.core import jsontext
from skills.core.errors import Forbidden
from skills.core.redaction import Redactor
from skills.execution.intake import MAX_QUERY
from skills.importers.history.fields import Reported
from skills.registry import lookup
from skills.registry.models import Skill, Version
from skills.rollout.models import ACTIVE, Rollout


class Reporter:
    """Operators tell of any skill. Others tell of what they are granted, and all else looks unknown."""

    def __init__(self, actor: Principal, source: Source) -> None:
        policy.require(actor, policy.Action.USE)
        self.actor, self._source = actor, source
        self._is_operator = policy.may(actor, policy.Action.OPERATE)
        makes_calls = Role.AGENT in actor.roles or Grant.objects.filter(policy.held_by(actor)).exists()
        if not (self._is_operator or makes_calls):
            raise Forbidden(_("This needs the operator role, or a grant for the skills that you report."))
        self._reach, self._redactor = policy.reach(actor), Redactor()
        self._skills: dict[str, Skill] = {}
        self._versions: dict[int, dict[str, int]] = {}
        self._rollouts: dict[int, Rollout] = {}

    def prepare(self, names: set[str]) -> None:
        """Look up the names of a batch at once. A long import sees a rollout move or end."""
        active = Rollout.objects.filter(state__in=ACTIVE).select_related("candidate")
        self._rollouts = {rollout.skill_id: rollout for rollout in active}
        names = {jsontext.storable(name, 256) for name in names if name} - self._skills.keys()
        found = lookup.skills_for(self.actor).filter(Q(name__in=names) | Q(alias__in=names))
        skills = list(found.select_related(None).select_related("live"))
        for skill in skills:
            self._skills[skill.name] = self._skills[skill.alias] = skill
        versions = Version.objects.filter(skill__in=skills)
        if not self._is_operator:
            versions = versions.filter(state=Version.State.APPROVED)
        for skill_id, label, pk in versions.values_list("skill", "label", "pk"):
            self._versions.setdefault(skill_id, {})[label] = pk

    def skill(self, name: str) -> Skill | None:
        return self._skills.get(name)

    def obstacle(self, name: str) -> str:
        skill = self.skill(name)
        if self._is_operator or (skill and skill.live and self._reach.covers(skill.live)):
            return ""
        return str(lookup.no_such_skill(name))

    def redacted(self, text: str, limit: int) -> str:
        return jsontext.storable(self._redactor.text(text[: 4 * limit]), limit)

    def call(self, told: Reported) -> Call:
        skill, expected = self.skill(told.skill), self.skill(told.expected_skill)
        labels = self._versions.get(skill.pk, {}) if skill else {}
        call = Call(
            at=told.at,
            skill_id=skill.pk if skill else None,
            skill_name=skill.name if skill else told.skill,
            version_id=labels.get(told.version) or labels.get(told.version.lstrip("vV")),
            caller_id=self.actor.pk,
            source=self._source,
            session=jsontext.storable(told.session, 256),
            query=self.redacted(told.query, MAX_QUERY),
            expected_skill_id=expected.pk if expected else None,
            status=told.status,
            attempts=int(told.status not in (Status.INVALID_PARAMS, Status.REFUSED)),
            latency_ms=told.latency_ms,
            external_id=told.id,
        )
        if told.status not in SUCCEEDED:
            call.error_code = self.redacted(told.error_code, 64)
            call.message = self.redacted(told.message, 200)
            if told.status == Status.INVALID_PARAMS:
                call.error_class = ErrorClass.PARAMETER
                if told.invalid_field:
                    call.errors = [{"field": self.redacted(told.invalid_field, 64), "reason": call.message}]
            elif "timeout" in call.error_code.lower():
                call.error_class = ErrorClass.ENVIRONMENT
        if skill and (rollout := self._rollouts.get(skill.pk)) and self._counts(call, rollout):
            call.rollout_id, call.share = rollout.pk, rollout.percent
        return call

    def _counts(self, call: Call, rollout: Rollout) -> bool:
        return (
            call.version_id in (rollout.stable_id, rollout.candidate_id)
            # Many reporters write whole seconds.
            and call.at >= rollout.started_at.replace(microsecond=0)
            and self.actor.pk not in rollout.pinned
            and (self._is_operator or self._reach.covers(rollout.candidate))
        )

    def take_turn(self) -> None:
        """Inside a transaction: makes this principal's other imports wait, so that an id is stored once."""
        list(Principal.objects.select_for_update(no_key=True).filter(pk=self.actor.pk).values_list("pk"))
