from playwright.sync_api import expect

from tests.support.console import fill, press, sign_in
from tests.support.processes import eventually
from tests.support.server import ok, unique

TRACK = "Look up the delivery status of a parcel."


def test_an_author_sees_the_consequences_and_the_reviewer_sees_the_reason(fresh_server, new_page):
    server = fresh_server
    server.live_skill("order.track", description=TRACK)
    server.live_skill("weather.forecast", description="Forecast rain and temperature in a city.")
    request = "delivery status of my <b>parcel</b>"
    ok(server.api("author").post("/route", json={"query": request}))
    author = sign_in(new_page(), server, "author")
    author.goto(f"{server.url}/register")

    fill(author, Name="parcel.track", Description="Does stuff.")
    expect(author.locator("[data-rule=vague]")).to_be_visible()
    fill(author, Description=TRACK, Example_requests=request)
    expect(author.locator("#impact")).to_contain_text("Wins 1 request from order.track")
    expect(author.locator("#impact q")).to_have_text(request)
    expect(author.locator("[data-rule=vague]")).to_have_count(0)

    press(author, "Save and submit")
    expect(author.locator(".errorlist")).to_contain_text("overlaps order.track")
    expect(author.get_by_label("Description", exact=True)).to_have_value(TRACK)
    fill(author, Note_for_the_reviewer="For the other carrier.")
    press(author, "Save and submit")
    expect(author.get_by_text("Submitted for approval.")).to_be_visible()

    reviewer = sign_in(new_page(), server, "reviewer")
    reviewer.goto(author.url)
    expect(reviewer.locator("#neighbours")).to_contain_text("For the other carrier.")
    assert ok(server.api("author").get("/skills/parcel.track/versions"))["count"] == 1


def test_reads_run_on_submit_and_writes_only_on_request(server, upstream):
    author = server.api("author")

    def submitted(effect):
        # Ports come round again, and a read at the address of an earlier test's write counts as a write.
        executor = upstream.executor({"state": "sent", "days": 2}, path=f"/{unique()}")
        skill = server.live_skill(effect=effect, executor=executor)
        for state in ("sent", "lost"):
            case = {"request": skill["skill"], "arguments": {}, "expected_result": {"state": state}}
            ok(author.post(f"/skills/{skill['skill']}/cases", json=case))
        draft = ok(author.post(f"/skills/{skill['skill']}/versions", json={}))
        ok(author.post("/versions/submit", json={"ids": [draft["id"]]}))
        return draft["skill"], f"/versions/{draft['id']}/cases"

    def outcomes(path):
        return [result["execution"] for result in ok(author.get(path))["results"]]

    _skill, read = submitted("read")
    eventually(lambda: outcomes(read) == ["passed", "failed"], 60, "the read's cases")
    skill, write = submitted("write")
    assert (outcomes(write), len(upstream.requests)) == (["on_request"] * 2, 2)

    server.grant(skill, "author")
    ok(author.post(write, json={"side_effects": True}))
    eventually(lambda: outcomes(write) == ["passed", "failed"], 60, "the write's cases")
    ok(author.post(write, json={}))
    assert (outcomes(write), len(upstream.requests)) == (["passed", "failed"], 4)
