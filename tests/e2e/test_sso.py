import socket
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.support.console import follow
from tests.support.server import CHECKOUT, Server, ok


@pytest.fixture(scope="module")
def sso(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {
        "ISSUER": f"http://127.0.0.1:{port}",
        "CLIENT_ID": "skillyard",
        "CLIENT_SECRET": "a client secret",
        "ROLES": "platform=operator, platform=reviewer, 开发=author",
        "TEAMS": "开发=shop",
    }
    with Server(env={f"SKILLYARD_OIDC_{name}": value for name, value in settings.items()}) as server:
        script = CHECKOUT / "tests" / "support" / "oidc_provider.py"
        words = [
            sys.executable,
            "-I",
            script,
            tmp_path_factory.mktemp("oidc"),
            f"{server.url}/login/sso/callback",
            str(port),
        ]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as provider:
            try:
                assert provider.stdout.readline() == "ready\n"
                server.issuer = settings["ISSUER"]
                yield server
            finally:
                provider.terminate()


def enter(page, server, name, groups, path="/skills"):
    page.context.clear_cookies()
    page.goto(f"{server.issuer}/as/{name}?groups={groups}")
    page.goto(server.url + path)
    follow(page, "Sign in with single sign-on")


def test_groups_give_roles_and_a_team_at_each_sign_in(sso, page):
    admin = sso.api("admin")
    enter(page, sso, "first", "platform,other")
    expect(page).to_have_url(f"{sso.url}/skills")
    assert ok(admin.get("/principals/first"))["roles"] == ["reviewer", "operator"]
    enter(page, sso, "first", "开发")
    expect(page).to_have_url(f"{sso.url}/skills")
    person = ok(admin.get("/principals/first"))
    assert (person["roles"], person["team"]) == (["author"], "shop")
    assert admin.post("/principals/first/invite").status_code == 409
    enter(page, sso, "first", "other")
    expect(page.get_by_text("None of your groups has a role")).to_be_visible()


def test_a_name_at_the_provider_never_takes_over_a_local_account(sso, page):
    admin = sso.api("admin")
    enter(page, sso, "admin", "开发", "/settings")
    expect(page.get_by_role("heading", name="Not allowed")).to_be_visible()
    assert ok(admin.get("/principals/admin"))["roles"] == ["admin"]


def test_deactivating_ends_a_sign_in_for_good(sso, page):
    admin = sso.api("admin")
    enter(page, sso, "second", "platform")
    expect(page).to_have_url(f"{sso.url}/skills")
    for is_active in (False, True):
        ok(admin.patch("/principals/second", json={"is_active": is_active}))
    page.reload()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    ok(admin.patch("/principals/second", json={"is_active": False}))
    enter(page, sso, "second", "platform")
    expect(page.get_by_text("Your account is deactivated")).to_be_visible()


def test_a_callback_that_this_browser_did_not_ask_for_signs_nobody_in(sso):
    answer = sso.api(None).get(f"{sso.url}/login/sso/callback?code=a&state=b")
    assert (answer.status_code, "skillyard_session" in answer.cookies) == (400, False)
