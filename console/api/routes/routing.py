"""Finding skills for a request, and teaching the router."""

from dataclasses import asdict
from uuid import UUID

import django_filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console import declarations
from console.api.inputs import ClosedInput, Text
from console.api.outputs import Row, name_of
from console.api.routes.tools import ListingSerializer, OfferedSerializer, ToolsQuery, offered
from console.api.view import View
from console.filters import Filters
from skills.access import policy
from skills.access.policy import Action
from skills.calls import lookup as calls
from skills.calls.models import Route
from skills.core.errors import Invalid, NotFound
from skills.execution.intake import TEXT_LIMITS
from skills.registry import lookup
from skills.routing import learning, router, status
from skills.routing.models import Example


class RouteRequestSerializer(ToolsQuery, ClosedInput):
    query = Text(max_length=TEXT_LIMITS["query"], help_text="The user's request.")
    limit = serializers.IntegerField(default=router.DEFAULT_LIMIT, help_text=f"Up to {router.MAX_LIMIT}.")
    domain = Text(default="")


class ScoredSerializer(OfferedSerializer):
    score = serializers.FloatField(help_text="Comparable within one answer only.")


class RankingSerializer(ListingSerializer):
    route_id = serializers.UUIDField()
    matched = serializers.BooleanField(help_text="False when none of the results is plausible.")
    results = ScoredSerializer(many=True, help_text="In the order of `tools`.")


class Search(View):
    needs = {"POST": Action.USE}

    @extend_schema(request=RouteRequestSerializer, responses=RankingSerializer)
    def post(self, request: Request) -> Response:
        """The best skills for a request, among those that you may call."""
        body = self.body(RouteRequestSerializer)
        format = body.pop("format")
        ranking = router.route(self.actor, **body)
        scored = [offered(r.version) | {"score": round(r.hit.score, 4)} for r in ranking.results]
        listing = declarations.listing([result.version for result in ranking.results], format)
        route = ranking.route
        return Response({"route_id": route.pk, "matched": route.matched, "results": scored, **listing})


class RouteSerializer(Row):
    route_id = serializers.UUIDField(source="pk")
    caller = name_of("caller.name")
    query = serializers.SerializerMethodField(help_text="Null unless you may read it.")

    class Meta:
        model = Route
        fields = ("route_id", "at", "caller", "source", "session", "query", "domain", "matched")

    def get_query(self, route: Route) -> str | None:
        is_readable = policy.may_read_request(self.context["actor"], caller_id=route.caller_id, skill=None)
        return route.query if is_readable else None


class RouteFilters(Filters):
    session = django_filters.CharFilter("session", label="Session", strip=False)
    matched = django_filters.BooleanFilter("matched", label="Matched")


class Routes(View):
    needs = {"GET": Action.USE}
    filters = RouteFilters

    @extend_schema(responses=RouteSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Routes, newest first. An agent gets its own. `/calls?route_id=` gives the calls that followed."""
        routes = Route.objects.filter(policy.visible_calls(self.actor)).prefetch_related("caller")
        return self.page(RouteSerializer, self.filtered(routes))


class RouterSerializer(serializers.Serializer):
    model = serializers.CharField()
    state = serializers.CharField(help_text="off, loading, downloading, ready or failed")
    backlog = serializers.IntegerField(help_text="Texts that wait for their vectors.")
    notice = serializers.CharField()


class Router(View):
    needs = {"GET": Action.READ}

    @extend_schema(responses=RouterSerializer)
    def get(self, request: Request) -> Response:
        """Whether the embedding model is ready in the process that answers."""
        return Response(asdict(status.current()))


class FeedbackSerializer(ClosedInput):
    expected_skill = Text(help_text="The skill that was right, which may be the one called.")


class FeedbackAnswerSerializer(serializers.Serializer):
    call_id = serializers.UUIDField()
    expected_skill = serializers.CharField()
    learned = serializers.BooleanField(
        help_text="False if the call had no request text, or a person overruled it."
    )


class Feedback(View):
    needs = {"POST": Action.USE}

    @extend_schema(request=FeedbackSerializer, responses=FeedbackAnswerSerializer)
    def post(self, request: Request, pk: UUID) -> Response:
        """Say which skill was right for a call."""
        call = calls.get_call(self.actor, pk)
        try:
            expected = lookup.get_skill(self.actor, self.body(FeedbackSerializer)["expected_skill"])
        except NotFound as unknown:
            raise Invalid.at("expected_skill", str(unknown)) from None
        example = learning.give_feedback(self.actor, call, expected)
        return Response({"call_id": call.pk, "expected_skill": expected.name, "learned": example is not None})


class ExampleSerializer(Row):
    taught_by = name_of("taught_by.name")
    text = serializers.SerializerMethodField(help_text="Null unless you may read it.")

    class Meta:
        model = Example
        fields = ("id", "text", "confirmed", "taught_by", "call", "at")

    def get_text(self, example: Example) -> str | None:
        return example.text if learning.may_read(self.context["actor"], example) else None


class TeachingSerializer(ClosedInput):
    texts = serializers.ListField(child=Text(), max_length=learning.MOST_PER_SKILL)


class Examples(View):
    needs = {"GET": Action.READ, "POST": Action.TEACH}

    @extend_schema(responses=ExampleSerializer(many=True))
    def get(self, request: Request, skill: str) -> Response:
        """The requests that the router has learned for a skill."""
        return self.page(ExampleSerializer, learning.examples_of(lookup.get_skill(self.actor, skill)))

    @extend_schema(request=TeachingSerializer, responses={201: ExampleSerializer(many=True)})
    def post(self, request: Request, skill: str) -> Response:
        """Teach the router requests that belong to a skill."""
        found = lookup.get_skill(self.actor, skill)
        response = self.page(
            ExampleSerializer, learning.teach(self.actor, found, **self.body(TeachingSerializer))
        )
        response.status_code = 201
        return response


class OneExample(View):
    needs = {"DELETE": Action.TEACH}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Remove a wrong example. The same feedback will not teach it again."""
        learning.remove(self.actor, learning.get_example(self.actor, pk))
        return Response(status=204)


class Confirmation(View):
    needs = {"POST": Action.TEACH}

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Give an agent's feedback its full weight."""
        learning.confirm(self.actor, learning.get_example(self.actor, pk))
        return Response(status=204)
