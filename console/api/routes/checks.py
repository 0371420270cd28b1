"""The checks of a definition, and regression cases."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.api.inputs import ClosedInput, Flag, Text
from console.api.routes.check_shapes import CaseResultSerializer, CaseSerializer, ReportSerializer
from console.api.routes.versions import DefinitionInput
from console.api.view import View
from skills.access import policy
from skills.access.policy import Action
from skills.checks import cases, report, results
from skills.core.names import check_name
from skills.registry import definition, lookup
from skills.registry.models import Skill


class PreviewSerializer(DefinitionInput):
    name = Text(help_text="Of a new skill, or of one whose live version gives the fields left out.")


class Preview(View):
    needs = {"POST": Action.WRITE}

    @extend_schema(request=PreviewSerializer, responses=ReportSerializer)
    def post(self, request: Request) -> Response:
        """Check a definition without saving it."""
        body = self.body(PreviewSerializer)
        check_name(body["name"])
        skill = lookup.skills_for(self.actor).filter(lookup.named(body["name"])).first()
        if skill:
            policy.require_edit(self.actor, skill)
        whole = definition.checked(
            body["definition"], skill.head.definition if skill and skill.head else None
        )
        found = report.of(self.actor, skill or Skill(name=body["name"]), whole, wait=True)
        return self.one(ReportSerializer, found)


class NewCaseSerializer(ClosedInput):
    request = Text()
    should_reach = Flag(default=True)
    arguments = serializers.DictField(required=False, help_text="With them, the skill is also called.")
    expected_status = serializers.ChoiceField(
        [status.value for status in cases.EXPECTABLE], required=False, help_text="Default: it succeeds."
    )
    expected_result = serializers.JSONField(required=False, help_text="What the result must contain.")


class Cases(View):
    needs = {"GET": Action.READ, "POST": Action.WRITE}

    @extend_schema(responses=CaseSerializer(many=True))
    def get(self, request: Request, skill: str) -> Response:
        """A skill's regression cases. Their texts are null for those who may not read requests."""
        found = lookup.get_skill(self.actor, skill)
        return self.page(CaseSerializer, found.cases.all(), skill=found)

    @extend_schema(request=NewCaseSerializer, responses={201: CaseSerializer})
    def post(self, request: Request, skill: str) -> Response:
        """Add a request that should, or should not, reach the skill."""
        found = lookup.get_skill(self.actor, skill)
        case = cases.add(self.actor, found, **self.body(NewCaseSerializer))
        return self.one(CaseSerializer, case, 201, skill=found)


class OneCase(View):
    needs = {"DELETE": Action.WRITE}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, skill: str, pk: int) -> Response:
        """Remove a case. Versions keep their results on it."""
        cases.remove(self.actor, lookup.get_skill(self.actor, skill), pk)
        return Response(status=204)


class RunCasesSerializer(ClosedInput):
    side_effects = Flag(default=False, help_text="Also make the calls that may change something.")


class Results(View):
    needs = {"GET": Action.READ, "POST": Action.READ}

    @extend_schema(responses=CaseResultSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """How the version did on its skill's cases."""
        version = lookup.get_version(self.actor, pk)
        return self.page(CaseResultSerializer, results.of(version), skill=version.skill)

    @extend_schema(request=RunCasesSerializer, responses=CaseResultSerializer(many=True))
    def post(self, request: Request, pk: int) -> Response:
        """Run the cases on a draft or pending version. Only its skill's authors and reviewers may."""
        version = lookup.get_version(self.actor, pk)
        asked: dict[str, Any] = self.body(RunCasesSerializer)
        return self.page(CaseResultSerializer, results.run(self.actor, version, **asked), skill=version.skill)
