"""What the pages show of Python skills."""

from django import template
from django.http import HttpResponse

from console import downloads
from console.operations import diagnosis
from console.web.pages import Request, page
from skills.access import policy
from skills.access.policy import Action
from skills.registry import lookup

register = template.Library()
register.filter("needs_admin", policy.needs_admin)


@register.simple_tag
def sandbox_level() -> str:
    return diagnosis.sandbox().finding


@page(Action.READ)
def download(request: Request, pk: int) -> HttpResponse:
    return downloads.package(lookup.get_version(request.user, pk))
