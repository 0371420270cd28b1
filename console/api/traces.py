"""OTLP/HTTP, at the path where exporters look for it."""

from django.http import HttpResponse
from django.utils.translation import gettext as _
from rest_framework import exceptions
from rest_framework.request import Request

from console.api.view import View
from skills.access.policy import Action
from skills.importers.history import otlp, traces

_JSON, _PROTOBUF = "application/json", "application/x-protobuf"


class TooLarge(exceptions.APIException):
    status_code = 413


class Traces(View):
    needs = {"POST": Action.USE}
    # OpenTelemetry describes this route.
    schema = None

    def post(self, request: Request) -> HttpResponse:
        kind = request.content_type.partition(";")[0].strip().lower()
        if kind not in (_JSON, _PROTOBUF):
            raise exceptions.UnsupportedMediaType(kind, _("Send application/x-protobuf or application/json."))
        body = request.stream.read(otlp.MAX_BYTES + 1) if request.stream else b""
        if len(body) <= otlp.MAX_BYTES:
            body = otlp.unpack(body, request.headers.get("Content-Encoding", "").lower())
        if len(body) > otlp.MAX_BYTES:
            raise TooLarge(_("The spans are larger than %(size)d MiB.") % {"size": otlp.MAX_BYTES >> 20})
        report = traces.record(self.actor, otlp.tool_spans(body, is_json=kind == _JSON))
        reasons = " ".join(dict.fromkeys(error.reason for error in report.errors))
        return HttpResponse(otlp.answer(report.failed, reasons, is_json=kind == _JSON), content_type=kind)
