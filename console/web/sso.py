"""Signing in through an OpenID Connect provider."""

import logging
from functools import cache
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from console import links
from console.web import errors, signin
from console.web.pages import page
from skills.access import federation
from skills.access.policy import Action
from skills.core.errors import NotFound

logger = logging.getLogger(__name__)

# Groups are read at sign-in, so this is how long a removed group can linger.
SESSION_SECONDS = 12 * 3600


@cache
def _provider() -> Any:
    from authlib.integrations.django_client import OAuth

    if (oidc := settings.OIDC) is None:
        raise NotFound(_("Single sign-on is not set up."))
    options = {"scope": oidc.scopes, "code_challenge_method": "S256", "default_timeout": 10}
    return OAuth().register(
        "provider",
        client_id=oidc.client_id,
        client_secret=oidc.client_secret or None,
        server_metadata_url=f"{oidc.issuer}/.well-known/openid-configuration",
        client_kwargs=options | ({"verify": settings.CA_BUNDLE} if settings.CA_BUNDLE else {}),
    )


@page(Action.PUBLIC)
def begin(request: HttpRequest) -> HttpResponse:
    request.session["after_sso"] = request.GET.get("next", "")
    back = links.absolute(request, reverse("sso-end"))
    try:
        return _provider().authorize_redirect(request, back)
    except (OSError, ValueError, RuntimeError) as error:
        return _failed(request, error)


@page(Action.PUBLIC)
def end(request: HttpRequest) -> HttpResponse:
    from authlib.common.errors import AuthlibBaseError

    provider, oidc = _provider(), settings.OIDC
    assert oidc is not None
    try:
        token = provider.authorize_access_token(request)
        claims = token["userinfo"]
        # Some providers keep groups out of the ID token.
        if _claim(claims, oidc.groups_claim) is None and provider.server_metadata.get("userinfo_endpoint"):
            more = provider.userinfo(token=token)
            claims = {**more, **claims} if more.get("sub") == claims["sub"] else claims
    except (AuthlibBaseError, OSError, ValueError, KeyError) as error:
        return _failed(request, error)
    groups = _claim(claims, oidc.groups_claim)
    name = next((str(claims[key]) for key in ("preferred_username", "email", "name") if claims.get(key)), "")
    identity = federation.Identity(
        claims["iss"],
        claims["sub"],
        name,
        list(map(str, groups if isinstance(groups, list) else [groups or ""])),
    )
    wanted = request.session.pop("after_sso", "")
    response = signin.enter(request, federation.admit(identity, oidc.roles, oidc.teams), wanted)
    request.session.set_expiry(SESSION_SECONDS)
    return response


def _claim(claims: Any, name: str) -> Any:
    """A name with dots is a claim of its own, such as a URL, or else a path into one."""
    if name in claims:
        return claims[name]
    for step in name.split("."):
        claims = claims.get(step) if isinstance(claims, dict) else None
    return claims


def _failed(request: HttpRequest, error: Exception) -> HttpResponse:
    logger.warning("Single sign-on failed: %r", error)
    text = _("The provider refused, or could not be reached. Try again. The cause is in the server's log.")
    return errors.show(request, 400, _("Single sign-on failed"), text)
