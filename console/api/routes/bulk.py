"""One change to many skills."""

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.api.inputs import ClosedInput, Note, TeamName, Text
from console.api.routes.catalogue import SkillSerializer
from console.api.view import View
from skills import bulk
from skills.access.policy import Action
from skills.core.errors import Invalid
from skills.registry import lookup


class BulkChangeSerializer(ClosedInput):
    change = serializers.ChoiceField(bulk.Change.values)
    skills = serializers.ListField(child=Text(), max_length=bulk.MAX_SKILLS, help_text="Names or aliases.")
    reason = Note()
    team = TeamName(required=False, allow_null=True, help_text="For set_team. Null for no team.")
    tags = serializers.ListField(child=Text(), required=False, help_text="For add_tags and remove_tags.")


class BulkChange(View):
    # Each change needs its own role, which the domain checks.
    needs = {"POST": Action.READ}

    @extend_schema(request=BulkChangeSerializer, responses=SkillSerializer(many=True))
    def post(self, request: Request) -> Response:
        """Change many skills, all or nothing."""
        body = self.body(BulkChangeSerializer)
        change = bulk.Change(body.pop("change"))
        if change == bulk.Change.SET_TEAM and "team" not in request.data:
            raise Invalid.at("team", _("Required."))
        skills = list(dict.fromkeys(lookup.get_skill(self.actor, name) for name in body.pop("skills")))
        bulk.apply(self.actor, change, skills, **body)
        results = SkillSerializer(skills, many=True).data
        return Response({"count": len(skills), "next": None, "results": results})
