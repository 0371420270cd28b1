import shutil
from tempfile import TemporaryFile

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from console.api.inputs import Input, Label, Text
from console.api.outputs import texts
from console.api.view import View
from skills.access.policy import Action
from skills.importers.history import files, intake, moments, unregistered


class CalendarSerializer(Input):
    zone = Text(default="", help_text="The time zone of times that have none. Default: UTC.")
    date_order = serializers.ChoiceField(moments.ORDERS, default="", help_text="How to read 01/02/2026.")


class HistoryFileSerializer(CalendarSerializer):
    file = serializers.FileField(allow_empty_file=True, help_text="JSON Lines, JSON or CSV.")


class ReportedCallSerializer(serializers.Serializer):
    id = Label(help_text="The reporter's own id. A call with an id that it has sent before is skipped.")
    at = serializers.DateTimeField()
    skill = Text()
    status = Text(help_text="success, no_data, partial, failed or invalid_params.")
    version = Label(required=False)
    latency_ms = serializers.FloatField(required=False)
    query = Text(required=False)
    session = Text(required=False)
    expected_skill = Text(required=False)
    error_code = Text(required=False)
    error_message = Text(required=False)


class HistoryFaultSerializer(serializers.Serializer):
    place = serializers.CharField()
    reason = serializers.CharField()


class HistoryReportSerializer(serializers.Serializer):
    imported = serializers.IntegerField()
    duplicates = serializers.IntegerField()
    failed = serializers.IntegerField()
    errors = HistoryFaultSerializer(many=True)  # type: ignore[assignment]
    warnings = texts()
    unregistered = texts()


class UnregisteredSerializer(serializers.Serializer):
    name = serializers.CharField(source="skill_name")
    calls = serializers.IntegerField()
    succeeded = serializers.IntegerField()
    last_call_at = serializers.DateTimeField()
    registered = serializers.BooleanField(help_text="Whether a skill has taken the name since.")


class History(View):
    needs = {"POST": Action.USE}
    parser_classes = [MultiPartParser]

    @extend_schema(
        parameters=[CalendarSerializer],
        request={
            "application/json": ReportedCallSerializer(many=True),
            "multipart/form-data": HistoryFileSerializer,
        },
        responses=HistoryReportSerializer,
    )
    def post(self, request: Request) -> Response:
        """Record calls that ran elsewhere. A bad one does not stop the others."""
        given = self.query(CalendarSerializer)
        if request.content_type.startswith("multipart/"):
            given |= {name: value for name, value in self.body(HistoryFileSerializer).items() if value}
        calendar = moments.Calendar.of(given["zone"], given["date_order"])
        with TemporaryFile() as body:
            if "file" in given:
                calls = files.read(given["file"].file, calendar)
            else:
                if request.stream:
                    shutil.copyfileobj(request.stream, body)
                body.seek(0)
                is_json = request.content_type.partition(";")[0] == "application/json"
                calls = files.read(body, calendar, field="body", array_only=is_json)
            return self.one(HistoryReportSerializer, intake.import_calls(self.actor, calls))


class Unregistered(View):
    needs = {"GET": Action.READ}

    @extend_schema(responses=UnregisteredSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The names in reported calls that no skill had, most called first."""
        return self.page(UnregisteredSerializer, unregistered.names(self.actor))
