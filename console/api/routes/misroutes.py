"""Calls that went to the wrong skill, the pairs that get confused, and answers to suspects."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.misroutes import reading, refreshing, triage
from analytics.misroutes.models import Kind, Misroute
from console.api.inputs import ClosedInput, Input, Text
from console.api.view import View
from skills.access.models import Principal
from skills.access.policy import Action
from skills.core.errors import Invalid, NotFound
from skills.registry import lookup
from skills.registry.models import Skill


class MisrouteQuery(Input):
    kind = serializers.RegexField(
        f"^({'|'.join(Kind.values)})$", required=False, help_text=", ".join(Kind.values)
    )
    skill = Text(required=False, help_text="The skill that was called.")
    suggested_skill = Text(required=False)
    days = serializers.IntegerField(required=False, min_value=1, max_value=3650)


class MisrouteSerializer(serializers.Serializer):
    call_id = serializers.UUIDField()
    external_id = serializers.SerializerMethodField(help_text="The reporter's id of an imported call.")
    at = serializers.DateTimeField()
    skill = serializers.CharField(source="skill.name")
    suggested_skill = serializers.CharField(source="suggested.name")
    kind = serializers.CharField(help_text="The strongest evidence: confirmed, behavioural or suspected.")
    score = serializers.FloatField(help_text="Up to 1 if suspected, 2 if behavioural, 3 if confirmed.")
    query = serializers.SerializerMethodField(help_text="Null unless you may read it.")

    def get_external_id(self, misroute: Misroute) -> str | None:
        return misroute.call.external_id or None

    def get_query(self, misroute: Misroute) -> str | None:
        return reading.request_of(self.context["actor"], misroute)


class MisrouteCountsSerializer(serializers.Serializer):
    confirmed = serializers.IntegerField()
    behavioural = serializers.IntegerField()
    suspected = serializers.IntegerField()


class MisroutePairSerializer(MisrouteCountsSerializer):
    skill = serializers.CharField(source="skill.name")
    suggested_skill = serializers.CharField(source="suggested.name")
    clear = serializers.IntegerField(help_text="Of all three kinds, without the faint suspicions.")


class MisrouteSummarySerializer(MisrouteCountsSerializer):
    at = serializers.DateTimeField(allow_null=True, help_text="When the log was last read.")
    judged = serializers.IntegerField(help_text="Calls with a request text.")
    waiting = serializers.IntegerField(help_text="Calls whose text is not embedded yet.")
    by_meaning = serializers.BooleanField(help_text="False if they were judged by their words.")


class MisrouteConfirmationSerializer(ClosedInput):
    expected_skill = Text(required=False, help_text="The skill that was right, if not the suggested one.")


def _skill(actor: Principal, given: dict[str, Any], field: str) -> Skill | None:
    try:
        return lookup.get_skill(actor, given[field]) if field in given else None
    except NotFound as unknown:
        raise Invalid.at(field, str(unknown)) from None


class _Reading(View):
    needs = {"GET": Action.READ}

    def rows(self) -> QuerySet[Misroute]:
        given = self.query(MisrouteQuery)
        return reading.misroutes(
            self.actor,
            kind=given.get("kind", ""),
            skill=_skill(self.actor, given, "skill"),
            suggested=_skill(self.actor, given, "suggested_skill"),
            days=given.get("days"),
        )


class Misroutes(_Reading):
    @extend_schema(parameters=[MisrouteQuery], responses=MisrouteSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Every call whose request fits another skill better, most suspect first."""
        return self.page(MisrouteSerializer, self.rows())


class Pairs(_Reading):
    @extend_schema(parameters=[MisrouteQuery], responses=MisroutePairSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The pairs of skills that get confused, worst first."""
        return self.page(MisroutePairSerializer, reading.pairs(self.rows()))


class Summary(_Reading):
    @extend_schema(parameters=[MisrouteQuery], responses=MisrouteSummarySerializer)
    def get(self, request: Request) -> Response:
        """How many misroutes there are of each kind, and how much of the log was judged."""
        return self.one(MisrouteSummarySerializer, vars(refreshing.last_pass()) | reading.totals(self.rows()))


class Queue(_Reading):
    needs = {"GET": Action.TEACH}

    @extend_schema(parameters=[MisrouteQuery], responses=MisrouteSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The suspects that nobody has answered, and that you can."""
        return self.page(MisrouteSerializer, triage.queue(self.actor, self.rows()))


class Confirm(View):
    needs = {"POST": Action.TEACH}

    @extend_schema(request=MisrouteConfirmationSerializer, responses={204: None})
    def post(self, request: Request, pk: UUID) -> Response:
        """The call went to the wrong skill. The router learns its request for the right one."""
        expected = _skill(self.actor, self.body(MisrouteConfirmationSerializer), "expected_skill")
        triage.confirm(self.actor, pk, expected)
        return Response(status=204)


class Dismiss(View):
    needs = {"POST": Action.TEACH}

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, pk: UUID) -> Response:
        """The skill that was called was right. The router learns the request for it."""
        triage.dismiss(self.actor, pk)
        return Response(status=204)
