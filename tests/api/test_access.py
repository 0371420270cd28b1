from datetime import timedelta

import pytest
from django.utils import timezone

from skills.access import invitations
from skills.calls.models import Call


def test_a_key_is_shown_once_and_stops_when_revoked(api):
    issued = api.admin.create("/keys", {"principal": "agent", "label": "staging"})
    holder = api.using(issued["key"])

    assert issued["last_used_at"] is None
    assert holder.get("/me")["name"] == "agent"
    listed = api.admin.get("/keys?principal=agent")["results"][0]
    assert listed["last_used_at"]
    assert issued["key"] not in str([listed, api.admin.get("/audit")])
    api.admin.delete(f"/keys/{issued['id']}")
    holder.get("/me", 401)
    assert api.admin.column("/keys?principal=agent", "state") == ["revoked", "active"]


@pytest.mark.parametrize(
    "fields",
    [{"expires_at": "2001-01-01T00:00Z"}, {"expires": "never"}, {"label": "x" * 129}, {"principal": "?"}],
)
def test_a_bad_key_request_is_named(api, fields):
    assert api.admin.faults("POST", "/keys", {"principal": "agent", **fields}) == set(fields)


def test_a_key_keeps_its_expiry(api):
    tomorrow = timezone.now() + timedelta(days=1)
    issued = api.admin.create("/keys", {"principal": "agent", "expires_at": tomorrow.isoformat()})

    assert issued["expires_at"] == tomorrow.isoformat().replace("+00:00", "Z")


def test_people_are_added_changed_and_deactivated(api):
    made = api.admin.create("/principals", {"name": "小王", "roles": ["viewer", "author"], "team": "shop"})
    holder = api.using(api.admin.create("/keys", {"principal": "小王"})["key"])
    assert (made["roles"], made["team"]) == (["author", "viewer"], "shop")
    assert "小王" in api.admin.column("/principals", "name")
    holder.get("/versions")

    assert api.admin.patch("/principals/小王", {"roles": ["agent"], "team": None})["team"] is None
    holder.get("/versions", 403)
    api.admin.patch("/principals/小王", {"is_active": False})
    holder.get("/me", 401)
    api.admin.post("/keys", {"principal": "小王"}, 409)
    api.admin.patch("/principals/小王", {"is_active": True})
    holder.get("/me", 401)


def test_refusals_about_people(api):
    api.admin.post("/principals", {"name": "VIEWER", "roles": ["viewer"]}, 409)
    api.admin.patch("/principals/admin", {"roles": ["viewer"]}, 409)
    api.admin.patch("/principals/admin", {"is_active": False}, 409)
    api.admin.get("/principals/nobody", 404)
    assert api.admin.faults("POST", "/principals", {"name": "x", "roles": ["root"]}) == {"roles"}
    assert api.admin.faults("PATCH", "/principals/viewer", {"password": "x"}) == {"password"}


def test_an_invitation_is_a_link_for_a_person(api, people):
    url = api.admin.create("/principals/viewer/invite")["url"]

    start, token = url.rsplit("/", 1)
    assert start == "http://testserver/invitation"
    assert invitations.invited(token) == people.viewer
    api.admin.post("/principals/agent/invite", status=409)


def test_only_an_empty_team_is_deleted(api):
    api.admin.create("/teams", {"name": "bank"})
    api.admin.post("/teams", {"name": "Bank"}, 409)
    api.admin.delete("/teams/shop", 409)
    api.admin.delete("/teams/bank")
    api.admin.delete("/teams/bank", 404)

    assert api.admin.column("/teams", "name") == ["shop"]
    assert api.admin.column("/audit?action=team.delete", "target") == ["bank"]


@pytest.fixture
def reachable(api, approved, call):
    """The skills that the agent reaches, checked to be the same by every route."""
    effects = {"look": "read", "book": "write", "wipe": "destructive"}
    for name, effect in effects.items():
        approved(name, effect=effect, domain="travel")
    approved("pay", domain="bank")
    names = {*effects, "pay"}

    def look():
        listed = set(api.agent.column("/skills", "name"))
        assert listed == {tool["function"]["name"] for tool in api.agent.get("/tools")["tools"]}
        assert listed == {
            name for name in names if api.agent.send("GET", f"/skills/{name}").status_code == 200
        }
        assert listed == {
            name for name in names if Call.objects.get(pk=call(name)).error_code != "NOT_AVAILABLE"
        }
        return listed

    return look


@pytest.mark.parametrize(
    ("grant", "expected"),
    [
        ({"principal": "agent", "all": True}, {"look", "book", "pay"}),
        ({"role": "agent", "all": True, "max_effect": "read"}, {"look"}),
        ({"principal": "agent", "domain": "travel"}, {"look", "book"}),
        ({"principal": "agent", "skill": "wipe"}, {"wipe"}),
        ({"principal": "agent", "skill": "wipe", "max_effect": "read"}, set()),
        ({"team": "shop", "all": True}, set()),
        ({"role": "viewer", "all": True}, set()),
    ],
)
def test_a_grant_reaches_the_same_skills_everywhere_until_removed(api, reachable, grant, expected):
    made = api.admin.create("/grants", grant)

    assert made.items() >= grant.items()
    assert api.admin.get("/grants")["results"] == [made]
    assert reachable() == expected
    api.admin.delete(f"/grants/{made['id']}")
    assert reachable() == set()
    api.admin.delete(f"/grants/{made['id']}", 404)


def test_a_team_grant_follows_membership_and_the_kill_switch(api, reachable):
    api.admin.create("/grants", {"team": "shop", "domain": "travel"})
    api.admin.patch("/principals/agent", {"team": "shop"})
    assert reachable() == {"look", "book"}
    api.operator.post("/skills/book/disable")
    assert reachable() == {"look"}
    api.operator.post("/skills/look/archive")
    assert reachable() == set()
    assert api.agent.get("/skills?state=archived")["count"] == 0


def test_even_an_admin_needs_a_grant_to_call(api, approved):
    approved()

    assert api.admin.get("/tools")["tools"] == []
    api.admin.create("/grants", {"role": "admin", "all": True})
    assert len(api.admin.get("/tools")["tools"]) == 1


@pytest.mark.parametrize(
    ("grant", "field"),
    [
        ({"all": True}, "principal"),
        ({"principal": "agent", "role": "agent", "all": True}, "principal"),
        ({"principal": "nobody", "all": True}, "principal"),
        ({"role": "root", "all": True}, "role"),
        ({"role": "agent", "all": False}, "skill"),
        ({"role": "agent", "domain": " "}, "skill"),
        ({"role": "agent", "all": "false"}, "all"),
        ({"role": "agent", "domain": "x" * 129}, "domain"),
        ({"role": "agent", "all": True, "max_effect": "destructive"}, "max_effect"),
        ({"role": "agent", "all": True, "maxEffect": "read"}, "maxEffect"),
    ],
)
def test_a_malformed_grant_is_named(api, grant, field):
    assert api.admin.faults("POST", "/grants", grant) == {field}


def test_a_skill_shows_the_grants_that_reach_it_to_admins_only(api, approved):
    approved(domain="order")
    named = api.admin.create("/grants", {"role": "agent", "skill": "order.track"})
    by_domain = api.admin.create("/grants", {"role": "agent", "domain": "order"})
    api.admin.create("/grants", {"role": "agent", "all": True, "max_effect": "read"})

    assert api.admin.get("/skills/order.track/grants")["results"] == [named, by_domain]
    api.viewer.get("/skills/order.track/grants", 403)
    history = ["skill.publish", "version.approve", "version.submit", "skill.register"]
    assert api.viewer.column("/skills/order.track/history", "action") == history
    assert api.admin.column("/skills/order.track/history", "action") == ["grant.create", *history]
