from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from console.api.inputs import Input, Text
from console.api.outputs import texts
from console.api.routes.versions import VersionSerializer
from console.api.view import View
from skills.access.policy import Action
from skills.importers import imports


class UploadSerializer(Input):
    file = serializers.FileField(allow_empty_file=True)
    prefix = Text(default="", help_text="Put before each name, with a dot.")


class ImportFailureSerializer(serializers.Serializer):
    source = serializers.CharField()  # type: ignore[assignment]
    reason = serializers.CharField()


class ImportReportSerializer(serializers.Serializer):
    imported = VersionSerializer(many=True)
    unchanged = texts()
    failed = ImportFailureSerializer(many=True)


class Imports(View):
    needs = {"POST": Action.WRITE}
    parser_classes = [MultiPartParser]

    @extend_schema(request=UploadSerializer, responses=ImportReportSerializer)
    def post(self, request: Request) -> Response:
        """Turn a zip of packages, or declarations, into drafts. A bad entry does not stop the others."""
        body = self.body(UploadSerializer)
        report = imports.import_file(
            self.actor, body["file"].name, body["file"].read(), prefix=body["prefix"]
        )
        return self.one(ImportReportSerializer, report)
