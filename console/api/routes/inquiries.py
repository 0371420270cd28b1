"""Search, the causes of failures, and why a call is allowed."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analytics import causes
from console.api.inputs import Input, PrincipalName, Text
from console.api.routes.access import GrantSerializer
from console.api.routes.catalogue import SkillSerializer
from console.api.view import View
from console.filters import CallFilters
from skills import access_check, search
from skills.access.policy import Action
from skills.calls.lookup import calls_for
from skills.registry import lookup


class SearchTextSerializer(Input):
    q = Text()


class SearchResultsSerializer(serializers.Serializer):
    skills = SkillSerializer(many=True)
    skill_count = serializers.IntegerField()
    calls = serializers.SerializerMethodField()
    sessions = serializers.ListField(child=serializers.CharField())
    principals = serializers.SerializerMethodField()

    def get_calls(self, found: Any) -> list[str]:
        return [str(call.pk) for call in found.calls]

    def get_principals(self, found: Any) -> list[str]:
        return [principal.name for principal in found.principals]


class Search(View):
    needs = {"GET": Action.READ}

    @extend_schema(parameters=[SearchTextSerializer], responses=SearchResultsSerializer)
    def get(self, request: Request) -> Response:
        """Skills by their words, a call by its id, sessions by their start, and for admins principals."""
        return self.one(
            SearchResultsSerializer, search.find(self.actor, self.query(SearchTextSerializer)["q"])
        )


class CauseSerializer(serializers.Serializer):
    skill = serializers.CharField(source="newest.skill_name")
    error_code = serializers.CharField(source="newest.error_code")
    count = serializers.IntegerField()
    call_id = serializers.UUIDField(source="newest.pk", help_text="The newest of them.")
    message = serializers.CharField(help_text="That call's, if you may read its payload.")


class Causes(View):
    needs = {"GET": Action.READ}
    filters = CallFilters

    @extend_schema(responses=CauseSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The five commonest errors among the newest 10,000 calls that match."""
        return self.page(CauseSerializer, causes.commonest(self.actor, self.filtered(calls_for(self.actor))))


class AccessQuestionSerializer(Input):
    principal = PrincipalName()


class AccessAnswerSerializer(serializers.Serializer):
    principal = serializers.CharField(source="principal.name")
    skill = serializers.CharField(source="skill.name")
    allowed = serializers.BooleanField()
    verdict = serializers.CharField()
    reasons = serializers.ListField(child=serializers.CharField())
    grants = GrantSerializer(many=True)


class AccessCheck(View):
    needs = {"GET": Action.ADMINISTER}

    @extend_schema(parameters=[AccessQuestionSerializer], responses=AccessAnswerSerializer)
    def get(self, request: Request, skill: str) -> Response:
        """Whether a principal may call the skill now, and why."""
        found = lookup.get_skill(self.actor, skill)
        principal = self.query(AccessQuestionSerializer)["principal"]
        answer = access_check.explain(self.actor, principal, found)
        return self.one(AccessAnswerSerializer, answer)
