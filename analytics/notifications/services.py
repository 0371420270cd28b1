"""Reading a channel's URL, and sending through apprise."""

import re
import socket
from ipaddress import ip_address
from typing import TYPE_CHECKING
from urllib.parse import parse_qs, urlsplit

from django.conf import settings
from django.utils.translation import gettext as _

from skills.core.errors import Invalid

if TYPE_CHECKING:
    from apprise import NotifyBase

_WEBHOOKS = {"json", "jsons", "form", "forms"}
# Not all that apprise knows: some of its services act on this host instead of sending anything.
_SCHEMES = _WEBHOOKS | {"mailto", "mailtos", "slack", "feishu", "lark", "dingtalk", "wecombot"}
# The addresses that these services show their users, and apprise's name for each.
_PASTED = {
    r"https://open\.feishu\.cn/open-apis/bot/v2/hook/([\w-]+)": r"feishu://\1",
    r"https://oapi\.dingtalk\.com/robot/send\?access_token=(\w+)": r"dingtalk://\1",
    r"https://hooks\.slack\.com/services/(\w+/\w+/\w+)": r"slack://\1",
}
_SECONDS = 30


class Undelivered(Exception):
    """The message never holds the URL."""


def normalised(url: str) -> str:
    url = url.strip()
    for pasted, form in _PASTED.items():
        if found := re.fullmatch(pasted, url):
            return found.expand(form)
    if url.startswith(("http://", "https://")):
        # Apprise takes a query for its own options, and passes on only the names that start with a dash.
        address, mark, query = url.removeprefix("http").partition("?")
        return f"json{address}{mark}" + "&".join(f"-{pair}" for pair in query.split("&") if pair)
    return url


def service_name(url: str) -> str:
    try:
        parts = urlsplit(url)
        # These options would read a file of this host.
        reads_files = any(name.lower().startswith(("template", "pgp")) for name in parse_qs(parts.query))
        service = _service(url) if parts.scheme in _SCHEMES and not reads_files else None
    except ValueError:
        service = None
    if service is None:
        raise Invalid.at(
            "url", _("Give a webhook's address, or an apprise URL for mail, Slack, Feishu or DingTalk.")
        )
    return "Webhook" if parts.scheme in _WEBHOOKS else str(service.service_name)


def send(url: str, title: str, body: str) -> None:
    from apprise import Apprise, NotifyFormat

    if (service := _service(url)) is None:
        raise Undelivered(_("The URL is no longer understood. Enter it again."))
    if urlsplit(url).scheme in _WEBHOOKS:
        _check_host(service.host.strip("[]"))
    service.redirects = False
    if not Apprise(service).notify(body, title, body_format=NotifyFormat.TEXT, timeout=_SECONDS):
        raise Undelivered(_("The service did not answer, or refused the message."))


def _service(url: str) -> "NotifyBase | None":
    # Imported late: it loads over a hundred plugins, and most processes never send.
    from apprise import Apprise

    return Apprise.instantiate(url)


def _check_host(host: str) -> None:
    try:
        addresses = [ip_address(found[4][0]) for found in socket.getaddrinfo(host, None)]
    except (OSError, ValueError):
        raise Undelivered(_("The webhook's host was not found.")) from None
    if not all(settings.EGRESS_ALLOW.permits(host, address) for address in addresses):
        raise Undelivered(_("The webhook's host is private. Add it to SKILLYARD_EGRESS_ALLOW."))
