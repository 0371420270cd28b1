"""The files of a version."""

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console import downloads
from console.api.inputs import Input, Text
from console.api.routes.versions import CompareQuery
from console.api.view import View
from skills.access.policy import Action
from skills.packages import review
from skills.registry import lookup


class DiffLineSerializer(serializers.Serializer):
    op = serializers.ChoiceField(["same", "removed", "added", "skipped"])
    text = serializers.CharField()


class PackageFileSerializer(serializers.Serializer):
    path = serializers.CharField()
    size = serializers.IntegerField()
    sha256 = serializers.CharField()
    change = serializers.ChoiceField(["added", "changed", "removed", "same"])
    text = serializers.CharField(allow_null=True, help_text="Null for a binary or very long file.")
    diff = DiffLineSerializer(many=True)


class Files(View):
    needs = {"GET": Action.READ}

    @extend_schema(parameters=[CompareQuery], responses=PackageFileSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """A version's files, each with its text and its changes. Other kinds of skill have none."""
        new = lookup.get_version(self.actor, pk)
        base = self.query(CompareQuery).get("base", new.skill.live_id)
        old = {} if base is None else lookup.get_version(self.actor, base).executor
        return self.page(PackageFileSerializer, review.files(new.executor, old))


class Package(View):
    needs = {"GET": Action.READ}

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> HttpResponse:
        """A version's files as a zip."""
        return downloads.package(lookup.get_version(self.actor, pk))


class BundledFileQuery(Input):
    version = Text(default="", help_text="By default, the live one.")


class BundledFile(View):
    needs = {"GET": Action.USE}

    @extend_schema(
        parameters=[BundledFileQuery], responses={(200, "application/octet-stream"): OpenApiTypes.BINARY}
    )
    def get(self, request: Request, skill: str, name: str) -> HttpResponse:
        """One of the files that an instructions skill lists."""
        label = self.query(BundledFileQuery)["version"]
        data = lookup.bundled_file(self.actor, lookup.get_skill(self.actor, skill), label, name)
        return downloads.attachment(name.rpartition("/")[2], data, "application/octet-stream")
