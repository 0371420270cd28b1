"""Secrets. No route gives a value back."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.api.inputs import ClosedInput, Id, Text
from console.api.outputs import Row, texts
from console.api.view import View
from skills.access.policy import Action
from skills.registry import lookup
from skills.vault import secrets
from skills.vault.models import Secret


class SecretSerializer(Row):
    hosts = texts()

    class Meta:
        model = Secret
        fields = ("name", "hosts", "versions", "created_at", "rotated_at")


class SecretChangeSerializer(ClosedInput):
    value = Text(required=False)
    hosts = serializers.ListField(
        child=Text(), required=False, help_text="Where HTTP skills may send it: `api.example.com`, `*.corp`."
    )
    versions = serializers.ListField(
        child=Id(), required=False, max_length=1000, help_text="Approved Python versions that may read it."
    )


class NewSecretSerializer(SecretChangeSerializer):
    name = Text()
    value = Text()


class SecretView(View):
    def terms(self, shape: type[SecretChangeSerializer]) -> dict:
        body = self.body(shape)
        if "versions" in body:
            body["versions"] = [lookup.get_version(self.actor, pk) for pk in body["versions"]]
        return body


class Secrets(SecretView):
    needs = {"GET": Action.ADMINISTER, "POST": Action.ADMINISTER}

    @extend_schema(responses=SecretSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Secrets, and what each is bound to."""
        return self.page(SecretSerializer, Secret.objects.prefetch_related("versions"))

    @extend_schema(request=NewSecretSerializer, responses={201: SecretSerializer})
    def post(self, request: Request) -> Response:
        """Store a secret."""
        return self.one(SecretSerializer, secrets.create(self.actor, **self.terms(NewSecretSerializer)), 201)


class OneSecret(SecretView):
    needs = {"GET": Action.ADMINISTER, "PATCH": Action.ADMINISTER, "DELETE": Action.ADMINISTER}

    @extend_schema(responses=SecretSerializer)
    def get(self, request: Request, name: str) -> Response:
        """What a secret is bound to."""
        return self.one(SecretSerializer, secrets.get(self.actor, name))

    @extend_schema(request=SecretChangeSerializer, responses=SecretSerializer)
    def patch(self, request: Request, name: str) -> Response:
        """Rotate the value, or replace the hosts or versions. It holds from the next call on."""
        secret = secrets.get(self.actor, name)
        return self.one(
            SecretSerializer, secrets.change(self.actor, secret, **self.terms(SecretChangeSerializer))
        )

    @extend_schema(responses={204: None})
    def delete(self, request: Request, name: str) -> Response:
        """Delete a secret. Skills that need it fail from the next call on."""
        secrets.delete(self.actor, secrets.get(self.actor, name))
        return Response(status=204)
