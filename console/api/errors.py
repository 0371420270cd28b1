"""Every refusal as `{message, errors}`, with its HTTP status."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, JsonResponse
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions
from rest_framework.response import Response

from console.api import messages
from skills.core.errors import Conflict, Forbidden, Invalid, NotFound, Problem
from skills.core.schemas import Path, place

_STATUS = {Forbidden: 403, NotFound: 404, Conflict: 409}


def handle(error: Exception, context: Mapping[str, Any]) -> Response | None:
    if isinstance(error, exceptions.ValidationError):
        error = Invalid(list(islice(_problems(error.detail, ()), messages.MAX_PROBLEMS)))
    elif isinstance(error, exceptions.ParseError | SuspiciousOperation):
        error = Invalid.at("body", str(error))

    if isinstance(error, Invalid):
        return Response(messages.error(str(error), error.problems), 400)
    if isinstance(error, exceptions.NotAuthenticated):
        return Response(messages.error(messages.no_key()), 401, headers={"WWW-Authenticate": "Bearer"})
    if isinstance(error, exceptions.APIException):
        return Response(messages.error(str(error.detail)), error.status_code)
    for kind, status in _STATUS.items():
        if isinstance(error, kind):
            return Response(messages.error(str(error)), status)
    return None


def _problems(detail: Any, path: Path) -> Iterator[Problem]:
    if isinstance(detail, dict):
        for step, inner in detail.items():
            yield from _problems(inner, (*path, step))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _problems(inner, path)
    else:
        yield {"field": place(path) or "body", "reason": str(detail)}


@csrf_exempt
def no_such_route(request: HttpRequest) -> JsonResponse:
    message = _("There is no such route. Routes have no trailing slash, and /api/v1/docs lists them.")
    return JsonResponse(messages.error(message), status=404)
