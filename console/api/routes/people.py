"""People, agents and teams."""

from django.urls import reverse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console import links
from console.api.inputs import ClosedInput, Flag, TeamName, Text
from console.api.outputs import Row, name_of, texts
from console.api.view import View
from skills.access import invitations, principals
from skills.access.models import Principal, Team
from skills.access.policy import Action
from skills.core.errors import NotFound


class PrincipalSerializer(Row):
    roles = texts()
    team = name_of("team.name")

    class Meta:
        model = Principal
        fields = ("name", "roles", "team", "is_active", "created_at", "last_login")


class NewPrincipalSerializer(ClosedInput):
    name = Text()
    roles = serializers.ListField(child=Text())
    team = TeamName(required=False)


class PrincipalEditSerializer(ClosedInput):
    roles = serializers.ListField(child=Text(), required=False)
    team = TeamName(required=False, allow_null=True)
    is_active = Flag(required=False)


class InvitationSerializer(serializers.Serializer):
    url = serializers.URLField()


def _principal(name: str) -> Principal:
    if principal := principals.find(name):
        return principal
    raise NotFound(_("There is no person or agent of this name."))


class Me(View):
    needs = {"GET": Action.USE}

    @extend_schema(responses=PrincipalSerializer)
    def get(self, request: Request) -> Response:
        """Whose key this is."""
        return self.one(PrincipalSerializer, self.actor)


class Principals(View):
    needs = {"GET": Action.ADMINISTER, "POST": Action.ADMINISTER}

    @extend_schema(responses=PrincipalSerializer(many=True))
    def get(self, request: Request) -> Response:
        """People and agents."""
        return self.page(PrincipalSerializer, Principal.objects.select_related("team"))

    @extend_schema(request=NewPrincipalSerializer, responses={201: PrincipalSerializer})
    def post(self, request: Request) -> Response:
        """Add a person or an agent. A person then needs an invitation, and an agent a key."""
        principal = principals.create_principal(self.actor, **self.body(NewPrincipalSerializer))
        return self.one(PrincipalSerializer, principal, 201)


class OnePrincipal(View):
    needs = {"GET": Action.ADMINISTER, "PATCH": Action.ADMINISTER}

    @extend_schema(responses=PrincipalSerializer)
    def get(self, request: Request, name: str) -> Response:
        """A person or an agent."""
        return self.one(PrincipalSerializer, _principal(name))

    @extend_schema(request=PrincipalEditSerializer, responses=PrincipalSerializer)
    def patch(self, request: Request, name: str) -> Response:
        """Change roles or team, or deactivate, which also revokes the keys."""
        changed = principals.update_principal(
            self.actor, _principal(name), **self.body(PrincipalEditSerializer)
        )
        return self.one(PrincipalSerializer, changed)


class Invite(View):
    needs = {"POST": Action.ADMINISTER}

    @extend_schema(request=None, responses={201: InvitationSerializer})
    def post(self, request: Request, name: str) -> Response:
        """A one-time link with which a person sets a password."""
        token = invitations.invite(self.actor, _principal(name))
        url = links.absolute(request, reverse("invitation", args=[token]))
        return self.one(InvitationSerializer, {"url": url}, 201)


class TeamSerializer(ClosedInput):
    name = Text()


class Teams(View):
    needs = {"GET": Action.ADMINISTER, "POST": Action.ADMINISTER}

    @extend_schema(responses=TeamSerializer(many=True))
    def get(self, request: Request) -> Response:
        """All teams."""
        return self.page(TeamSerializer, Team.objects.all())

    @extend_schema(request=TeamSerializer, responses={201: TeamSerializer})
    def post(self, request: Request) -> Response:
        """Add a team."""
        return self.one(TeamSerializer, principals.create_team(self.actor, **self.body(TeamSerializer)), 201)


class OneTeam(View):
    needs = {"DELETE": Action.ADMINISTER}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, name: str) -> Response:
        """Delete a team that has no members or skills, with its grants."""
        if not (team := principals.find_team(name)):
            raise NotFound(_("There is no team of this name."))
        principals.delete_team(self.actor, team)
        return Response(status=204)
