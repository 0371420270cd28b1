"""The playground: a ranking with its reasons, running any version, and chat."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console import declarations, gateway
from console.api.inputs import ClosedInput, Text
from console.api.outputs import texts
from console.api.routes.invocation import AnswerSerializer
from console.api.view import View
from skills.access.policy import Action
from skills.execution.intake import TEXT_LIMITS
from skills.playground import bench, chat, conversations, explain
from skills.registry import lookup
from skills.routing import router


class ExplainSerializer(ClosedInput):
    query = Text(max_length=TEXT_LIMITS["query"])
    limit = serializers.IntegerField(default=router.DEFAULT_LIMIT)
    domain = Text(default="")


class ExplainedSkillSerializer(serializers.Serializer):
    skill = serializers.CharField(source="version.skill.name")
    version = serializers.CharField(source="version.label")
    version_id = serializers.IntegerField(source="version.pk")
    score = serializers.FloatField(source="hit.score")
    meaning = serializers.FloatField(source="hit.meaning")
    learned = serializers.FloatField(source="hit.learned")
    words = serializers.FloatField(source="hit.terms")
    shared_words = texts()
    granted = serializers.BooleanField(help_text="Whether you have a grant for it.")


class ExplanationSerializer(serializers.Serializer):
    route_id = serializers.UUIDField()
    matched = serializers.BooleanField()
    results = ExplainedSkillSerializer(many=True)


class Explanation(View):
    needs = {"POST": Action.READ}

    @extend_schema(request=ExplainSerializer, responses=ExplanationSerializer)
    def post(self, request: Request) -> Response:
        """How the whole catalogue ranks for a request, with the parts of each score."""
        route, rows = explain.rank(self.actor, **self.body(ExplainSerializer))
        return self.one(
            ExplanationSerializer, {"route_id": route.pk, "matched": route.matched, "results": rows}
        )


class TrySerializer(ClosedInput):
    arguments = serializers.JSONField(
        default=dict, help_text="An object, or the string that a model produced."
    )
    query = Text(default="", max_length=TEXT_LIMITS["query"])
    route_id = Text(default="", max_length=TEXT_LIMITS["route_id"])
    digest = Text(
        default="", help_text="The version's digest as you read it. If it has changed, nothing runs."
    )


class TriedSerializer(AnswerSerializer):
    confined = serializers.BooleanField(
        required=False, help_text="The code ran without secrets, network and files, on a scratch store."
    )


class Try(View):
    needs = {"POST": Action.READ}

    @extend_schema(
        request=TrySerializer,
        responses=dict.fromkeys((200, 202, 403, 404, 409, 422, 429, 503), TriedSerializer),
    )
    def post(self, request: Request, pk: int) -> Response:
        """Run a version. The live one needs a grant. The others are for the skill's authors and reviewers."""
        asked = bench.request_for(lookup.get_version(self.actor, pk), **self.body(TrySerializer))
        answer = gateway.call_blocking(self.actor, asked)
        return Response(answer.body, answer.http_status)


class ChatMessageSerializer(ClosedInput):
    message = Text()
    conversation = Text(default="", max_length=64, help_text="The one to go on with. Empty starts a new one.")
    skill = Text(default="", help_text="A skill that the model must call first.")
    max_rounds = serializers.IntegerField(default=chat.DEFAULT_ROUNDS, help_text=f"Up to {chat.MAX_ROUNDS}.")


class TurnSerializer(serializers.Serializer):
    request = serializers.CharField()
    ending = serializers.ChoiceField(["answered", "out_of_rounds", "model_failed"])
    answer = serializers.CharField()
    error = serializers.CharField(help_text="Why the model failed.")
    steps = serializers.ListField(child=serializers.DictField(), help_text="`kind` is route, model or call.")


class ConversationSerializer(serializers.Serializer):
    conversation = serializers.CharField(source="id")
    session = serializers.CharField(help_text="Of its calls and routes.")
    turns = TurnSerializer(many=True)


class Chat(View):
    needs = {"POST": Action.READ}

    @extend_schema(request=ChatMessageSerializer, responses=ConversationSerializer)
    def post(self, request: Request) -> Response:
        """Send the chat model a message. It calls skills with your grants. 409 if no model is set up."""
        way = chat.Gateway(declarations.declare, gateway.call_all_blocking)
        return self.one(ConversationSerializer, chat.say(self.actor, way, **self.body(ChatMessageSerializer)))


class OneConversation(View):
    needs = {"GET": Action.READ}

    @extend_schema(responses=ConversationSerializer)
    def get(self, request: Request, conversation: str) -> Response:
        """One of your own conversations."""
        return self.one(ConversationSerializer, conversations.get(self.actor, conversation))
