"""The description of invoke, which console.api.invoke answers."""

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.api.inputs import Text
from console.api.schema import ProblemSerializer
from console.api.view import View
from skills.access.policy import Action
from skills.execution.intake import TEXT_LIMITS


class InvocationSerializer(serializers.Serializer):
    arguments = serializers.JSONField(default={}, help_text="An object, or the string that a model produced.")

    def get_fields(self) -> dict[str, serializers.Field]:
        texts = {name: Text(default="", max_length=limit) for name, limit in TEXT_LIMITS.items()}
        return {**super().get_fields(), **texts, "async": serializers.BooleanField(default=False)}


class AnswerSerializer(serializers.Serializer):
    call_id = serializers.UUIDField()
    skill = serializers.CharField()
    version = serializers.CharField(allow_null=True)
    status = serializers.ChoiceField(["success", "no_data", "partial", "failed", "invalid_params", "pending"])
    result = serializers.JSONField(required=False)
    errors = ProblemSerializer(many=True, required=False)  # type: ignore[assignment]
    error_code = serializers.CharField(required=False)
    error_class = serializers.CharField(required=False)
    message = serializers.CharField(required=False)
    recoverable = serializers.BooleanField(required=False)
    repairs = serializers.ListField()
    attempts = serializers.IntegerField(required=False)
    retry_after = serializers.IntegerField(required=False, help_text="Seconds to wait before trying again.")
    recovery = serializers.ChoiceField(["retry", "fallback", "partial_result"], required=False)
    fallback = serializers.DictField(required=False, help_text="The fallback call that was tried, and why.")
    truncated = serializers.ListField(required=False, help_text="Where the result was cut.")
    ask_user = serializers.BooleanField(required=False)
    hint = serializers.CharField(required=False, help_text="What the model should do next.")


class Invoke(View):
    needs = {"POST": Action.USE}

    @extend_schema(
        request=InvocationSerializer,
        responses=dict.fromkeys((200, 202, 404, 409, 422, 429, 503), AnswerSerializer),
        parameters=[OpenApiParameter("Idempotency-Key", location="header")],
    )
    def post(self, request: Request, skill: str) -> Response:
        """Call a skill that is granted to you. After a 202, poll `GET /calls/{call_id}`."""
        raise NotImplementedError("No URL leads here: console.asgi hands the request to console.api.invoke.")
