"""What holds for every route."""

import re
from urllib.parse import quote
from uuid import uuid4

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import get_resolver, resolve

from console.api.routes.people import Me
from skills.access import policy
from skills.access.models import Team
from skills.access.policy import Action

PATTERNS = get_resolver("console.api.urls").url_patterns[0].url_patterns
ROUTES = [
    (method, f"/{pattern.pattern}")
    for pattern in PATTERNS
    for method, action in pattern.callback.cls.needs.items()
    if action is not Action.PUBLIC
]
LISTS = ["skills", "versions", "rollouts", "calls", "flags", "principals", "teams", "keys", "grants", "audit"]
# A valid body for each route that reads one, given the `scene` below.
BODIES = {
    ("POST", "/skills"): {"name": "new", "description": "New.", "team": "shop", "tags": [], "version": "1"},
    ("PATCH", "/skills/order.track"): {"tags": [], "team": "shop"},
    ("POST", "/skills/order.track/versions"): {
        "base": "1",
        "domain": "",
        "effect": "read",
        "examples": [],
        "on_failure": "",
        "parameters": {},
        "result_schema": {},
        "executor": {},
        "policy": {},
    },
    ("POST", "/skills/order.track/publish"): {"version": "2", "reason": ""},
    ("POST", "/skills/order.track/disable"): {"reason": ""},
    ("PATCH", "/skills/order.track/rollout"): {"percent": 5, "auto": True, "state": "paused", "reason": ""},
    ("PATCH", "/versions/{draft}"): {"revision": 1},
    ("POST", "/versions/submit"): {"ids": ["{draft}"], "comment": ""},
    ("POST", "/principals"): {"name": "new", "roles": ["agent"], "team": "shop"},
    ("PATCH", "/principals/viewer"): {"roles": ["agent"], "team": "shop", "is_active": True},
    ("POST", "/teams"): {"name": "new"},
    ("POST", "/keys"): {"principal": "agent", "label": "", "expires_at": "2999-01-01T00:00Z"},
    ("POST", "/grants"): {"role": "agent", "team": "", "skill": "", "domain": "x", "max_effect": "read"},
    ("PATCH", "/settings"): {"allow_self_approval": True},
}
ODD = [
    None,
    True,
    10**30,
    -1.5,
    "",
    "\x00",
    "x" * 5000,
    "9999-12-31T23:59:59-14:00",
    [],
    [None],
    [10**30],
    [{}],
]
ODD += [{"type": []}, {"\x00": {}}]


def filled(route, number="1"):
    return re.sub(r"<(\w+):\w+>", lambda part: str(uuid4()) if part[1] == "uuid" else number, route)


@pytest.fixture
def scene(api, approved):
    approved(approved().skill)
    api.operator.create("/skills/order.track/rollout", {"version": "2"})
    return {"draft": api.author.create("/skills/order.track/versions")["id"]}


def test_every_method_declares_what_it_needs():
    for pattern in PATTERNS:
        view = pattern.callback.cls
        assert set(view.needs) == set(view().allowed_methods), pattern


def test_a_method_that_declares_nothing_is_refused(api, rf):
    request = rf.get("/", **api.admin.client.defaults)

    assert Me.as_view()(request).status_code == 200
    assert Me.as_view(needs={})(request).status_code == 403


def test_every_route_needs_a_key_and_a_cookie_is_none(api, people):
    signed_in = api.using()
    signed_in.client.force_login(people.admin, "django.contrib.auth.backends.ModelBackend")

    for client in (signed_in, api.using("sky_wrong")):
        for method, route in ROUTES:
            response = client.send(method, filled(route))
            assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer"), route


def test_a_missing_role_comes_before_a_bad_body_or_a_missing_row(api, people):
    for method, route in ROUTES:
        if not policy.may(people.agent, resolve(f"/api/v1{filled(route)}").func.cls.needs[method]):
            assert "role" in api.agent.expect(403, method, filled(route), b"{")["message"]


@pytest.mark.parametrize("number", ["0", "9" * 30, "9" * 5000], ids=["zero", "huge", "vast"])
def test_what_does_not_exist_is_a_404_in_json(api, number):
    for method, route in ROUTES:
        if "<" in route:
            assert api.admin.expect(404, method, filled(route, number), {})["errors"] == []


def test_unknown_routes_and_methods_get_json(api):
    assert "trailing slash" in api.admin.post("/skills/", {}, 404)["message"]
    assert api.admin.expect(405, "PUT", "/skills")["message"]
    assert api.admin.send("HEAD", "/skills").status_code == 200


def test_json_is_read_and_written_whatever_the_headers_say(api):
    form = "application/x-www-form-urlencoded"
    response = api.admin.client.generic(
        "POST", "/api/v1/teams", '{"name": "x"}', form, HTTP_ACCEPT="text/html"
    )

    assert (response.status_code, response.json()) == (201, {"name": "x"})
    assert response["Cache-Control"] == "no-store"


@pytest.mark.parametrize(
    "body",
    [b"[]", b"null", b'"x"', b"{", b"\xff", b'{"a": NaN}', b'{"a": "\\ud800"}', b"[" * 5000, b"9" * 5000],
    ids=lambda body: ascii(body[:12]),
)
def test_a_body_must_be_a_json_object(api, scene, body):
    for method, path in BODIES:
        assert api.admin.faults(method, path.format(**scene), body) == {"body"}


@pytest.mark.parametrize(("method", "path"), BODIES)
def test_no_odd_value_breaks_a_route(api, scene, method, path):
    valid = {
        name: [scene["draft"]] if name == "ids" else value for name, value in BODIES[method, path].items()
    }

    def status(body):
        with transaction.atomic():
            response = api.admin.send(method, path.format(**scene), body)
            transaction.set_rollback(True)
        return response.status_code

    assert status(valid) in (200, 201)
    for name in valid:
        for value in ODD:
            assert status({**valid, name: value}) in (200, 201, 400, 404, 409), (name, value)


@pytest.mark.parametrize(
    "query",
    [
        "limit=0",
        "limit=x",
        "offset=-1",
        f"offset={10**30}",
        "session=%00",
        "rollout=1e99",
        "since=0001-01-01T00:00%2B14",
    ],
)
def test_a_bad_query_is_named(api, query):
    assert api.admin.faults("GET", f"/calls?{query}") == {query.partition("=")[0]}


def test_next_leads_through_a_list_and_keeps_its_filters(api, approved, settings):
    settings.PUBLIC_URL = "https://skills.example.com"
    for name in ("a", "b", "c", "d"):
        approved(name, domain="其他" if name == "b" else "订单")

    first = api.viewer.get(f"/skills?domain={quote('订单')}&limit=2")
    assert first["next"].startswith("https://skills.example.com/api/v1/skills?")
    last = api.viewer.get(first["next"].partition("/api/v1")[2])

    assert [row["name"] for row in first["results"] + last["results"]] == ["a", "c", "d"]
    assert (set(last), last["count"], last["next"]) == ({"count", "next", "results"}, 3, None)


def test_a_page_holds_a_thousand_rows_at_most(api):
    Team.objects.bulk_create(Team(name=str(number)) for number in range(1000))

    page = api.admin.get("/teams?limit=5000")

    assert (page["count"], len(page["results"])) == (1001, 1000)


def test_lists_run_a_fixed_number_of_queries(api, approved, call):
    def grow(name):
        api.admin.create("/teams", {"name": name})
        api.admin.create("/principals", {"name": name, "roles": ["agent"], "team": name})
        api.admin.create("/keys", {"principal": name})
        approved(approved(name).skill)
        api.admin.create("/grants", {"role": "admin", "skill": name})
        api.admin.create("/grants", {"principal": "agent", "skill": name})
        api.admin.create(f"/skills/{name}/rollout", {"version": "2"})
        call(name)

    def queries(path):
        with CaptureQueriesContext(connection) as captured:
            api.admin.get(f"/{path}")
        return len(captured)

    grow("first")
    api.admin.get("/flags")
    few = {path: queries(path) for path in [*LISTS, "tools"]}
    for number in range(4):
        grow(f"more{number}")
    api.admin.get("/flags")

    assert {path: queries(path) for path in few} == few
