"""Reviews, and the decisions on their findings."""

from django.http import HttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.review import decisions, dependants, reviews
from console import downloads
from console.api.inputs import ReasonSerializer
from console.api.routes.review_shapes import (
    DecisionSerializer,
    DependantsSerializer,
    FindingSerializer,
    ReviewRowSerializer,
    ReviewSerializer,
)
from console.api.view import View
from skills.access.policy import Action
from skills.core.errors import Invalid
from skills.registry import lookup


class Reviews(View):
    # Opening takes either of two actions, which the domain checks.
    needs = {"GET": Action.READ, "POST": Action.READ}

    @extend_schema(responses=ReviewRowSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Reviews, newest first."""
        return self.page(ReviewRowSerializer, reviews.listed(self.actor))

    @extend_schema(request=None, responses={202: ReviewRowSerializer})
    def post(self, request: Request) -> Response:
        """Open a review of the last 14 days, and poll it while it is `preparing`.

        Of the roles below, only reviewers, operators and admins may.
        """
        return self.one(ReviewRowSerializer, reviews.get(self.actor, reviews.request(self.actor).pk), 202)


class OneReview(View):
    needs = {"GET": Action.READ}

    @extend_schema(responses=ReviewSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """A review with its findings, and what became of earlier ones."""
        return self.one(ReviewSerializer, reviews.get(self.actor, pk))


class CloseReview(View):
    needs = {"POST": Action.REVIEW}

    @extend_schema(request=None, responses=ReviewSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Close a review. Its undecided findings carry over to the next."""
        reviews.close(self.actor, reviews.get(self.actor, pk))
        return self.one(ReviewSerializer, reviews.get(self.actor, pk))


class ReviewMarkdown(View):
    needs = {"GET": Action.READ}

    @extend_schema(responses={(200, "text/markdown"): str})
    def get(self, request: Request, pk: int) -> HttpResponse:
        """A review as Markdown."""
        return downloads.review_markdown(reviews.get(self.actor, pk))


class ReviewCsv(View):
    needs = {"GET": Action.READ}

    @extend_schema(responses={(200, "text/csv"): str})
    def get(self, request: Request, pk: int) -> HttpResponse:
        """A review as CSV that is safe to open in a spreadsheet."""
        return downloads.review_csv(reviews.get(self.actor, pk))


class OneFinding(View):
    needs = {"GET": Action.READ, "PATCH": Action.REVIEW}

    @extend_schema(responses=FindingSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """A finding."""
        return self.one(FindingSerializer, reviews.get_finding(self.actor, pk))

    @extend_schema(request=DecisionSerializer, responses=FindingSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """Decide a finding, or give it an owner or a note."""
        finding, changes = reviews.get_finding(self.actor, pk), self.body(DecisionSerializer)
        if "decision" in changes:
            changes["decision"] = changes["decision"] or ""
        if "merge_into" in changes:
            name = changes["merge_into"] or ""
            changes["merge_into"] = lookup.skills_for(self.actor).filter(lookup.named(name)).first()
            if name and not changes["merge_into"]:
                raise Invalid.at("merge_into", _("There is no skill of this name."))
        decisions.decide(self.actor, finding, **changes)
        return self.one(FindingSerializer, finding)


class Dependants(View):
    needs = {"GET": Action.READ}

    @extend_schema(responses=DependantsSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Who still calls the finding's skill, and which skills need it."""
        skill = reviews.get_finding(self.actor, pk).skill
        return self.one(DependantsSerializer, dependants.of(self.actor, skill))


class Retire(View):
    needs = {"POST": Action.RETIRE}

    @extend_schema(request=ReasonSerializer, responses=FindingSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Archive the finding's skill."""
        finding = reviews.get_finding(self.actor, pk)
        decisions.retire(self.actor, finding, self.body(ReasonSerializer)["reason"])
        return self.one(FindingSerializer, finding)
