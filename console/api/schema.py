"""How the OpenAPI description is drawn from the views."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers

from skills.access import policy


class ProblemSerializer(serializers.Serializer):
    field = serializers.CharField()
    reason = serializers.CharField()


class ErrorSerializer(serializers.Serializer):
    message = serializers.CharField()
    errors = ProblemSerializer(many=True)  # type: ignore[assignment]


class BearerKey(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "console.api.base.KeyAuthentication"
    name = "key"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class Schema(AutoSchema):
    """Adds what views declare in their own way: roles, filters, and the shape of errors."""

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        if operation := super().get_operation(*args, **kwargs):
            error = self.resolve_serializer(ErrorSerializer(), "response").ref
            operation["responses"]["4XX"] = {
                "description": "400 malformed, 401 no key, 403 missing role, 404 not found, 409 wrong state",
                "content": {"application/json": {"schema": error}},
            }
        return operation

    def get_description(self) -> str:  # type: ignore[override]
        roles = ", ".join(policy.roles_for(self._declared("needs")[self.method]))
        return f"{getattr(self.view, self.method.lower()).__doc__ or ''}\n\nRoles: {roles}.".strip()

    def get_override_parameters(self) -> list[Any]:
        filters = self._declared("filters")
        if self.method != "GET" or filters is None:
            return []
        return [
            OpenApiParameter(
                name,
                description=str(chosen.label),
                enum=[value for value, _label in chosen.extra.get("choices", ())] or None,
            )
            for name, chosen in filters.base_filters.items()
        ]

    def _declared(self, name: str) -> Any:
        return getattr(self.view, name)


def add_invoke(endpoints: list[Any]) -> list[Any]:
    """Invoke is answered before Django, so the generator does not find it among the URLs."""
    # Imported late, because describing a view loads this module.
    from console.api.routes.invocation import Invoke

    path = "/api/v1/skills/{skill}/invoke"
    return [*endpoints, (path, "api/v1/skills/<str:skill>/invoke", "POST", Invoke.as_view())]
