"""Volume, success and latency, and the skills that are in trouble."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analytics import flags
from analytics.models import Rollup
from analytics.rollups import counting, reading
from console.api.inputs import Input
from console.api.view import View
from skills.access.policy import Action
from skills.registry import lookup

Scope = Rollup.Scope
_BATCHES = 5


def freshen() -> None:
    """Count the calls that have just ended, without waiting for a whole backlog."""
    counting.catch_up(_BATCHES)


class TallySerializer(serializers.Serializer):
    calls = serializers.IntegerField(source="ran", help_text="Calls that ran.")
    succeeded = serializers.IntegerField()
    failures = serializers.IntegerField()
    invalid_params = serializers.IntegerField(source="counts.invalid_params")
    refused = serializers.IntegerField(source="counts.refused")
    success_rate = serializers.FloatField(allow_null=True)
    p50_ms = serializers.FloatField(source="p50", allow_null=True)
    p95_ms = serializers.FloatField(source="p95", allow_null=True)
    last_call_at = serializers.DateTimeField(allow_null=True)
    empty_results = serializers.IntegerField(source="counts.no_data")


class SlotSerializer(serializers.Serializer):
    start = serializers.DateTimeField()
    figures = TallySerializer()


class FiguresSerializer(serializers.Serializer):
    days = serializers.IntegerField()
    total = TallySerializer()
    series = SlotSerializer(many=True, help_text="By hour for up to 3 days, else by day.")


class VersionTallySerializer(serializers.Serializer):
    version = serializers.CharField()
    figures = TallySerializer()


class SkillFiguresSerializer(FiguresSerializer):
    versions = VersionTallySerializer(many=True)


class PeriodQuery(Input):
    days = serializers.IntegerField(min_value=1, max_value=366, default=flags.WINDOW_DAYS)


def _figures(scope: str, key: int, days: int) -> dict[str, Any]:
    freshen()
    period = reading.Period.last(days)
    series = [{"start": at, "figures": tally} for at, tally in reading.series(scope, key, period).items()]
    return {"days": days, "total": reading.tally(scope, key, period), "series": series}


class CatalogueFigures(View):
    needs = {"GET": Action.READ}

    @extend_schema(parameters=[PeriodQuery], responses=FiguresSerializer)
    def get(self, request: Request) -> Response:
        """The figures of all skills together."""
        return self.one(FiguresSerializer, _figures(Scope.ALL, 0, self.query(PeriodQuery)["days"]))


class SkillFigures(View):
    needs = {"GET": Action.READ}

    @extend_schema(parameters=[PeriodQuery], responses=SkillFiguresSerializer)
    def get(self, request: Request, skill: str) -> Response:
        """The figures of one skill, and of each of its approved versions."""
        found = lookup.get_skill(self.actor, skill)
        days = self.query(PeriodQuery)["days"]
        figures = _figures(Scope.SKILL, found.pk, days)
        labels = dict(found.versions.filter(state="approved").values_list("pk", "label"))
        tallies = reading.tallies(Scope.VERSION, labels, reading.Period.last(days))
        figures["versions"] = [{"version": label, "figures": tallies[pk]} for pk, label in labels.items()]
        return self.one(SkillFiguresSerializer, figures)


class FlagSerializer(serializers.Serializer):
    skill = serializers.CharField(source="skill.name")
    kind = serializers.ChoiceField(flags.Kind.values)
    evidence = serializers.DictField()
    summary = serializers.CharField()
    remedy = serializers.CharField()


class Flags(View):
    needs = {"GET": Action.READ}

    @extend_schema(responses=FlagSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The skills that are in trouble now. Those that affect the most calls come first."""
        freshen()
        return self.page(FlagSerializer, flags.current_flags(self.actor))
