"""The call log."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.api.inputs import Id, Input, Text
from console.api.outputs import Row, name_of
from console.api.view import View
from console.filters import CallFilters
from skills.access import policy
from skills.access.policy import Action
from skills.calls import lookup
from skills.calls.models import Call
from skills.execution import answers, paging

# What a user typed or an upstream said, and what may quote either.
_PRIVATE = ("query", "message", "errors", "repairs", "arguments", "result")


class CallSerializer(Row):
    call_id = serializers.UUIDField(source="pk")
    skill = serializers.CharField(source="skill_name")
    version = name_of("version.label")
    caller = serializers.CharField(source="caller.name")
    status = serializers.CharField(source="public_status")
    rollout = serializers.IntegerField(source="rollout_id", allow_null=True)
    parent = serializers.UUIDField(source="parent_id", allow_null=True)  # type: ignore[assignment]
    expected_skill = name_of("expected_skill.name")
    payload_hidden = serializers.SerializerMethodField(
        help_text=f"If true, these are null: {', '.join(_PRIVATE)}."
    )

    class Meta:
        model = Call
        fields: tuple[str, ...] = (
            *("call_id", "at", "skill", "version", "status", "caller", "source", "session", "route_id"),
            *("parent", "step", "fallback_status", "expected_skill"),
            *("rollout", "latency_ms", "attempts", "error_code", "error_class", "recoverable"),
            *("payload_hidden", "query", "message", "errors", "repairs"),
        )
        extra_kwargs = {name: {"allow_null": True} for name in _PRIVATE}

    def get_payload_hidden(self, call: Call) -> bool:
        return not policy.may_read_payload(self.context["actor"], call)

    def to_representation(self, instance: Call) -> dict[str, Any]:
        shown = super().to_representation(instance)
        if shown["payload_hidden"]:
            shown.update({name: None for name in _PRIVATE if name in shown})
        return shown


class CallDetailSerializer(CallSerializer):
    arguments = serializers.JSONField(source="payload.arguments", allow_null=True)
    result = serializers.JSONField(source="payload.result", allow_null=True)
    detail = serializers.CharField(
        source="payload.detail", allow_null=True, help_text="The cause of a failure. Never shown to an agent."
    )

    log = serializers.CharField(source="payload.log", allow_null=True, help_text="Never shown to an agent.")

    class Meta(CallSerializer.Meta):
        fields = (*CallSerializer.Meta.fields, "arguments", "result", "detail", "log")

    def to_representation(self, instance: Call) -> dict[str, Any]:
        shown = super().to_representation(instance)
        actor = self.context["actor"]
        # The cause of a refusal would tell a caller whether a skill that it may not see exists.
        if not policy.may_read_payloads_of(actor, instance.skill):
            shown["detail"] = shown["log"] = None
        # The logged result is redacted and capped. Whoever polls needs the real one.
        if instance.caller_id == actor.pk and (answer := answers.stored(instance.pk)):
            shown.update(answer.body)
        return shown


class Calls(View):
    needs = {"GET": Action.USE}
    filters = CallFilters

    @extend_schema(responses=CallSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Calls and refusals, newest first. An agent gets its own."""
        return self.page(CallSerializer, self.filtered(lookup.calls_for(self.actor)))


class OneCall(View):
    needs = {"GET": Action.USE}

    @extend_schema(responses=CallDetailSerializer)
    def get(self, request: Request, pk: UUID) -> Response:
        """A call with its payload. Poll this while `status` is `pending`."""
        return self.one(CallDetailSerializer, lookup.get_call(self.actor, pk))


class PlaceSerializer(Input):
    path = Text(required=False, help_text="A JSON Pointer from `truncated`. By default, the first one.")
    offset = Id(default=0)


class ResultPageSerializer(serializers.Serializer):
    path = serializers.CharField()
    total = serializers.IntegerField()
    offset = serializers.IntegerField()
    result = serializers.JSONField()
    next_offset = serializers.IntegerField(allow_null=True)
    truncated = serializers.JSONField(help_text="Where an item of this page was itself cut.")


class ResultPage(View):
    needs = {"GET": Action.USE}

    @extend_schema(parameters=[PlaceSerializer], responses=ResultPageSerializer)
    def get(self, request: Request, pk: UUID) -> Response:
        """More of a result that was cut. For its caller only."""
        place = self.query(PlaceSerializer)
        return self.one(ResultPageSerializer, paging.page(self.actor, pk, place.get("path"), place["offset"]))
