"""Submitting, approving and rejecting."""

from collections.abc import Callable

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.api.inputs import Id, Input, Note
from console.api.routes.versions import VersionSerializer
from console.api.view import View
from skills import approval
from skills.access.models import Principal
from skills.access.policy import Action
from skills.registry.models import Version


class BatchSerializer(Input):
    ids = serializers.ListField(child=Id())
    comment = Note()


class MovedSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    results = VersionSerializer(many=True)


class Step(View):
    def take(self, step: Callable[[Principal, list[int], str], list[Version]]) -> Response:
        body = self.body(BatchSerializer)
        versions = step(self.actor, body["ids"], body["comment"])
        return self.one(MovedSerializer, {"count": len(versions), "results": versions})


class Submit(Step):
    needs = {"POST": Action.WRITE}

    @extend_schema(request=BatchSerializer, responses=MovedSerializer)
    def post(self, request: Request) -> Response:
        """Submit drafts for review: all or none. An overlap needs its reason in `comment`."""
        return self.take(approval.submit)


class Approve(Step):
    needs = {"POST": Action.REVIEW}

    @extend_schema(request=BatchSerializer, responses=MovedSerializer)
    def post(self, request: Request) -> Response:
        """Approve pending versions: all or none. A skill's first approved version goes live."""
        return self.take(approval.approve)


class Reject(Step):
    needs = {"POST": Action.REVIEW}

    @extend_schema(request=BatchSerializer, responses=MovedSerializer)
    def post(self, request: Request) -> Response:
        """Reject pending versions: all or none. `comment` is required."""
        return self.take(approval.reject)
