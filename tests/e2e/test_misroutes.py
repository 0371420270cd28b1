from datetime import UTC, datetime

from playwright.sync_api import expect

from tests.support.console import fill, follow, press, sign_in
from tests.support.processes import eventually
from tests.support.server import ok

WEATHER = "<b>weather"
THINGS = ["Oslo", "Lima", "Cairo", "Perth", "Quito", "Hanoi"]


def test_from_the_heat_map_to_the_editor_and_through_triage_to_a_case(fresh_server, page):
    server, admin = fresh_server, fresh_server.api("admin")
    server.live_skill("order.track", description="Look up the delivery status of a parcel.")
    server.live_skill(WEATHER, description="Forecast rain and temperature in a city.")
    asked = [
        *(("order.track", f"delivery status of my parcel to {city}") for city in THINGS),
        *((WEATHER, f"forecast rain and temperature in {city}") for city in THINGS),
        ("order.track", "forecast <i>rain</i> and temperature"),
        ("order.track", "will it rain in Bergen? forecast"),
    ]
    at = datetime.now(UTC).isoformat()
    calls = [
        {"id": str(n), "at": at, "skill": skill, "status": "success", "query": query}
        for n, (skill, query) in enumerate(asked)
    ]
    ok(admin.post("/calls/import", json=calls))
    eventually(lambda: ok(admin.get("/misroutes"))["count"] == 2, 60, "the log to be read")
    assert ok(admin.get("/misroutes/summary"))["judged"] == len(asked)
    assert ok(admin.get("/misroutes/pairs"))["results"][0]["suspected"] == 2

    sign_in(page, server, "admin").goto(f"{server.url}/misroutes")
    expect(page.locator(".chart g.xtick")).to_have_text(WEATHER)
    page.locator(".chart .nsewdrag").click(delay=100)
    expect(page.locator("#suspected")).to_contain_text("<i>rain</i>")
    pair = page.url
    follow(page, "Edit with these requests")
    expect(page.locator("#watched")).to_contain_text("sends 2 of 2 where they belong")
    fill(page, Description="Forecast rain and temperature, forecast rain in Bergen.")
    expect(page.locator("#watched")).to_contain_text("Misses")

    page.goto(pair)
    follow(page, "Triage this pair")
    page.wait_for_load_state()
    page.keyboard.press("d")
    expect(page.get_by_role("status")).to_contain_text("order.track was the right skill")
    page.wait_for_load_state()
    page.keyboard.press("c")
    expect(page.get_by_text("No suspects are waiting")).to_be_visible()
    page.wait_for_load_state()
    page.keyboard.press("r")
    press(page, "Add case")
    expect(page.get_by_text("Case added.")).to_be_visible()
    assert [row["kind"] for row in ok(admin.get("/misroutes"))["results"]] == ["confirmed"]
