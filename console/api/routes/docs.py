"""The API's description, and a page to browse it. Both are public."""

from functools import cache
from typing import Any

from django.http import HttpResponse
from django.templatetags.static import static
from django.utils.html import format_html
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from console.api.view import View
from skills.access.policy import Action

# drf-spectacular's own page has an inline style and script, which the content security policy blocks.
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Skillyard API</title>
<link rel="icon" href="{}">
<link rel="stylesheet" href="{}">
<main id="docs"></main>
<script src="{}"></script>
<script src="docs.js"></script>
</html>
"""
_ASSETS = ("favicon-32x32.png", "swagger-ui.css", "swagger-ui-bundle.js")
_SCRIPT = 'SwaggerUIBundle({url: "schema", dom_id: "#docs", deepLinking: true});\n'


@cache
def _description() -> dict[str, Any]:
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]


class Public(View):
    needs = {"GET": Action.PUBLIC}
    authentication_classes = ()


class Description(Public):
    @extend_schema(exclude=True)
    def get(self, request: Request) -> Response:
        return Response(_description())


class Page(Public):
    @extend_schema(exclude=True)
    def get(self, request: Request) -> HttpResponse:
        assets = (static(f"drf_spectacular_sidecar/swagger-ui-dist/{name}") for name in _ASSETS)
        return HttpResponse(format_html(_PAGE, *assets))


class Script(Public):
    @extend_schema(exclude=True)
    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(_SCRIPT, content_type="text/javascript")
