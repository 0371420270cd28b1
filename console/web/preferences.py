"""What the browser keeps in cookies that console.js writes."""

from functools import cache
from urllib.parse import unquote
from zoneinfo import available_timezones

from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

THEMES = [
    ("light", "sun", _("Light")),
    ("dark", "moon", _("Dark")),
    ("system", "monitor", _("As the system")),
]
_zones = cache(available_timezones)


def zone(request: HttpRequest) -> str | None:
    name = unquote(request.COOKIES.get("skillyard_zone", ""))
    return name if name in _zones() else None


def theme(request: HttpRequest) -> str:
    name = request.COOKIES.get("skillyard_theme", "")
    return name if name in ("light", "dark") else "system"
