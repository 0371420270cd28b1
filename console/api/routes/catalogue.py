"""Skills: registering and finding them, and taking them in and out of service."""

from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.api.inputs import ClosedInput, Label, ReasonSerializer, TeamName, Text
from console.api.outputs import Row, name_of, texts
from console.api.routes.versions import DefinitionInput, VersionSerializer
from console.api.view import View
from console.filters import SkillFilters
from skills.access import policy
from skills.access.policy import Action
from skills.registry import definition, drafts, lookup, upkeep
from skills.registry.models import Skill
from skills.rollout import releases

# How a skill runs holds addresses and headers, which are not an agent's business.
_STAFF_FIELDS = ("executor", "policy")


class SkillSerializer(Row):
    state = serializers.CharField(help_text="live, not_live, disabled or archived")
    live_version = serializers.SerializerMethodField()
    version_id = serializers.IntegerField(source="head_id", help_text="The live version, else the newest.")
    description = serializers.CharField(source="head.description")
    domain = serializers.CharField(source="head.domain")
    effect = serializers.CharField(source="head.effect")
    team = name_of("team.name")
    tags = texts()

    class Meta:
        model = Skill
        fields: tuple[str, ...] = (
            *("name", "alias", "enabled", "state", "live_version", "version_id"),
            *("description", "domain", "effect", "team", "tags"),
            *("created_at", "went_live_at", "archived_at"),
        )

    def get_live_version(self, skill: Skill) -> str | None:
        return skill.head.label if skill.head and skill.live_id else None


class SkillDetailSerializer(SkillSerializer):
    def get_fields(self) -> dict[str, serializers.Field]:
        fields = super().get_fields()
        is_staff = "actor" not in self.context or policy.may(self.context["actor"], Action.READ)
        for name, schema in definition.FIELDS.items():
            if name not in fields and (is_staff or name not in _STAFF_FIELDS):
                kind = serializers.CharField if schema["type"] == "string" else serializers.JSONField
                fields[name] = kind(source=f"head.{name}", required=False)
        return fields


class NewSkillSerializer(DefinitionInput):
    name = Text()
    description = Text()
    version = Label(default="", allow_blank=True, help_text="Default: 1.")
    team = TeamName(required=False, help_text="Default: your own. Only an admin names another.")
    tags = serializers.ListField(child=Text(), default=list)


class SkillEditSerializer(ClosedInput):
    team = TeamName(required=False, allow_null=True)
    tags = serializers.ListField(child=Text(), required=False)


class PublicationSerializer(ReasonSerializer):
    version = Label()


class Skills(View):
    needs = {"GET": Action.USE, "POST": Action.WRITE}
    filters = SkillFilters

    @extend_schema(responses=SkillSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The catalogue. An agent gets the skills that it can call."""
        return self.page(SkillSerializer, self.filtered(lookup.skills_for(self.actor)))

    @extend_schema(request=NewSkillSerializer, responses={201: VersionSerializer})
    def post(self, request: Request) -> Response:
        """Register a skill with its first draft."""
        body = self.body(NewSkillSerializer)
        version = drafts.register(
            self.actor,
            body["name"],
            body["definition"],
            team=body.get("team"),
            tags=body["tags"],
            origin=drafts.Origin(body["version"], body["warnings"]),
        )
        return self.one(VersionSerializer, version, 201)


class SkillView(View):
    def show(self, reference: str) -> Response:
        return self.one(SkillDetailSerializer, lookup.get_skill(self.actor, reference))


class OneSkill(SkillView):
    needs = {"GET": Action.USE, "PATCH": Action.WRITE}

    @extend_schema(responses=SkillDetailSerializer)
    def get(self, request: Request, skill: str) -> Response:
        """A skill with its live definition, else its newest. Agents get no executor or policy."""
        return self.show(skill)

    @extend_schema(request=SkillEditSerializer, responses=SkillDetailSerializer)
    def patch(self, request: Request, skill: str) -> Response:
        """Change the tags, or as an admin the team. Everything else needs a new version."""
        upkeep.relabel(self.actor, lookup.get_skill(self.actor, skill), **self.body(SkillEditSerializer))
        return self.show(skill)


class Publish(SkillView):
    needs = {"POST": Action.OPERATE}

    @extend_schema(request=PublicationSerializer, responses=SkillDetailSerializer)
    def post(self, request: Request, skill: str) -> Response:
        """Send all traffic to an approved version, older ones included. This ends a rollout."""
        found = lookup.get_skill(self.actor, skill)
        body = self.body(PublicationSerializer)
        releases.publish(self.actor, lookup.version_of(found, body["version"]), body["reason"])
        return self.show(skill)


class Switch(SkillView):
    def throw(self, reference: str, change: Callable[..., None], **values: Any) -> Response:
        change(self.actor, lookup.get_skill(self.actor, reference), **values, **self.body(ReasonSerializer))
        return self.show(reference)


_switch = extend_schema(request=ReasonSerializer, responses=SkillDetailSerializer)


class Disable(Switch):
    needs = {"POST": Action.OPERATE}

    @_switch
    def post(self, request: Request, skill: str) -> Response:
        """The kill switch: the very next call is refused."""
        return self.throw(skill, upkeep.set_enabled, enabled=False)


class Enable(Switch):
    needs = {"POST": Action.OPERATE}

    @_switch
    def post(self, request: Request, skill: str) -> Response:
        """Release the kill switch."""
        return self.throw(skill, upkeep.set_enabled, enabled=True)


class Archive(Switch):
    needs = {"POST": Action.RETIRE}

    @_switch
    def post(self, request: Request, skill: str) -> Response:
        """Take a skill out of service and out of the lists. Its name, versions and calls are kept."""
        return self.throw(skill, releases.archive)


class Restore(Switch):
    needs = {"POST": Action.RETIRE}

    @_switch
    def post(self, request: Request, skill: str) -> Response:
        """Bring an archived skill back."""
        return self.throw(skill, upkeep.restore)
