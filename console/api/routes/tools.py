from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console import declarations
from console.api.inputs import Input, Text
from console.api.invoke import TEXT_LIMITS
from console.api.view import View
from skills.access.policy import Action
from skills.rollout import serving


class ToolsQuery(Input):
    format = serializers.ChoiceField(list(declarations.FORMATS), default=declarations.DEFAULT_FORMAT)
    session = Text(
        default="",
        max_length=TEXT_LIMITS["session"],
        help_text="Give the same one to invoke, so that a rollout describes and runs the same version.",
    )


class ToolsSerializer(serializers.Serializer):
    tools = serializers.ListField(child=serializers.DictField())


class Tools(View):
    needs = {"GET": Action.USE}

    @extend_schema(parameters=[ToolsQuery], responses=ToolsSerializer)
    def get(self, request: Request) -> Response:
        """The skills that you may call, declared for a model."""
        query = self.query(ToolsQuery)
        versions = serving.versions_for(self.actor, query["session"])
        return Response({"tools": [declarations.declare(version, query["format"]) for version in versions]})
