import pytest
from django.test import Client


@pytest.fixture
def console(people):
    """A client that is signed in as a principal, or as the one named after a role."""

    def sign_in(who):
        client = Client()
        principal = getattr(people, who) if isinstance(who, str) else who
        client.force_login(principal, "django.contrib.auth.backends.ModelBackend")
        return client

    return sign_in
