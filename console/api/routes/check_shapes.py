"""How checks and cases look in answers."""

from typing import Any

from rest_framework import serializers

from console.api.outputs import name_of, texts
from skills.checks import cases
from skills.checks.models import Expectation


class RemarkSerializer(serializers.Serializer):
    rule = serializers.CharField()
    field = serializers.CharField()
    message = serializers.CharField()
    fix = serializers.CharField()


class NeighbourSerializer(serializers.Serializer):
    skill = serializers.CharField(source="skill.name")
    similarity = serializers.FloatField()
    overlaps = serializers.BooleanField(help_text="Whether it is above the threshold.")


class GroupSerializer(serializers.Serializer):
    skill = name_of("skill.name")
    count = serializers.IntegerField()
    requests = texts(help_text="The newest of those that you may read.")
    hidden = serializers.IntegerField(help_text="How many you may not read.")


class ImpactSerializer(serializers.Serializer):
    note = serializers.CharField()
    logged = serializers.IntegerField(help_text="Distinct logged requests.")
    cases = serializers.IntegerField(help_text="Regression cases of all skills.")
    waiting = serializers.IntegerField(help_text="Left out, because they are still being embedded.")
    kept = serializers.IntegerField()
    won_count = serializers.IntegerField()
    lost_count = serializers.IntegerField()
    won = GroupSerializer(many=True, help_text="By the skill that has them now.")
    lost = GroupSerializer(many=True, help_text="By the skill that would get them.")
    broken = GroupSerializer(many=True, help_text="Cases, by the skill that they belong to.")
    mended = GroupSerializer(many=True)
    still_failing = GroupSerializer(many=True)


class ReportSerializer(serializers.Serializer):
    lint = RemarkSerializer(many=True)
    neighbours = NeighbourSerializer(many=True)
    overlaps = texts(help_text="The skills whose overlap needs a reason on submit.")
    impact = ImpactSerializer()


class CaseSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    request = serializers.CharField(allow_null=True)
    should_reach = serializers.BooleanField()
    arguments = serializers.JSONField(allow_null=True)
    expected_status = serializers.CharField()
    expected_result = serializers.JSONField(allow_null=True)

    def to_representation(self, case: Expectation) -> dict[str, Any]:
        shown = super().to_representation(case)
        if cases.may_read(self.context["actor"], case, self.context["skill"]):
            return shown
        return shown | dict.fromkeys(("request", "arguments", "expected_result"))


class CaseResultSerializer(CaseSerializer):
    id = serializers.IntegerField(source="case_id", allow_null=True, help_text="Null once it is removed.")
    verdict = serializers.CharField(help_text="passed, failed, running, on_request or not_run.")
    routing = serializers.CharField()
    reached = serializers.CharField(help_text="The router's first result.")
    execution = serializers.CharField(help_text="Empty for a case without arguments.")
    call_id = serializers.UUIDField(allow_null=True)
    status = serializers.CharField()
    error_code = serializers.CharField()
    at = serializers.DateTimeField()
