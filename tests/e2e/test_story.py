"""The whole job in a browser, against a real server, worker and upstream."""

import re
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from tests.support.console import choose_password, fill, follow, press, sign_in
from tests.support.upstream import Reply

SCHEMA = '{"type": "object", "required": ["order_id"], "properties": {"order_id": {"type": "string"}}}'


def add_principal(admin, name, *roles, team=None):
    follow(admin, "Access")
    follow(admin, "Add a person")
    fill(admin, Name=name)
    for role in roles:
        admin.get_by_label(f"{role}:").check()
    if team:
        admin.get_by_label("Team", exact=True).select_option(label=team)
    press(admin, "Add")


def invite(admin, page, name, *roles, team=None):
    add_principal(admin, name, *roles, team=team)
    press(admin, "Make a sign-in link")
    return choose_password(page, admin.locator("#once").inner_text())


def test_register_approve_grant_call_split_and_see(fresh_server, upstream, new_page):
    server = fresh_server
    admin = choose_password(new_page(), server.welcome_url, "root")
    follow(admin, "Access")
    follow(admin, "Teams")
    fill(admin, Name="shop")
    press(admin, "Add")
    author = invite(admin, new_page(), "writer", "Author", "Reviewer", team="shop")
    second = invite(admin, new_page(), "checker", "Reviewer", "Operator")

    follow(author, "Register a skill")
    old_url = upstream.route("/old", {"where": "on its way"})
    fill(
        author,
        Name="order.track",
        Description="Look up an order.",
        Domain="order",
        URL=old_url,
        Parameters_as_JSON_Schema=SCHEMA,
    )
    press(author, "Save and submit")
    expect(author.get_by_text("Another person must review")).to_be_visible()
    expect(author.get_by_role("button", name="Approve")).to_have_count(0)

    second.reload()
    follow(second, "order.track v1")
    press(second, "Approve")
    expect(second.locator("h1")).to_contain_text("Live")

    add_principal(admin, "shop-bot", "Agent")
    press(admin, "Create a key")
    press(admin, "Create")
    key = admin.locator("#once").inner_text()
    admin.reload()
    assert key not in admin.content()

    def call(session):
        return server.invoke(
            "order.track", {"order_id": "A1"}, caller=key, session=session, query="Where is it?"
        )

    assert call("first").status_code == 404
    follow(admin, "Add a grant")
    admin.get_by_label("May call").select_option(label="One domain")
    fill(admin, Domain="order")
    press(admin, "Grant")
    expect(admin.get_by_text("Can call 1 skill")).to_be_visible()
    assert call("first").json()["result"] == {"where": "on its way"}

    follow(author, "order.track")
    follow(author, "Edit")
    fill(author, Description="Look up a parcel.", URL=upstream.route("/new", Reply({}, 404)))
    press(author, "Save and submit")
    follow(second, "Approvals")
    follow(second, "order.track v2")
    expect(second.locator("#changes ins").first).to_have_text("a parcel")
    press(second, "Approve")
    press(second, "Roll out")
    second.get_by_label("Who decides").select_option("person")
    press(second, "Start rollout")
    expect(second.locator("#side-2")).to_contain_text("20% of sessions")

    def on_candidate(sessions):
        with ThreadPoolExecutor(8) as pool:
            answers = pool.map(lambda session: call(session).json(), sessions)
        return {
            session for session, answer in zip(sessions, answers, strict=True) if answer["version"] == "2"
        }

    sessions = [f"session-{number}" for number in range(1000)]
    moved = on_candidate(sessions)
    assert 170 <= len(moved) <= 230
    second.reload()
    expect(second.locator("#verdict")).to_contain_text(
        f"Running: v2 failed {len(moved)} of {len(moved)} calls, v1 failed 0 of {1000 - len(moved)}."
    )
    expect(second.locator(".chart .scatterlayer .trace")).to_have_count(6)

    press(second, "Change share")
    second.get_by_label("Share, in percent").fill("90")
    press(second, "Apply")
    press(second, "Pause")
    expect(second.locator("h1")).to_contain_text("Paused")
    assert moved & set(sessions[:150]) < on_candidate(sessions[:150])

    follow(second, "Home")
    expect(second.locator("#flags")).to_contain_text(re.compile(r"Low success\s*order.track"))
    follow(second, "Analytics")
    failed_bar = second.locator(".barlayer .trace").nth(1).locator(".point").last.bounding_box()
    second.mouse.click(failed_bar["x"] + failed_bar["width"] / 2, failed_bar["y"] + failed_bar["height"] / 2)
    expect(second).to_have_url(re.compile("status=failures"))
    second.locator("#calls time").first.click()
    expect(second.locator("#error")).to_contain_text("404")
    expect(second.get_by_text("Where is it?")).to_be_visible()

    follow(second, "Rollout")
    press(second, "Roll back")
    second.locator("#rollback textarea").fill("It always fails.")
    press(second, "Roll back now")
    expect(second.locator("#verdict")).to_have_text("Rolled back: It always fails.")
    assert not on_candidate(sorted(moved)[:20])

    press(admin, "Revoke")
    press(admin, "Revoke key")
    expect(admin.locator("#keys")).to_contain_text("Revoked")
    assert call("first").status_code == 401
    follow(admin, "Audit log")
    expect(admin.get_by_role("row").filter(has_text="It always fails.")).to_contain_text(
        "paused → rolled_back"
    )
    assert "Traceback" not in server.log


def test_a_real_catalogue_is_imported_approved_in_bulk_and_listed(fresh_server, new_page, shared_data):
    author, reviewer = (sign_in(new_page(), fresh_server, role) for role in ("author", "reviewer"))
    files = {"": shared_data / "routing/bfcl_live/skills.jsonl"}
    files |= {p.stem: p for p in (shared_data / "imports/functions").glob("*.json") if p.stem != "expected"}
    total = 0
    author.set_default_timeout(180_000)
    for prefix, path in files.items():
        author.goto(f"{fresh_server.url}/import")
        author.get_by_label("File").set_input_files(path)
        fill(author, Prefix=prefix)
        press(author, "Import")
        total += int(
            re.fullmatch(r"(\d+) imported, 0 unchanged, 0 failed", author.inner_text("#report h2"))[1]
        )
        assert prefix or total == 515

    turns = (author, "Drafts", "Submit for approval"), (reviewer, "Pending", "Confirm approval")
    for page, tab, button in turns:
        page.goto(f"{fresh_server.url}/approvals")
        follow(page, tab)
        page.get_by_label(f"Select all {total}").check()
        if page is reviewer:
            press(page, "Approve")
        fill(page, Comment="A public catalogue, with its look-alikes.")
        press(page, button)
        expect(page.get_by_role("status")).to_contain_text(str(total))

    reviewer.goto(f"{fresh_server.url}/skills?state=live")
    expect(reviewer.locator("h1")).to_have_text(f"Skills {total:,}")
    expect(reviewer.locator("#skills tbody tr").nth(19)).to_be_in_viewport(ratio=1)
