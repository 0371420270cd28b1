"""A review and its notifications, on a real server."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.support.console import fill, follow, press, sign_in
from tests.support.processes import eventually
from tests.support.server import ok
from tests.support.upstream import Reply


def report(server, skill, status, count, days_ago=0, **fields):
    at = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()
    calls = [
        {"id": f"{skill}{status}{n}", "at": at, "skill": skill, "status": status, **fields}
        for n in range(count)
    ]
    assert ok(server.api("admin").post("/calls/import", json=calls))["imported"] == count


def opened(api, pk):
    eventually(lambda: ok(api.get(f"/reviews/{pk}"))["state"] == "open", 60, "the review to open")
    return ok(api.get(f"/reviews/{pk}"))


def test_from_a_finding_to_a_fix_with_a_dead_channel_beside_a_live_one(fresh_server, upstream, page):
    server, admin = fresh_server, fresh_server.api("admin")
    for name in ("failing", "idle", "slow"):
        server.live_skill(name)
    report(server, "failing", "failed", 20, error_code="TIMEOUT")
    report(server, "idle", "success", 3, days_ago=40)
    report(server, "slow", "success", 12, latency_ms=9000)
    hanging = upstream.route("/hanging", upstream.held) + "?rto=600"
    ok(admin.post("/channels", json={"name": "a hanging one", "url": hanging}))
    refusing = ok(admin.post("/channels", json={"name": "b", "url": upstream.route("/no", Reply({}, 500))}))

    sign_in(page, server, "admin")
    follow(page, "Settings")
    fill(page, Time_zone="Asia/Shanghai", Days_to_keep_calls="200")
    press(page, "Save")
    expect(page.get_by_role("status")).to_have_text("Saved.")
    assert ok(admin.get("/settings")).items() >= {"time_zone": "Asia/Shanghai", "call_days": 200}.items()
    follow(page, "Notifications")
    fill(page, Name="team", URL=upstream.route("/a-private-token", {}))
    press(page, "Add")
    expect(page.get_by_role("status")).to_have_text("Added team.")
    assert "private-token" not in page.content() + admin.get("/channels").text

    assert server.api("author").post("/reviews").status_code == 403
    asked = admin.post("/reviews")
    assert (asked.status_code, asked.json()["state"]) == (202, "preparing")
    review = opened(admin, asked.json()["id"])
    assert [(f["skill"], f["kind"], f["decision"]) for f in review["findings"]] == [
        ("failing", "low_success", None),
        ("slow", "slow", None),
        ("idle", "unused", None),
    ]

    def heard():
        return [one.json["title"] for one in upstream.requests if one.path == "/a-private-token"]

    eventually(lambda: heard() == ["Review 1 is open"], 25, "the message")
    eventually(lambda: ok(admin.get(f"/channels/{refusing['id']}"))["last_error"], 25, "the refusal")
    page.reload()

    follow(page, "Home")
    follow(page, "Review 1")
    follow(page, "Decide")
    page.get_by_label("Decision").select_option("fix")
    page.get_by_label("Owner").select_option(label="author")
    fill(page, Note="<b>Raise the timeout</b>")
    press(page, "Save and go to the next")
    expect(page.get_by_role("heading", level=1)).to_contain_text("slow")
    follow(page, "Review 1")
    follow(page, "idle")
    press(page, "Retire the skill")
    expect(page.get_by_role("dialog")).to_contain_text("3 calls")
    press(page, "Archive it")
    expect(page.get_by_role("status")).to_have_text("idle is archived.")
    slow = f"/findings/{review['findings'][1]['id']}"
    assert admin.patch(slow, json={"decision": "keep"}).json()["errors"][0]["field"] == "keep_until"
    merged = ok(admin.patch(slow, json={"decision": "merge", "merge_into": "failing", "owner": "author"}))
    assert (merged["merge_into"], merged["decided_by"]) == ("failing", "admin")
    assert ok(admin.get(f"{slow}/dependants"))["callers"][0]["calls"] == 12
    assert ok(admin.patch(slow, json={"decision": None}))["decision"] is None

    report(server, "failing", "success", 200)
    page.goto(f"{server.url}/reviews")
    press(page, "Open a review now")
    earlier = page.locator("#earlier")
    expect(earlier).to_contain_text("90.9% of 220 calls succeeded.", timeout=60_000)
    expect(earlier).to_contain_text("<b>Raise the timeout</b>")
    expect(page.locator("#findings")).to_contain_text("Carried over")
    assert [seen["outcome"] for seen in opened(admin, 2)["follow_ups"]] == ["fixed", "retired"]
    assert "## Earlier decisions" in admin.get("/reviews/2/markdown").text
    assert admin.get("/reviews/2/csv").text.count('"earlier"') == 2
    page.locator("[data-sets-theme=dark]").click()
    page.emulate_media(media="print")
    expect(page.locator("html")).to_have_css("color-scheme", "light")
    expect(page.locator(".sidebar")).to_be_hidden()
    page.set_viewport_size({"width": 720, "height": 900})
