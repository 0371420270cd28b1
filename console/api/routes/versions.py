"""Reading versions, and writing drafts."""

from collections.abc import Mapping
from typing import Any

import django_filters
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.api.inputs import Id, Input, Label, Text
from console.api.outputs import Row, name_of, texts
from console.api.routes.check_shapes import CaseResultSerializer, ReportSerializer
from console.api.view import View
from console.filters import Filters
from skills.access.policy import Action
from skills.checks import report, results
from skills.core import jsontext
from skills.registry import compare, definition, drafts, lookup
from skills.registry.models import Version

_MAX_NAMED = 20


class VersionSerializer(Row):
    skill = serializers.CharField(source="skill.name")
    alias = serializers.CharField(source="skill.alias")
    version = serializers.CharField(source="label")
    warnings = texts()
    examples = texts()
    pins = serializers.DictField(
        child=serializers.IntegerField(), help_text="For an approved workflow: each step's version id."
    )
    created_by = name_of("created_by.name")
    submitted_by = name_of("submitted_by.name")
    reviewed_by = name_of("reviewed_by.name")

    class Meta:
        model = Version
        fields = (
            *("id", "skill", "alias", "version", "state", "revision", "warnings"),
            *definition.FIELDS,
            *("pins", "digest", "created_by", "created_at"),
            *("submitted_by", "submitted_at", "submit_comment"),
            *("reviewed_by", "reviewed_at", "review_comment"),
        )


class CheckedVersionSerializer(VersionSerializer):
    cases = CaseResultSerializer(many=True, source="kept_results")

    class Meta:
        model = Version
        fields = (*VersionSerializer.Meta.fields, "cases")

    def get_fields(self) -> dict[str, serializers.Field]:
        checks = ReportSerializer().get_fields()
        for name, field in checks.items():
            field.source = f"report.{name}"
        return super().get_fields() | checks


class DefinitionInput(Input):
    """Gathers the fields of a definition under `definition`, and warns of those that it does not know."""

    def get_fields(self) -> dict[str, serializers.Field]:
        shared = {name: _field_for(schema) for name, schema in definition.FIELDS.items()}
        return {**shared, **super().get_fields()}

    def to_internal_value(self, data: Mapping[str, Any]) -> dict[str, Any]:
        values = super().to_internal_value(data)
        fields = {name: values.pop(name) for name in definition.FIELDS if name in values}
        unknown = [jsontext.storable(name, 64) for name in data if name not in self.fields][:_MAX_NAMED]
        warnings = [_("The field “%(name)s” was ignored.") % {"name": name} for name in unknown]
        return {**values, "definition": fields, "warnings": warnings}


def _field_for(schema: Mapping[str, Any]) -> serializers.Field:
    # Null puts a field back to its default.
    optional: dict[str, Any] = {"required": False, "allow_null": True}
    if "enum" in schema:
        return serializers.ChoiceField(schema["enum"], **optional)
    if schema["type"] == "string":
        return Text(**optional)
    if schema["type"] == "array":
        return serializers.ListField(child=Text(), **optional)
    return serializers.DictField(**optional)


class NewVersionSerializer(DefinitionInput):
    version = Label(default="", allow_blank=True, help_text="Default: the next number.")
    base = Label(required=False, help_text="A version's label. Default: the live version, else the newest.")


class DraftEditSerializer(DefinitionInput):
    revision = Id(help_text="Required: the revision that you read.")


class VersionFilters(Filters):
    state = django_filters.ChoiceFilter("state", label=gettext_lazy("State"), choices=Version.State.choices)


class Versions(View):
    needs = {"GET": Action.READ}
    filters = VersionFilters

    @extend_schema(responses=VersionSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Versions of every skill, newest first. `state=pending` is the approval queue."""
        return self.page(VersionSerializer, self.filtered(lookup.versions_for(self.actor)))


class SkillVersions(View):
    needs = {"GET": Action.READ, "POST": Action.WRITE}
    filters = VersionFilters

    @extend_schema(responses=VersionSerializer(many=True))
    def get(self, request: Request, skill: str) -> Response:
        """A skill's versions, newest first."""
        versions = lookup.versions_for(self.actor).filter(skill=lookup.get_skill(self.actor, skill))
        return self.page(VersionSerializer, self.filtered(versions))

    @extend_schema(request=NewVersionSerializer, responses={201: VersionSerializer})
    def post(self, request: Request, skill: str) -> Response:
        """Start a draft. Fields that are left out carry over from `base`."""
        found = lookup.get_skill(self.actor, skill)
        body = self.body(NewVersionSerializer)
        version = drafts.new_version(
            self.actor,
            found,
            body["definition"],
            base=lookup.version_of(found, body["base"]) if "base" in body else None,
            origin=drafts.Origin(body["version"], body["warnings"]),
        )
        return self.one(VersionSerializer, version, 201)


class OneVersion(View):
    needs = {"GET": Action.READ, "PATCH": Action.WRITE, "DELETE": Action.WRITE}

    @extend_schema(responses=CheckedVersionSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """A version with its whole definition and its checks. It may wait for embeddings."""
        version = lookup.get_version(self.actor, pk)
        found = report.of_version(self.actor, version, wait=True)
        vars(version).update(report=found, kept_results=results.of(version))
        return self.one(CheckedVersionSerializer, version, skill=version.skill)

    @extend_schema(request=DraftEditSerializer, responses=VersionSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """Edit a draft. 409 if it has changed since `revision`, or is no longer a draft."""
        draft = lookup.get_version(self.actor, pk)
        body = self.body(DraftEditSerializer)
        version = drafts.edit(self.actor, draft, body["definition"], revision=body["revision"])
        version.warnings = [*version.warnings, *body["warnings"]]
        return self.one(VersionSerializer, version)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Discard a draft. A skill goes with its last version."""
        drafts.discard(self.actor, lookup.get_version(self.actor, pk))
        return Response(status=204)


class CompareQuery(Input):
    base = Id(required=False, help_text="The id of any version. Default: the skill's live version.")


class PieceSerializer(serializers.Serializer):
    op = serializers.ChoiceField(["same", "removed", "added"])
    text = serializers.CharField()


class ChangeSerializer(serializers.Serializer):
    field = serializers.CharField()
    is_text = serializers.BooleanField()
    pieces = PieceSerializer(many=True)


class ComparisonSerializer(serializers.Serializer):
    old = VersionSerializer(allow_null=True)
    new = VersionSerializer()
    changes = ChangeSerializer(many=True)


class Compare(View):
    needs = {"GET": Action.READ}

    @extend_schema(parameters=[CompareQuery], responses=ComparisonSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """What this version changes: by word, by character for Chinese, and by line for JSON."""
        new = lookup.get_version(self.actor, pk)
        base = self.query(CompareQuery).get("base", new.skill.live_id)
        old = None if base is None else lookup.get_version(self.actor, base)
        changes = compare.compare(old.definition if old else {}, new.definition)
        return self.one(ComparisonSerializer, {"old": old, "new": new, "changes": changes})
