"""The settings, and the audit log."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.api.inputs import ClosedInput, Flag, Text
from console.api.outputs import Row
from console.api.view import View
from console.filters import AuditFilters
from skills.access import options, policy
from skills.access.policy import Action
from skills.audit.models import AuditEntry
from skills.checks import gate
from skills.executors.sandbox import levels
from skills.registry import lookup


def _number(meaning: str) -> serializers.IntegerField:
    return serializers.IntegerField(required=False, help_text=meaning)


class SettingsSerializer(ClosedInput):
    allow_self_approval = Flag(required=False, help_text="For an install with one person.")
    allow_unsandboxed_code = Flag(required=False, help_text="Run Python skills where `sandbox` is none.")
    blocking_checks = serializers.ListField(
        child=serializers.ChoiceField(list(gate.CHECKS)),
        required=False,
        help_text="The checks that refuse a version instead of warning.",
    )
    payload_days = _number("How long arguments and results are kept.")
    request_days = _number("How long request texts are kept.")
    call_days = _number("How long calls are kept. Rollups outlive them.")
    min_success_percent = _number("Under it, a skill is flagged `low_success`.")
    unused_days = _number("After more days without a call, a skill is flagged `unused`.")
    misrouted_percent = _number("With more of its calls belonging elsewhere, a skill is flagged `misrouted`.")
    slow_ms = _number("With a 95th percentile over it, a skill is flagged `slow`.")
    bad_arguments_percent = _number("With more invalid calls, a skill is flagged `bad_arguments`.")
    review_anchor = Text(required=False, help_text="YYYY-MM-DD. Reviews open then, and every 14 days after.")
    time_zone = Text(required=False, help_text="The zone of the schedule, such as `Asia/Shanghai`.")
    sandbox = serializers.SerializerMethodField(help_text="bubblewrap, landlock or none.")

    def get_sandbox(self, _options: options.Options) -> str:
        return levels.active().value


class Settings(View):
    needs = {"GET": Action.ADMINISTER, "PATCH": Action.ADMINISTER}

    @extend_schema(responses=SettingsSerializer)
    def get(self, request: Request) -> Response:
        """The settings that can change while the service runs."""
        return self.one(SettingsSerializer, options.current())

    @extend_schema(request=SettingsSerializer, responses=SettingsSerializer)
    def patch(self, request: Request) -> Response:
        """Change settings. The change is audited."""
        return self.one(SettingsSerializer, options.change(self.actor, **self.body(SettingsSerializer)))


class AuditEntrySerializer(Row):
    class Meta:
        model = AuditEntry
        fields = ("id", "at", "actor", "action", "target", "before", "after", "comment")


class Audit(View):
    needs = {"GET": Action.ADMINISTER}
    filters = AuditFilters

    @extend_schema(responses=AuditEntrySerializer(many=True))
    def get(self, request: Request) -> Response:
        """Who changed what, from what, to what. Newest first."""
        return self.page(AuditEntrySerializer, self.filtered(AuditEntry.objects.all()))


class SkillHistory(View):
    needs = {"GET": Action.READ}

    @extend_schema(responses=AuditEntrySerializer(many=True))
    def get(self, request: Request, skill: str) -> Response:
        """The audit entries of one skill. Those about grants are for admins."""
        found = lookup.get_skill(self.actor, skill)
        entries = AuditEntry.objects.filter(policy.visible_history(self.actor), skill_id=found.pk)
        return self.page(AuditEntrySerializer, entries)
