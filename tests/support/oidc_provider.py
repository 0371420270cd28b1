"""Django OAuth Toolkit as a provider. Usage: python oidc_provider.py FOLDER REDIRECT_URL PORT

/as/NAME?groups=a,b signs a browser in at the provider.
"""

import sys
from pathlib import Path
from wsgiref.simple_server import make_server

import django
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from django.conf import settings

folder, redirect_url, port = sys.argv[1:]
key = rsa.generate_private_key(65537, 2048).private_bytes(
    serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
)
settings.configure(
    SECRET_KEY="only for tests",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    DATABASES={
        "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": Path(folder) / "provider.sqlite3"}
    },
    INSTALLED_APPS=[
        *(f"django.contrib.{app}" for app in ("auth", "contenttypes", "sessions")),
        "oauth2_provider",
    ],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
    OAUTH2_PROVIDER={
        "OIDC_ENABLED": True,
        "OIDC_RSA_PRIVATE_KEY": key.decode(),
        "OAUTH2_VALIDATOR_CLASS": f"{__name__}.Validator",
        "SCOPES": dict.fromkeys(("openid", "profile", "email"), ""),
    },
)
django.setup()

from django.contrib import auth  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.core.wsgi import get_wsgi_application  # noqa: E402
from django.http import HttpResponse  # noqa: E402
from django.urls import include, path  # noqa: E402
from oauth2_provider.models import Application  # noqa: E402
from oauth2_provider.oauth2_validators import OAuth2Validator  # noqa: E402


class Validator(OAuth2Validator):
    oidc_claim_scope = None

    def get_additional_claims(self, request):
        return {"preferred_username": request.user.username, "groups": request.user.last_name.split(",")}


def become(request, name):
    user, _ = auth.get_user_model().objects.update_or_create(
        username=name, defaults={"last_name": request.GET["groups"]}
    )
    auth.login(request, user)
    return HttpResponse('<link rel="icon" href="data:,">Signed in.')


urlpatterns = [path("as/<name>", become), path("", include("oauth2_provider.urls"))]
call_command("migrate", verbosity=0)
Application.objects.create(
    client_id="skillyard",
    client_secret="a client secret",
    client_type="confidential",
    authorization_grant_type="authorization-code",
    algorithm="RS256",
    redirect_uris=redirect_url,
    skip_authorization=True,
)
with make_server("127.0.0.1", int(port), get_wsgi_application()) as server:
    print("ready", flush=True)
    server.serve_forever()
