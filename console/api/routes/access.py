"""Keys and grants."""

import django_filters
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.api.inputs import ClosedInput, Flag, PrincipalName, TeamName, Text
from console.api.outputs import Row, name_of
from console.api.view import View
from console.filters import Filters
from skills.access import grants, keys, policy
from skills.access.models import ApiKey, Grant
from skills.access.policy import Action
from skills.core.errors import NotFound
from skills.registry import lookup


class KeySerializer(Row):
    principal = serializers.CharField(source="principal.name")
    state = serializers.CharField(help_text="active, expired or revoked")

    class Meta:
        model = ApiKey
        fields: tuple[str, ...] = (
            *("id", "principal", "label", "prefix", "state", "rate_limit"),
            *("created_at", "expires_at", "revoked_at", "last_used_at"),
        )


class IssuedKeySerializer(KeySerializer):
    key = serializers.SerializerMethodField(help_text="Shown this once.")

    class Meta(KeySerializer.Meta):
        fields = (*KeySerializer.Meta.fields, "key")

    def get_key(self, key: ApiKey) -> str:
        return self.context["token"]


class RateLimitSerializer(ClosedInput):
    rate_limit = serializers.IntegerField(allow_null=True, help_text="Calls per minute. Null for no limit.")


class NewKeySerializer(ClosedInput):
    rate_limit = serializers.IntegerField(required=False, help_text="Calls per minute.")
    principal = PrincipalName()
    label = Text(required=False)  # type: ignore[assignment]
    expires_at = serializers.DateTimeField(required=False)


class HolderFilters(Filters):
    principal = django_filters.CharFilter("principal__name", "iexact", label=gettext_lazy("Person or agent"))


class Keys(View):
    needs = {"GET": Action.ADMINISTER, "POST": Action.ADMINISTER}
    filters = HolderFilters

    @extend_schema(responses=KeySerializer(many=True))
    def get(self, request: Request) -> Response:
        """Keys, newest first, without the secret part."""
        return self.page(KeySerializer, self.filtered(ApiKey.objects.select_related("principal")))

    @extend_schema(request=NewKeySerializer, responses={201: IssuedKeySerializer})
    def post(self, request: Request) -> Response:
        """Issue a key."""
        key, token = keys.create_key(self.actor, **self.body(NewKeySerializer))
        return self.one(IssuedKeySerializer, key, 201, token=token)


class OneKey(View):
    needs = {"PATCH": Action.ADMINISTER, "DELETE": Action.ADMINISTER}

    @extend_schema(request=RateLimitSerializer, responses=KeySerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """Set or lift a key's rate limit."""
        key = _key(pk)
        keys.set_rate_limit(self.actor, key, **self.body(RateLimitSerializer))
        return self.one(KeySerializer, key)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Revoke a key. Its very next request is refused, and it stays in the list."""
        keys.revoke_key(self.actor, _key(pk))
        return Response(status=204)


def _key(pk: int) -> ApiKey:
    if key := ApiKey.objects.filter(pk=pk).first():
        return key
    raise NotFound(_("There is no such key."))


class GrantSerializer(Row):
    principal = name_of("principal.name")
    team = name_of("team.name")
    role = serializers.CharField()
    skill = name_of("skill.name")

    class Meta:
        model = Grant
        fields = ("id", "principal", "team", "role", "skill", "domain", "all", "max_effect", "created_at")


class NewGrantSerializer(ClosedInput):
    principal = PrincipalName(required=False)
    team = TeamName(required=False)
    role = Text(required=False)
    skill = Text(required=False)
    domain = Text(required=False)
    all = Flag(required=False)
    max_effect = Text(required=False, help_text="read, or write (the default)")


def _grants() -> QuerySet[Grant]:
    return Grant.objects.select_related("principal", "team", "skill")


class Grants(View):
    needs = {"GET": Action.ADMINISTER, "POST": Action.ADMINISTER}
    filters = HolderFilters

    @extend_schema(responses=GrantSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Grants, newest first."""
        return self.page(GrantSerializer, self.filtered(_grants()))

    @extend_schema(request=NewGrantSerializer, responses={201: GrantSerializer})
    def post(self, request: Request) -> Response:
        """Let one of `principal`, `team` and `role` call one of `skill`, `domain` and `all`."""
        body = self.body(NewGrantSerializer)
        if reference := body.pop("skill", ""):
            body["skill"] = lookup.get_skill(self.actor, reference)
        return self.one(GrantSerializer, grants.grant(self.actor, **body), 201)


class SkillGrants(View):
    needs = {"GET": Action.ADMINISTER}

    @extend_schema(responses=GrantSerializer(many=True))
    def get(self, request: Request, skill: str) -> Response:
        """The grants that reach a skill: by its name, by its domain, or as one of all."""
        head = lookup.get_skill(self.actor, skill).head
        assert head is not None
        reach = policy.Reach(_grants())
        return self.page(GrantSerializer, reach.grants_for(head.skill_id, head.domain, head.effect))


class OneGrant(View):
    needs = {"DELETE": Action.ADMINISTER}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Remove a grant. The very next call that relies on it is refused."""
        if not (grant := Grant.objects.filter(pk=pk).first()):
            raise NotFound(_("There is no such grant."))
        grants.remove_grant(self.actor, grant)
        return Response(status=204)
