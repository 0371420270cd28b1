"""An author's and a reviewer's daily work, in the demo."""

import json
import re
from itertools import product

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.console import fill, follow, press
from tests.support.server import ok

THINGS = ("boiler", "lift", "printer", "van", "badge", "locker", "desk", "laptop", "permit", "alarm")
VERBS = ("book", "inspect", "return", "insure", "delete")


def signed_in(page, demo, name):
    page.goto(f"{demo.url}/login")
    fill(page, Name=name, Password=re.search(r"Password: +(\S+)", demo.log)[1])
    press(page, "Sign in")
    return page


def assert_usable(page):
    """As it stands, and then narrow and dark."""
    for width, scheme in ((390, "dark"), (1440, "light")):
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=scheme)
        found = Axe().run(page).response["violations"]
        serious = [v for v in found if v["impact"] in ("serious", "critical")]
        assert not [(v["id"], node["html"]) for v in serious for node in v["nodes"]]
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_reviewer_clears_fifty_imported_skills_and_rejects_one(demo, new_page):
    tools = [
        {"name": f"{verb}_{thing}", "description": f"{verb.title()} a {thing} of the office."}
        for thing, verb in product(THINGS, VERBS)
    ]
    author = signed_in(new_page(), demo, "author")
    follow(author, "Import")
    file = {"name": "office.json", "mimeType": "application/json", "buffer": json.dumps(tools).encode()}
    author.get_by_label("File").set_input_files(file)
    press(author, "Import")
    follow(author, "Review and submit the drafts")
    author.get_by_label("Select all 50").check()
    fill(author, Comment="The office's tools: one for each thing.")
    press(author, "Submit for approval")
    expect(author.get_by_text("Submitted 50 drafts.")).to_be_visible(timeout=60_000)

    page = signed_in(new_page(), demo, "reviewer")
    page.get_by_role("link", name="Approvals").first.click()
    twin = page.get_by_role("row").filter(has_text="order.track_parcel").locator(".overlap")
    expect(twin).to_contain_text(re.compile(r"order\.track\s+This one is for marketplace orders"))
    expect(page.get_by_role("button", name="Approve", exact=True)).to_be_disabled()
    assert_usable(page)

    page.get_by_role("button", name="Reject delete_boiler").click()
    press(page, "Confirm rejection")
    expect(page.locator("dialog textarea:invalid")).to_be_focused()
    page.keyboard.type("Deleting is destructive. Mark it so.")
    press(page, "Confirm rejection")
    expect(page.get_by_text("Rejected 1 version.")).to_be_visible()

    page.get_by_label("Select all 50").check()
    press(page, "Approve")
    expect(page.get_by_role("dialog")).to_contain_text("Versions: 50")
    expect(page.locator("[data-risk=overlaps]")).to_be_visible()
    assert_usable(page)
    press(page, "Confirm approval")
    expect(page.get_by_text("Approved 50 versions.")).to_be_visible()
    expect(page.get_by_text("Nothing waits for approval.")).to_be_visible()

    (rejected,) = ok(demo.api("admin").get("/versions?state=rejected"))["results"]
    author.goto(f"{demo.url}/versions/{rejected['id']}")
    expect(author.locator("h1")).to_contain_text("delete_boiler")
    expect(author.get_by_text("Deleting is destructive. Mark it so.")).to_be_visible()


def test_an_author_fixes_a_confused_description_from_its_finding(demo, page):
    signed_in(page, demo, "author")
    follow(page, "Review 2")
    page.locator("#findings").get_by_role("link", name="order.lookup").first.click()
    assert_usable(page)
    follow(page, "Rewrite the description")
    expect(page.locator("#rival")).to_contain_text("Tell whether a refund has been paid")
    expect(page.get_by_label("Description", exact=True)).to_be_focused()
    expect(page.locator("#watched")).to_contain_text("Requests confused with refund.status")

    fill(page, Description="List the items in an order, with their size, colour and quantity.")
    expect(page.locator("#impact")).to_contain_text(re.compile(r"Wins \d+ request"), timeout=60_000)
    expect(page.locator("#impact .move").first).to_be_in_viewport()
    # The panel is dimmed while it is out of date, and fades back in.
    expect(page.locator(".checks:not([aria-busy]) [data-checks-body]")).to_have_css("opacity", "1")
    assert_usable(page)
    fill(page, Note_for_the_reviewer="It now says what it returns.")
    press(page, "Save and submit")
    expect(page.get_by_text("Submitted for approval.")).to_be_visible()
    expect(page.locator("#changes h3")).to_have_text(["Description"])
    assert_usable(page)
