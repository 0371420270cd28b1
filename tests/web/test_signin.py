import re

import pytest
from django.test import Client

from skills.access import invitations, principals

PASSWORD = "a long passphrase"
TWICE = {"password": PASSWORD, "again": PASSWORD}


@pytest.fixture
def viewer(people):
    people.viewer.set_password(PASSWORD)
    people.viewer.save()
    return people.viewer


def sign_in(name, password=PASSWORD, path="/login", **extra):
    return Client().post(path, {"username": name, "password": password}, **extra)


def test_the_first_admins_link_works_once(db, client):
    link = f"/welcome/{invitations.first_admin_token()}"
    assert client.post(link, {"name": "root", **TWICE}).url == "/"
    assert client.get("/settings").status_code == 200
    assert Client().post(link, {"name": "second", **TWICE}).status_code == 404


def test_the_first_admins_link_stays_spent_when_that_admin_is_gone(people, client):
    link = f"/welcome/{invitations.first_admin_token()}"
    client.post(link, {"name": "root", **TWICE})
    principals.update_principal(people.admin, principals.find("root"), is_active=False)
    assert Client().get(link).status_code == 404


def test_a_guessed_link_makes_no_admin(db, client):
    assert client.post("/welcome/guess", {"name": "root", **TWICE}).status_code == 404
    assert not principals.admins()


@pytest.mark.parametrize(
    ("password", "again", "reason"),
    [("short", "short", "too short"), ("qwertyuiop", "qwertyuiop", "too common"), (PASSWORD, "x", "differ")],
)
def test_a_bad_password_is_refused_and_the_name_kept(db, client, password, again, reason):
    link = f"/welcome/{invitations.first_admin_token()}"
    page = client.post(link, {"name": "root", "password": password, "again": again}).text
    assert reason in page
    assert 'value="root"' in page


def test_an_invitation_sets_a_password_once(people, console):
    page = console("admin").post(f"/access/principals/{people.author.pk}/invite").text
    link = re.search(r"/invitation/[^<]+", page)[0]
    assert Client().post(link, TWICE).url == "/"
    assert Client().get(link).status_code == 404
    assert sign_in("Author").url == "/"


def test_five_wrong_passwords_lock_one_name_at_one_address(viewer):
    for name in ("viewer", "VIEWER", " Viewer", "ｖiewer", "viewer"):
        sign_in(name, "wrong")
    locked = sign_in("viewer")
    assert (locked.status_code, locked["Retry-After"]) == (429, "600")
    assert sign_in("viewer", REMOTE_ADDR="127.0.0.2").status_code == 302


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/calls", "/calls"), ("//example.com", "/"), ("https://example.com", "/"), ("logout", "/")],
)
def test_signing_in_leads_only_to_our_own_pages(viewer, wanted, reached):
    assert sign_in("viewer", path=f"/login?next={wanted}").url == reached


def test_deactivating_ends_a_session(people, console):
    client = console("viewer")
    principals.update_principal(people.admin, people.viewer, is_active=False)
    assert client.get("/skills").url.startswith("/login")


def test_changing_a_password_needs_the_old_one_and_ends_other_sessions(viewer, console):
    here, elsewhere = console(viewer), console(viewer)
    new = {"password": "another passphrase", "again": "another passphrase"}
    assert "password is wrong" in here.post("/account", {"current": "guess", **new}).text
    here.post("/account", {"current": PASSWORD, **new})
    assert (here.get("/").status_code, elsewhere.get("/").status_code) == (200, 302)


def test_a_form_from_another_site_is_refused(people):
    client = Client(enforce_csrf_checks=True)
    client.force_login(people.admin, "django.contrib.auth.backends.ModelBackend")
    response = client.post("/access/teams", {"name": "x"})
    assert (response.status_code, "This form has expired" in response.text) == (403, True)
