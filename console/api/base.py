"""The parts that the settings hand to DRF. DRF loads them while it defines its views, so none is imported."""

from collections.abc import Iterable, Mapping
from typing import IO, TYPE_CHECKING, Any

from django.utils.translation import gettext as _
from rest_framework import authentication, exceptions, negotiation, pagination, parsers, permissions
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from console import links
from skills.access import keys, policy
from skills.access.models import ApiKey, Principal
from skills.core import jsontext
from skills.core.errors import Forbidden, Invalid

if TYPE_CHECKING:
    from rest_framework.views import APIView


class KeyAuthentication(authentication.BaseAuthentication):
    """Keys only. The console's cookie opens nothing here, so there is no CSRF to guard against."""

    def authenticate(self, request: Request) -> tuple[Principal, ApiKey] | None:
        key = keys.authenticate(request.headers.get("Authorization", ""))
        return (key.principal, key) if key else None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class Policy(permissions.BasePermission):
    """Asks the policy for the action that the view declares in `needs`, before anything is read."""

    def has_permission(self, request: Request, view: "APIView") -> bool:
        method = "GET" if request.method == "HEAD" else str(request.method)
        action = getattr(view, "needs", {}).get(method)
        if action is policy.Action.PUBLIC:
            return True
        if request.auth is None:
            raise exceptions.NotAuthenticated
        if method not in view.allowed_methods:
            raise exceptions.MethodNotAllowed(method)
        if action is None:
            raise Forbidden(_("No role may do this."))
        policy.require(request.user, action)
        return True


class JSONParser(parsers.BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        text = stream.read()
        try:
            return jsontext.loads(text) if text.strip() else {}
        except ValueError as error:
            raise Invalid.at("body", str(error)) from None


class AlwaysJSON(negotiation.DefaultContentNegotiation):
    """`curl -d` labels JSON as a form, and a browser asks for HTML. Both get JSON."""

    def select_parser(
        self, request: Request, parsers: Iterable[parsers.BaseParser]
    ) -> parsers.BaseParser | None:
        return super().select_parser(request, parsers) or JSONParser()

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


class Pagination(pagination.LimitOffsetPagination):
    default_limit = 100
    max_limit = 1000

    def get_limit(self, request: Request) -> int:
        return min(_number(request, "limit", least=1, default=self.default_limit), self.max_limit)

    def get_offset(self, request: Request) -> int:
        return _number(request, "offset", least=0, default=0)

    def get_next_link(self) -> str | None:
        assert self.request is not None
        offset = self.get_offset(self.request) + self.get_limit(self.request)
        if offset >= (self.count or 0):
            return None
        path = replace_query_param(self.request.get_full_path(), "offset", offset)
        return links.absolute(self.request, path)

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"count": self.count, "next": self.get_next_link(), "results": data})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        properties = {
            "count": {"type": "integer"},
            "next": {"type": "string", "format": "uri", "nullable": True},
            "results": schema,
        }
        return {"type": "object", "required": list(properties), "properties": properties}


def _number(request: Request, name: str, *, least: int, default: int) -> int:
    text = request.query_params.get(name) or str(default)
    if not (text.isdecimal() and len(text) <= 18 and int(text) >= least):
        raise Invalid.at(name, _("Must be a whole number, %(least)d or more.") % {"least": least})
    return int(text)
