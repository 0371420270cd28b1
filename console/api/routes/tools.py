"""Declaring skills to a model, and checking the arguments of those that the agent runs itself."""

from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console import declarations
from console.api.inputs import ClosedInput, Input, Text
from console.api.view import View
from skills.access import policy
from skills.access.generation import snapshot
from skills.access.policy import Action
from skills.core.errors import Invalid, NotFound
from skills.execution import schemas
from skills.execution.intake import TEXT_LIMITS
from skills.registry.models import Version
from skills.rollout import serving


class ToolsQuery(Input):
    format = serializers.ChoiceField(list(declarations.FORMATS), default=declarations.DEFAULT_FORMAT)
    session = Text(
        default="",
        max_length=TEXT_LIMITS["session"],
        help_text="Give the same one to invoke, so that a rollout describes and runs the same version.",
    )


class OfferedSerializer(serializers.Serializer):
    skill = serializers.CharField()
    alias = serializers.CharField()
    version = serializers.CharField()
    external = serializers.BooleanField(help_text="The agent runs this skill itself, and reports its calls.")


def offered(version: Version) -> dict[str, Any]:
    """What an agent must know about a tool, and its provider's shape has no place for."""
    return {
        "skill": version.skill.name,
        "alias": version.skill.alias,
        "version": version.label,
        "external": version.executor["type"] == "external",
    }


class ListingSerializer(serializers.Serializer):
    tools = serializers.ListField(child=serializers.JSONField(), help_text="Objects, or texts for `prompt`.")
    prompt = serializers.CharField(required=False, help_text="For `prompt`: the tools, and how to call them.")


class ToolsSerializer(ListingSerializer):
    skills = OfferedSerializer(many=True, help_text="In the order of `tools`.")


class Tools(View):
    needs = {"GET": Action.USE}

    @extend_schema(parameters=[ToolsQuery], responses=ToolsSerializer)
    def get(self, request: Request) -> Response:
        """The skills that you may call, declared for a model."""
        query = self.query(ToolsQuery)
        versions = serving.versions_for(self.actor, query["session"])
        listing = declarations.listing(versions, query["format"])
        return Response({**listing, "skills": list(map(offered, versions))})


class PreparationSerializer(ClosedInput):
    arguments = serializers.JSONField(
        default=dict, help_text="An object, or the string that a model produced."
    )
    session = Text(default="", max_length=TEXT_LIMITS["session"])


class PreparedSerializer(OfferedSerializer):
    arguments = serializers.JSONField(allow_null=True, help_text="To run it with. Null if there are errors.")
    repairs = serializers.ListField(child=serializers.DictField())
    errors = serializers.ListField(child=serializers.DictField())  # type: ignore[assignment]


class Preparation(View):
    needs = {"POST": Action.USE}

    @extend_schema(request=PreparationSerializer, responses=PreparedSerializer)
    def post(self, request: Request, skill: str) -> Response:
        """Authorise a call, and repair and validate its arguments. Nothing is run or recorded."""
        body, cached = self.body(PreparationSerializer), snapshot()
        offer, reach = serving.find(skill, cached), policy.reach(self.actor, cached)
        if offer is None or offer.obstacle(reach):
            raise NotFound(_("No such skill is available to you."))
        version = offer.choose(self.actor, reach, body["session"])[0]
        try:
            arguments, repairs = schemas.repaired(version, body["arguments"])
            errors = schemas.of_arguments(version).problems(arguments)
        except Invalid as invalid:
            arguments, repairs, errors = None, [], invalid.problems
        checked = {"arguments": None if errors else arguments, "repairs": repairs, "errors": errors}
        return Response(offered(version) | checked)
