"""An operation's security requirement as the `auth` of an HTTP skill, which names secrets."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin, urlsplit

from django.utils.translation import gettext as _

from skills.importers.openapi.source import Source, Unusable, listed, mapping, text
from skills.registry.kinds.http import NO_SERVER, can_send, url_fault

Auth = dict[str, Any]


def credentials(source: Source, operation: dict[str, Any], base: str) -> tuple[list[Auth], list[str]]:
    """Those of the first alternative that can be met, and what the draft should say about them."""
    offered = [mapping(o) for o in listed(operation.get("security", source.document.get("security")))[:20]]
    usable = []
    for option in filter(None, offered):
        with suppress(Unusable, ValueError):
            usable.append([_auth(source, name, scopes, base) for name, scopes in option.items()])
    if not usable:
        names = ", ".join(name for option in offered for name in option)[:200]
        warning = _("The security scheme %(names)s is not supported, so calls carry no credentials.")
        return [], [warning % {"names": names}] if names else []
    # A token that a person must fetch by signing in soon expires.
    chosen = min(usable, key=lambda option: any(is_personal for _auth, is_personal in option))
    return [auth for auth, _is_personal in chosen], [_advice(auth, base) for auth, _is_personal in chosen]


def supplied(auths: list[Auth]) -> set[tuple[str, str]]:
    """The parameters that these fill, by place and lower-case name."""
    named = ("header", "query", "cookie")
    return {
        (a["type"], a[a["type"]].lower()) if a["type"] in named else ("header", "authorization")
        for a in auths
    }


def _auth(source: Source, name: str, scopes: Any, base: str) -> tuple[Auth, bool]:
    document = source.document
    schemes = mapping(document.get("components")).get("securitySchemes") or document.get(
        "securityDefinitions"
    )
    scheme = source.follow(mapping(schemes).get(name))
    kind = text(scheme.get("scheme") if scheme.get("type") == "http" else scheme.get("type")).lower()
    # Many documents call their scheme `bearerAuth`, and each needs a secret of its own.
    title = _slug(text(mapping(document.get("info")).get("title")).lower()) or "api"
    common = {"secret": f"{title}.{_slug(name)}", "optional": True}
    place, key = text(scheme.get("in")), text(scheme.get("name"))
    if kind == "apikey" and place in ("header", "query", "cookie") and key and can_send(place, key):
        return {"type": place, place: key, **common}, False
    if kind in ("basic", "bearer"):
        return {"type": kind, **common, **({"pair": True} if kind == "basic" else {})}, False
    if kind not in ("oauth2", "openidconnect"):
        raise Unusable
    flow = (
        scheme
        if scheme.get("flow") == "application"
        else mapping(scheme.get("flows")).get("clientCredentials")
    )
    token_url = text(mapping(flow).get("tokenUrl"))
    if not token_url or url_fault(token_url := urljoin(f"{base}/", token_url)):
        return {"type": "bearer", **common}, True
    auth = {"type": "oauth_client_credentials", "token_url": token_url, "pair": True, **common}
    scope = " ".join(map(text, listed(scopes)))
    return auth | ({"scope": scope} if scope else {}), False


def _slug(name: str) -> str:
    return re.sub(r"\W+", "-", name[:200]).strip("-")[:60]


def _advice(auth: Auth, base: str) -> str:
    holds = {
        "basic": _("USERNAME:PASSWORD"),
        "oauth_client_credentials": _("CLIENT_ID:CLIENT_SECRET"),
        "bearer": _("an access token"),
    }
    hosts = dict.fromkeys(urlsplit(url).hostname or "" for url in (base, auth.get("token_url", base)))
    return _(
        "Calls use the secret %(secret)s, which should hold %(value)s and be bound to %(hosts)s. "
        "Until an admin stores it, they are sent without it."
    ) % {
        "secret": auth["secret"],
        "value": holds.get(auth["type"], _("the API key")),
        "hosts": ", ".join(hosts).replace(NO_SERVER, _("the service's host")),
    }
