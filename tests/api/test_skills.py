from urllib.parse import quote

import pytest

TRACK = {
    "name": "order.track",
    "domain": "order",
    "description": "Look up where an order is.",
    "parameters": {
        "type": "object",
        "required": ["order_id"],
        "properties": {"order_id": {"type": "string"}},
    },
    "examples": ["Where is my parcel?"],
    "effect": "read",
    "executor": {"type": "http", "method": "POST", "url": "https://orders.example.com/track"},
    "policy": {"timeout_seconds": 10, "retries": 2},
}
MINIMAL = {"name": "ping", "description": "Ping."}


def test_a_skill_starts_as_a_draft_of_the_authors_team(api):
    version = api.author.create("/skills", {**TRACK, "tags": ["shop", " shop "]})

    assert {name: version[name] for name in TRACK if name != "name"} | {"name": version["skill"]} == TRACK
    assert (version["version"], version["state"], version["warnings"]) == ("1", "draft", [])
    assert api.viewer.get(f"/versions/{version['id']}").items() >= version.items()
    skill = api.viewer.get("/skills/order.track")
    assert (skill["team"], skill["tags"], skill["live_version"]) == ("shop", ["shop"], None)
    assert api.viewer.get(f"/skills/{skill['alias']}") == skill


def test_only_name_and_description_are_required(api):
    version = api.author.create("/skills", {**MINIMAL, "domain": None, "tags": None})

    assert (version["effect"], version["executor"], version["alias"]) == (
        "write",
        {"type": "external"},
        "ping",
    )
    assert api.author.faults("POST", "/skills", {}) == {"name", "description"}


def test_an_unknown_field_is_ignored_with_a_warning(api):
    version = api.author.create("/skills", {**MINIMAL, "paramters": {}, "state": "approved", "version": 1.5})

    assert (version["state"], version["version"]) == ("draft", "1.5")
    assert ["paramters" in warning for warning in version["warnings"]] == [True, False]


def test_text_is_stored_and_served_as_typed(api):
    text = "  Use `a | b`, List<String> and condition=open.\r\n<script>{{ x }}</script> 查询 \n"
    version = api.author.create("/skills", {"name": "text", "description": text})
    api.author.post("/versions/submit", {"ids": [version["id"]]})
    api.reviewer.post("/versions/approve", {"ids": [version["id"]]})
    api.admin.create("/grants", {"role": "agent", "all": True})

    assert api.agent.get("/skills/text")["description"] == text
    assert api.agent.get("/tools")["tools"][0]["function"]["description"] == text


def test_names_of_real_catalogues_are_kept_and_found(api):
    names = ["文案分析工具", "PDF&URLTool", "Search", "search", "50% off?", "a b#c", "x" * 128, "1st"]
    aliases = [api.author.create("/skills", {**MINIMAL, "name": name})["alias"] for name in names]

    assert len({alias.lower() for alias in aliases}) == len(names)
    for name, alias in zip(names, aliases, strict=True):
        assert api.viewer.get(f"/skills/{quote(name)}")["alias"] == alias
        assert api.viewer.get(f"/skills/{alias}")["name"] == name


def test_a_name_or_an_alias_cannot_be_taken_twice(api):
    alias = api.author.create("/skills", TRACK)["alias"]

    assert "already exists" in api.author.post("/skills", TRACK, 409)["message"]
    assert "alias of order.track" in api.author.post("/skills", {**MINIMAL, "name": alias}, 409)["message"]


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"name": "a/b"}, "name"),
        ({"name": "x" * 129}, "name"),
        ({"name": 7}, "name"),
        ({"description": " "}, "description"),
        ({"description": "a\x00"}, "description"),
        ({"effect": "delete"}, "effect"),
        ({"examples": ["fine", 3]}, "examples[1]"),
        ({"parameters": {"properties": {"id": {"type": "text"}}}}, "parameters.properties.id.type"),
        ({"parameters": {"properties": {"id": {"$ref": "#/$defs/gone"}}}}, "parameters.properties.id.$ref"),
        ({"parameters": {"type": "array"}}, "parameters.type"),
        ({"executor": {"type": "http"}}, "executor.url"),
        ({"executor": {"type": "http", "url": "ftp://example.com"}}, "executor.url"),
        ({"executor": {"type": "ftp"}}, "executor.type"),
        ({"policy": {"timeout_seconds": 0}}, "policy.timeout_seconds"),
        ({"policy": {"retries": 10**400}}, "policy.retries"),
        ({"team": "nobody"}, "team"),
        ({"version": "a b"}, "version"),
    ],
)
def test_a_fault_is_named_and_leaves_nothing_behind(api, fields, place):
    assert api.author.faults("POST", "/skills", {**MINIMAL, **fields}) == {place}
    assert api.viewer.get("/skills")["count"] == 0


def test_two_hundred_registrations_lock_nobody_out(api):
    for number in range(200):
        api.author.create("/skills", {**MINIMAL, "name": f"skill_{number}"})

    assert api.author.get("/skills")["count"] == 200


def test_only_an_admin_chooses_or_changes_the_team(api):
    api.admin.create("/teams", {"name": "bank"})
    api.author.post("/skills", {**MINIMAL, "team": "bank"}, 403)
    api.author.create("/skills", MINIMAL)

    assert api.author.patch("/skills/ping", {"tags": ["net"]})["tags"] == ["net"]
    api.author.patch("/skills/ping", {"team": "bank"}, 403)
    assert api.admin.patch("/skills/ping", {"team": "bank"})["team"] == "bank"
    api.author.patch("/skills/ping", {"tags": []}, 403)
    assert api.admin.patch("/skills/ping", {"team": None})["team"] is None
    assert api.admin.faults("PATCH", "/skills/ping", {"description": "New."}) == {"description"}


def test_the_list_is_filtered(api, approved):
    approved("order.track", domain="order", effect="read")
    api.author.create("/skills", {**MINIMAL, "tags": ["net"]})

    for query in ("q=TRACK+order", "domain=order", "effect=read", "state=live"):
        assert api.viewer.column(f"/skills?{query}", "name") == ["order.track"]
    assert api.viewer.column("/skills?tag=net", "name") == ["ping"]
    assert api.viewer.faults("GET", "/skills?state=asleep") == {"state"}


def test_any_approved_version_is_published_in_one_step(api, approved):
    skill = approved(description="First.").skill
    approved(skill, description="Second.")
    api.author.create("/skills/order.track/versions", {})
    path = "/skills/order.track/publish"

    assert api.viewer.get("/skills/order.track")["live_version"] == "1"
    assert api.operator.post(path, {"version": "2"})["description"] == "Second."
    assert api.operator.post(path, {"version": 1})["live_version"] == "1"
    api.operator.post(path, {"version": "3"}, 409)
    api.operator.post(path, {"version": "4"}, 404)


def test_disabling_and_archiving_keep_the_history(api, approved):
    approved()
    path = "/skills/order.track"

    assert api.operator.post(f"{path}/disable", {"reason": "Outage"})["enabled"] is False
    assert api.operator.post(f"{path}/enable")["enabled"] is True
    assert api.operator.post(f"{path}/archive")["state"] == "archived"
    assert api.viewer.column("/skills", "name") == []
    assert api.viewer.column("/skills?state=archived", "name") == ["order.track"]
    assert api.viewer.column(f"{path}/versions", "state") == ["approved"]
    api.author.post(f"{path}/versions", {}, 409)
    api.operator.post(f"{path}/publish", {"version": "1"}, 409)
    assert api.operator.post(f"{path}/restore")["state"] == "live"
    assert api.admin.column("/audit?action=skill.disable", "comment") == ["Outage"]


def test_an_agent_sees_neither_executors_nor_drafts(api, approved):
    version = approved(executor=TRACK["executor"])
    api.author.create("/skills/order.track/versions", {"description": "Unreviewed."})
    api.author.create("/skills", MINIMAL)
    api.admin.create("/grants", {"principal": "agent", "all": True})

    shown = str([api.agent.get(path) for path in ("/skills", "/skills/order.track", "/tools")])
    assert "Track an order." in shown
    assert not any(secret in shown for secret in ("example.com", "Unreviewed", "ping"))
    assert api.viewer.get("/skills/order.track")["executor"] == TRACK["executor"]
    api.agent.get("/skills/ping", 404)
    api.agent.get("/skills/order.track/versions", 403)
    api.agent.get(f"/versions/{version.pk}", 403)
