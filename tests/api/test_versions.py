import pytest


@pytest.fixture
def draft(api):
    return api.author.create("/skills", {"name": "ping", "description": "Ping a host.", "domain": "net"})


def test_a_new_version_carries_over_from_the_live_one_or_from_base(api, approved):
    approved(domain="order", when_to_use="Always.")
    path = "/skills/order.track/versions"

    second = api.author.create(path, {"description": "Second.", "when_to_use": None})
    assert (second["version"], second["domain"], second["when_to_use"]) == ("2", "order", "")
    assert api.author.create(path)["description"] == "Track an order."
    assert api.author.create(path, {"base": 2, "version": "2.0.0"})["description"] == "Second."
    assert api.viewer.column(f"{path}?state=draft", "version") == ["2.0.0", "3", "2"]
    api.author.post(path, {"version": "2"}, 409)
    api.author.post(path, {"base": "9"}, 404)


def test_two_editors_cannot_overwrite_each_other(api, people, draft):
    colleague = api.joining("colleague", ["author"], people.team)
    path = f"/versions/{draft['id']}"

    edited = api.author.patch(path, {"revision": 1, "description": "Mine.", "colour": "red"})
    assert (edited["revision"], edited["domain"], len(edited["warnings"])) == (2, "net", 1)
    assert edited["digest"] != draft["digest"]
    colleague.patch(path, {"revision": 1, "description": "Theirs."}, 409)
    assert colleague.faults("PATCH", path, {"description": "Theirs."}) == {"revision"}
    assert api.viewer.get(path)["description"] == "Mine."


def test_another_teams_author_changes_nothing(api, draft):
    outsider = api.joining("outsider", ["author"])

    outsider.patch(f"/versions/{draft['id']}", {"revision": 1}, 403)
    outsider.delete(f"/versions/{draft['id']}", 403)
    outsider.post("/skills/ping/versions", {}, 403)
    outsider.post("/versions/submit", {"ids": [draft["id"]]}, 403)


def test_a_submitted_version_never_changes(api, draft):
    path = f"/versions/{draft['id']}"
    api.author.post("/versions/submit", {"ids": [draft["id"]]})

    api.admin.patch(path, {"revision": 1, "description": "Changed."}, 409)
    api.admin.delete(path, 409)
    assert api.viewer.get(path)["digest"] == draft["digest"]


def test_discarding_the_last_draft_frees_the_name(api, draft):
    second = api.author.create("/skills/ping/versions", {"description": "Second."})

    api.author.delete(f"/versions/{second['id']}")
    assert api.viewer.get("/skills/ping")["description"] == "Ping a host."
    api.author.delete(f"/versions/{draft['id']}")
    api.viewer.get("/skills/ping", 404)
    api.author.create("/skills", {"name": "ping", "description": "Again."})


def test_a_version_is_submitted_and_approved(api, draft):
    api.reviewer.post("/versions/approve", {"ids": [draft["id"]]}, 409)
    api.author.post("/versions/submit", {"ids": [draft["id"]], "comment": "Ready"})
    assert api.reviewer.column("/versions?state=pending", "submit_comment") == ["Ready"]

    (version,) = api.reviewer.post("/versions/approve", {"ids": [draft["id"]], "comment": None})["results"]

    assert (version["state"], version["reviewed_by"]) == ("approved", "reviewer")
    assert api.viewer.get("/skills/ping")["live_version"] == "1"


def test_a_rejection_needs_a_comment(api, draft):
    batch = {"ids": [draft["id"]]}
    api.author.post("/versions/submit", batch)

    assert api.reviewer.faults("POST", "/versions/reject", batch) == {"comment"}
    (version,) = api.reviewer.post("/versions/reject", {**batch, "comment": "Vague"})["results"]
    assert (version["state"], version["review_comment"]) == ("rejected", "Vague")
    api.reviewer.post("/versions/approve", batch, 409)


def test_self_approval_is_refused_until_the_setting_allows_it(api):
    batch = {"ids": [api.admin.create("/skills", {"name": "solo", "description": "Alone."})["id"]]}
    api.admin.post("/versions/submit", batch)

    assert "allow_self_approval" in api.admin.post("/versions/approve", batch, 403)["message"]
    assert api.admin.faults("PATCH", "/settings", {"allow_self_approval": "false"}) == {"allow_self_approval"}
    assert api.admin.get("/settings")["allow_self_approval"] is False
    assert api.admin.patch("/settings", {"allow_self_approval": True})["allow_self_approval"] is True
    api.admin.post("/versions/approve", batch)
    assert api.admin.column("/audit?action=settings", "after") == [{"allow_self_approval": True}]


def test_a_version_is_compared_with_the_live_one_or_any_other(api, approved, draft):
    live = approved(description="查询订单状态")
    newer = api.author.create("/skills/order.track/versions", {"description": "查询物流状态"})

    comparison = api.reviewer.get(f"/versions/{newer['id']}/compare")

    assert comparison["old"]["id"] == live.pk
    (change,) = comparison["changes"]
    pieces = [(piece["op"], piece["text"]) for piece in change["pieces"]]
    assert pieces == [("same", "查询"), ("removed", "订单"), ("added", "物流"), ("same", "状态")]
    assert api.reviewer.get(f"/versions/{newer['id']}/compare?base={newer['id']}")["changes"] == []
    assert api.reviewer.get(f"/versions/{draft['id']}/compare")["old"] is None
    api.reviewer.get(f"/versions/{draft['id']}/compare?base=999999", 404)
