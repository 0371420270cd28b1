from playwright.sync_api import expect

from tests.support.console import fill, follow, press, sign_in
from tests.support.fixtures import missing
from tests.support.processes import eventually
from tests.support.server import Server, ok


def best(server, query):
    return ok(server.api("agent").post("/route", json={"query": query}))


def test_a_skill_is_routable_by_meaning_in_another_process_as_soon_as_it_is_live(fresh_server):
    server = fresh_server
    env = {**server.env, "SKILLYARD_EMBEDDING_MODEL": ""}
    with Server(env=env) as other:
        states = ("ready", "failed")
        status = eventually(
            lambda: (s := ok(other.api("admin").get("/router")))["state"] in states and s, 600
        )
        if status["state"] == "failed":
            missing(f"Needs the embedding model: {status['notice']}")
        server.live_skill(description="Pay this month's salaries.")
        best(other, "anything")
        eventually(lambda: best(other, "anything") and not ok(other.api("admin").get("/router"))["backlog"])

        name = server.live_skill(description="Tell when the next high tide reaches a harbour.")["skill"]
        assert best(other, "港口下一次涨潮是几点？")["results"][0]["skill"] == name


def test_a_person_corrects_a_call_and_later_removes_the_lesson(server, upstream, page):
    wrong, right = (server.live_skill(executor=upstream.executor([1]))["skill"] for _ in "ab")
    route = best(server, "Frobnicate the quuxes")
    call = ok(server.invoke(wrong, route_id=route["route_id"]))

    sign_in(page, server, "operator").goto(f"{server.url}/calls/{call['call_id']}")
    expect(page.locator("#route li").first).to_be_visible()
    press(page, "No, another one")
    page.locator("#other-skill input[list]").fill(right)
    press(page, "Teach the router")
    expect(page.locator("#feedback")).to_contain_text(right)
    assert best(server, "frobnicate")["results"][0]["skill"] == right

    page.goto(f"{server.url}/skills/{right}")
    follow(page, "Learned")
    fill(page, Requests="Twiddle the knobs")
    press(page, "Add requests")
    page.locator("#learned li", has_text="Frobnicate").get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Forget request").click()
    expect(page.locator("#learned li")).to_have_count(1)
    assert (best(server, "frobnicate")["matched"], best(server, "twiddle")["matched"]) == (False, True)
