from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.api.view import View
from console.operations import diagnosis, metrics
from skills.access.policy import Action


class StatusCheckSerializer(serializers.Serializer):
    name = serializers.CharField()
    state = serializers.ChoiceField(["ok", "warning", "problem"])
    finding = serializers.CharField()
    remedy = serializers.CharField()


class Status(View):
    needs = {"GET": Action.OPERATE}

    @extend_schema(responses=StatusCheckSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The state of each part of the install, with a remedy for what is wrong."""
        return self.page(StatusCheckSerializer, [*diagnosis.checks(), diagnosis.model()])


class Metrics(View):
    needs = {"GET": Action.READ}
    # Prometheus describes this route.
    schema = None

    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(metrics.text(), "text/plain; version=0.0.4; charset=utf-8")
