from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from console import downloads
from console.api.inputs import Input, Text
from console.api.outputs import texts
from console.api.routes.versions import VersionSerializer
from console.api.view import View
from skills.access.policy import Action
from skills.importers import imports
from skills.registry import lookup


class UploadSerializer(Input):
    file = serializers.FileField(allow_empty_file=True)
    prefix = Text(default="", help_text="Put before each name, with a dot.")
    base_url = Text(default="", help_text="For OpenAPI: the address of the service, in place of its servers.")


class ChoiceSerializer(UploadSerializer):
    only = serializers.ListField(
        child=Text(), required=False, help_text="The names to import. By default, all."
    )


class ImportPlanSerializer(serializers.Serializer):
    name = serializers.CharField()
    place = serializers.CharField()
    outcome = serializers.ChoiceField(["new", "changed", "unchanged", "failed", "warning"])
    reason = serializers.CharField()
    description = serializers.CharField()
    warnings = texts()


class ImportPreviewSerializer(serializers.Serializer):
    results = ImportPlanSerializer(many=True)


class ImportFailureSerializer(serializers.Serializer):
    source = serializers.CharField()  # type: ignore[assignment]
    reason = serializers.CharField()


class ImportReportSerializer(serializers.Serializer):
    imported = VersionSerializer(many=True)
    unchanged = texts()
    failed = ImportFailureSerializer(many=True)
    warnings = texts(required=False, help_text="About the file as a whole, if there are any.")

    def to_representation(self, instance: imports.Report) -> dict[str, Any]:
        shown = super().to_representation(instance)
        if not instance.warnings:
            del shown["warnings"]
        return shown


class Imports(View):
    needs = {"POST": Action.WRITE}
    parser_classes = [MultiPartParser]

    @extend_schema(request=ChoiceSerializer, responses=ImportReportSerializer)
    def post(self, request: Request) -> Response:
        """Turn OpenAPI, Agent Skills, packages or declarations into drafts. A bad entry stops no other."""
        body = self.body(ChoiceSerializer)
        file = body.pop("file")
        return self.one(
            ImportReportSerializer, imports.import_file(self.actor, file.name, file.read(), **body)
        )


class Preview(View):
    needs = {"POST": Action.WRITE}
    parser_classes = [MultiPartParser]

    @extend_schema(request=UploadSerializer, responses=ImportPreviewSerializer)
    def post(self, request: Request) -> Response:
        """What importing this file would do. Nothing is stored."""
        body = self.body(UploadSerializer)
        file = body.pop("file")
        plans = list(imports.preview(self.actor, file.name, file.read(), **body))
        return self.one(ImportPreviewSerializer, {"results": plans})


class Export(View):
    needs = {"GET": Action.READ}

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, skill: str = "") -> HttpResponse:
        """Live versions, or else the newest, as a zip that imports again."""
        return downloads.export(self.actor, lookup.get_skill(self.actor, skill) if skill else None)
