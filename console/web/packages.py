"""What the pages show of Python skills."""

from django import template
from django.http import HttpResponse
from django.utils.translation import gettext as _

from console import downloads
from console.web.pages import Request, page
from skills.access import options, policy
from skills.access.policy import Action
from skills.executors.sandbox import levels
from skills.executors.sandbox.launch import Level
from skills.registry import lookup

register = template.Library()
register.filter("needs_admin", policy.needs_admin)


@register.simple_tag
def sandbox_level() -> str:
    if (level := levels.active()) is not Level.NONE:
        return "Landlock" if level is Level.LANDLOCK else "bubblewrap"
    if options.current().allow_unsandboxed_code:
        return _("None. Uploaded code runs with all the rights of the server.")
    return _("None. Uploaded code does not run until an admin allows it in Settings.")


@page(Action.READ)
def download(request: Request, pk: int) -> HttpResponse:
    return downloads.package(lookup.get_version(request.user, pk))
