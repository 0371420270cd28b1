from datetime import timedelta

import pytest
from django.utils import timezone

from skills.access import invitations, keys, principals
from skills.access.models import ApiKey
from skills.audit.models import AuditEntry
from skills.core.errors import NotFound

PASSWORD = "a long enough password"


def test_only_a_hash_of_a_key_is_stored(people):
    _key, token = keys.create_key(people.admin, people.agent)

    assert token not in str(list(ApiKey.objects.values()))
    assert keys.authenticate(f"bearer  {token}").principal == people.agent
    for header in ("", "Bearer", token, f"Basic {token}", f"Bearer {token[:-1]}"):
        assert keys.authenticate(header) is None


def test_a_key_that_is_already_cached_still_expires(people):
    _key, token = keys.create_key(people.admin, people.agent, expires_at=timezone.now() + timedelta(hours=1))
    cached = keys.authenticate(f"Bearer {token}")

    # The hour passes, and no governed change empties the cache.
    cached.expires_at -= timedelta(hours=1)

    assert keys.authenticate(f"Bearer {token}") is None


def test_an_invitation_works_once(people):
    token = invitations.invite(people.admin, people.viewer)

    assert invitations.accept(token, PASSWORD).check_password(PASSWORD)
    for spent in (token, "", "1.x", f"{10**30}.x"):
        with pytest.raises(NotFound):
            invitations.accept(spent, PASSWORD)


def test_an_invitation_ends_with_deactivation(people):
    token = invitations.invite(people.admin, people.viewer)
    principals.update_principal(people.admin, people.viewer, is_active=False)

    with pytest.raises(NotFound):
        invitations.invited(token)


def test_the_first_admins_link_works_until_an_admin_has_a_password(people):
    token = invitations.first_admin_token()

    with pytest.raises(NotFound):
        invitations.become_first_admin("made-up", "admin", PASSWORD)
    assert invitations.become_first_admin(token, "ADMIN", PASSWORD) == people.admin
    with pytest.raises(NotFound):
        invitations.become_first_admin(token, "second", PASSWORD)


def test_changing_ones_password_is_audited_and_ends_an_open_invitation(people):
    token = invitations.invite(people.admin, people.viewer)

    invitations.change_password(people.viewer, PASSWORD)

    assert principals.find("viewer").check_password(PASSWORD)
    assert AuditEntry.objects.get(action="principal.set_password").actor == "viewer"
    with pytest.raises(NotFound):
        invitations.invited(token)
