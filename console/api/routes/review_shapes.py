"""Reviews and findings as JSON."""

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from analytics.flag_kinds import Kind
from analytics.review import reviews
from analytics.review.models import Decision, Finding, FollowUp, Review
from console.api.inputs import ClosedInput, PrincipalName, Text
from console.api.outputs import Row, name_of, texts


@extend_schema_field({"type": "string", "enum": [*Decision.values, None], "nullable": True})
class DecisionName(Text):
    def to_representation(self, value: str) -> str | None:  # type: ignore[override]
        return value or None


class FindingSerializer(Row):
    skill = serializers.CharField(source="skill.name")
    kind = serializers.ChoiceField(Kind.values)
    summary = serializers.CharField()
    details = texts()
    remedy = serializers.CharField()
    decision = DecisionName(allow_null=True)
    owner = name_of("owner.name")
    merge_into = name_of("merge_into.name")
    decided_by = name_of("decided_by.name")

    class Meta:
        model = Finding
        fields = (
            *("id", "review", "skill", "kind", "evidence", "summary", "details", "remedy", "calls_affected"),
            *("earlier", "carried_over", "stale"),
            *("decision", "owner", "note", "keep_until", "merge_into", "decided_by", "decided_at"),
        )


class DecisionSerializer(ClosedInput):
    decision = DecisionName(required=False, allow_null=True, help_text="Null makes it undecided again.")
    owner = PrincipalName(required=False, allow_null=True)
    note = Text(required=False, max_length=4000)
    keep_until = serializers.DateField(required=False, help_text="Needed for `keep`.")
    merge_into = Text(required=False, allow_null=True, help_text="For `merge`: the skill that stays.")


class FollowUpSerializer(Row):
    finding = FindingSerializer()
    before = serializers.JSONField(source="finding.evidence")

    class Meta:
        model = FollowUp
        fields = ("finding", "outcome", "before", "after", "new_version")


class ReviewRowSerializer(Row):
    state = serializers.CharField(help_text="preparing, open or closed.")
    finding_count = serializers.IntegerField()
    undecided = serializers.IntegerField()

    class Meta:
        model = Review
        fields: tuple[str, ...] = (
            *("id", "state", "due_on", "requested_by", "created_at", "opened_at", "closed_at"),
            *("start", "end", "figures", "finding_count", "undecided"),
        )


class ReviewSerializer(ReviewRowSerializer):
    findings = serializers.SerializerMethodField()
    follow_ups = serializers.SerializerMethodField()

    class Meta(ReviewRowSerializer.Meta):
        fields = (*ReviewRowSerializer.Meta.fields, "findings", "follow_ups")

    @extend_schema_field(FindingSerializer(many=True))
    def get_findings(self, review: Review) -> object:
        return FindingSerializer(reviews.findings(review), many=True).data

    @extend_schema_field(FollowUpSerializer(many=True))
    def get_follow_ups(self, review: Review) -> object:
        return FollowUpSerializer(reviews.follow_ups(review), many=True).data


class RemainingCallerSerializer(serializers.Serializer):
    name = serializers.CharField()
    calls = serializers.IntegerField()
    last_call_at = serializers.DateTimeField()


class DependantsSerializer(serializers.Serializer):
    days = serializers.IntegerField()
    callers = RemainingCallerSerializer(many=True)
    workflows = texts()
    fallback_of = texts(help_text="Skills that fall back to it.")
