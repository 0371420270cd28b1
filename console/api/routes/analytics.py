"""The figures of any part of the catalogue, over any period."""

from typing import Any

from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analytics import gaps, reports
from analytics.rollups import reading
from analytics.rollups.reading import Period
from analytics.rollups.tally import Tally
from console import downloads
from console.api.inputs import Text
from console.api.outputs import texts
from console.api.routes.figures import PeriodQuery, TallySerializer, freshen
from console.api.view import View
from skills.access.policy import Action
from skills.core.errors import Invalid


class DatesQuery(PeriodQuery):
    def get_fields(self) -> dict[str, serializers.Field]:
        dates = {name: serializers.DateField(required=False, help_text="In UTC.") for name in ("from", "to")}
        return {**super().get_fields(), **dates}


class SubjectQuery(DatesQuery):
    by = serializers.ChoiceField(
        reports.DIMENSIONS, required=False, help_text="One row for each. Default: one row."
    )

    def get_fields(self) -> dict[str, serializers.Field]:
        return {**super().get_fields(), **{name: Text(default="") for name in reports.DIMENSIONS}}


class DetailedTallySerializer(TallySerializer):
    details = serializers.SerializerMethodField()

    def get_details(self, tally: Tally) -> dict[str, Any]:
        kinds = {
            "error_classes": "class",
            "errors": "error",
            "invalid_fields": "invalid",
            "repaired_fields": "repair",
        }
        marks: dict[str, Any] = {name: tally.details[name] for name in ("retried", "repaired", "hesitated")}
        return marks | {name: dict(tally.top(kind)) for name, kind in kinds.items()}


class ReportRowSerializer(serializers.Serializer):
    name = serializers.CharField(source="subject.label")
    figures = DetailedTallySerializer(source="tally")
    before = TallySerializer(help_text="The period of the same length before, without latency.")


class GapSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    samples = texts(help_text="Only those that you may read.")
    last_at = serializers.DateTimeField()


def _period(query: dict[str, Any]) -> Period:
    if "from" in query:
        return Period.of_dates(query["from"], query.get("to", timezone.localdate()))
    if "to" in query:
        raise Invalid.at("from", _("Give the first day too."))
    return reading.Period.last(query["days"])


class ReportView(View):
    needs = {"GET": Action.READ}

    def subjects(self) -> tuple[list[reports.Subject], Period]:
        freshen()
        query = self.query(SubjectQuery)
        whole = reports.subject(self.actor, **{name: query[name] for name in reports.DIMENSIONS})
        period = _period(query)
        if "by" not in query:
            return [whole], period
        if query["by"] not in reports.dimensions_of(whole):
            raise Invalid.at("by", _("A domain splits by skill, and a skill by version."))
        return reports.parts(whole, query["by"], period), period


class Report(ReportView):
    @extend_schema(parameters=[SubjectQuery], responses=ReportRowSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Figures with errors, repairs, retries and hesitation, beside the period before."""
        subjects, period = self.subjects()
        pages = self.pagination_class()
        shown: Any = pages.paginate_queryset(subjects, request)
        return pages.get_paginated_response(ReportRowSerializer(reports.rows(shown, period), many=True).data)


class Export(ReportView):
    @extend_schema(parameters=[SubjectQuery], responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponse:
        """The same as CSV, safe to open in a spreadsheet."""
        return downloads.figures(*self.subjects())


class Unmatched(View):
    needs = {"GET": Action.READ}

    @extend_schema(parameters=[DatesQuery], responses=GapSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Requests that matched no skill, grouped."""
        return self.page(GapSerializer, gaps.find(self.actor, _period(self.query(DatesQuery))))
