"""What every route has in common."""

from collections.abc import Mapping
from typing import Any, cast

from django.db.models import QuerySet
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer
from rest_framework.views import APIView

from console.api import messages
from console.api.base import Pagination
from console.api.inputs import Input
from console.filters import Filters
from skills.access.models import Principal
from skills.access.policy import Action
from skills.core.errors import Invalid


class View(APIView):
    # The action that each method needs. A method without an entry is refused.
    needs: Mapping[str, Action] = {}
    filters: type[Filters] | None = None
    pagination_class = Pagination
    http_method_names = ["get", "head", "post", "patch", "delete"]

    @property
    def actor(self) -> Principal:
        return cast(Principal, self.request.user)

    def body(self, shape: type[Input]) -> dict[str, Any]:
        if not isinstance(self.request.data, Mapping):
            raise messages.not_an_object()
        return _valid(shape, self.request.data)

    def query(self, shape: type[Input]) -> dict[str, Any]:
        return _valid(shape, {name: value for name, value in self.request.query_params.items() if value})

    def filtered(self, rows: QuerySet) -> QuerySet:
        assert self.filters is not None
        chosen = self.filters(self.request.query_params, rows, actor=self.actor)
        if not chosen.form.is_valid():
            raise Invalid([{"field": name, "reason": why[0]} for name, why in chosen.errors.items()])
        return chosen.qs

    def one(self, shape: type[BaseSerializer], row: Any, status: int = 200, **context: Any) -> Response:
        return Response(shape(row, context={"actor": self.actor, **context}).data, status)

    def page(self, shape: type[BaseSerializer], rows: Any, **context: Any) -> Response:
        pages = self.pagination_class()
        shown: list[Any] | None = pages.paginate_queryset(rows, self.request)
        results = shape(shown, many=True, context={"actor": self.actor, **context}).data
        return pages.get_paginated_response(results)

    def finalize_response(self, request: Request, response: Response, *args: Any, **kwargs: Any) -> Response:
        # Answers hold keys, invitations and payloads.
        response["Cache-Control"] = "no-store"
        return super().finalize_response(request, response, *args, **kwargs)


def _valid(shape: type[Input], data: Mapping[str, Any]) -> dict[str, Any]:
    reader = shape(data=data)
    reader.is_valid(raise_exception=True)
    return dict(reader.validated_data)
