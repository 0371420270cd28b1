"""The playground on a real server. Its chat talks, through the openai SDK, to a scripted loopback server."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.console import fill, follow, press, sign_in
from tests.support.processes import eventually
from tests.support.server import Server, ok
from tests.support.upstream import Reply, Upstream

KEY = "the-chat-key-0123456789"
ORDER = {
    "type": "object",
    "required": ["order_id"],
    "properties": {
        "order_id": {"type": "string", "description": "As on the receipt."},
        "limit": {"type": "integer", "minimum": 1},
        "carrier": {"enum": ["post", "courier"]},
        "detailed": {"type": "boolean"},
        "tags": {"type": "array", "items": {"type": "string"}},
    },
}


@pytest.fixture(scope="module")
def yard():
    with Upstream() as model, Upstream() as shop:
        env = {"URL": f"{model.url}/v1", "MODEL": "scripted", "KEY": KEY}
        with Server(env={f"SKILLYARD_CHAT_{name}": value for name, value in env.items()}) as server:

            def add(name, description, reply, granted=True, **fields):
                executor = shop.executor(reply, path=f"/{name}")
                made = server.live_skill(
                    name, description=description, effect="read", executor=executor, **fields
                )
                if granted:
                    server.grant(name, "author")
                return made

            track = add("order.track", "Track where a parcel is.", lambda got: got.json, parameters=ORDER)
            add("order.refund", "Refund a lost parcel.", {"refunded": True}, granted=False)
            add("weather.now", "Tell the weather.", Reply({"message": "No such city."}, 400))
            yield SimpleNamespace(server=server, model=model, shop=shop, add=add, track=track)


def calls(*wanted):
    return {
        "tool_calls": [
            {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
            for id, name, arguments in wanted
        ]
    }


def script(yard, *replies):
    """Returns the requests that the model then gets."""
    left, got = list(replies), []

    def answer(request):
        got.append(request.json)
        reply = left.pop(0)
        if isinstance(reply, Reply):
            return reply
        message = {"role": "assistant", **({"content": reply} if isinstance(reply, str) else reply)}
        return {"object": "chat.completion", "choices": [{"index": 0, "message": message}]}

    yard.model.route("/v1/chat/completions", answer)
    return got


def say(yard, message, **fields):
    return ok(yard.server.api("author").post("/playground/chat", json={"message": message, **fields}))


def results(request):
    return [(m["tool_call_id"], json.loads(m["content"])) for m in request["messages"] if m["role"] == "tool"]


def test_calls_of_one_round_run_together_and_each_gets_one_result(yard):
    together = threading.Barrier(2, timeout=8)
    yard.add("meet", "Meet another call.", lambda got: {"place": together.wait()}, policy={"retries": 0})
    wanted = [("a", "meet", "{}"), ("a", "meet", "{}"), ("", "invented", "{"), ("d", "weather__now", "{}")]
    got = script(yard, calls(*wanted, ("e", "order__refund", "{}")), "Done.")
    said = say(yard, "Meet, and tell me the weather")

    offered = [tool["function"]["name"] for tool in got[0]["tools"]]
    assert (set(offered[:2]), "order__refund" in offered) == ({"meet", "weather__now"}, False)
    ids, answers = zip(*results(got[1]), strict=True)
    assert list(ids) == [call["id"] for call in got[1]["messages"][2]["tool_calls"]]
    assert len(set(ids) - {""}) == 5
    assert [answer["status"] for answer in answers] == ["success", "success", "failed", "failed", "failed"]
    assert (answers[2]["available"], answers[4]["error_code"]) == (offered, "NOT_AVAILABLE")
    assert yard.model.requests[-1].headers["Authorization"] == f"Bearer {KEY}"
    turn = said["turns"][0]
    assert [step["kind"] for step in turn["steps"]] == ["route", "model", *["call"] * 5, "model"]
    logged = ok(yard.server.api("author").get("/calls", params={"session": said["session"]}))["results"]
    assert (turn["answer"], [call["source"] for call in logged]) == ("Done.", ["playground"] * 5)


def test_an_empty_string_means_no_arguments(yard, shared_data):
    case = json.loads((shared_data / "cases/empty-arguments/input.json").read_text())
    for tool in case["tools"]:
        yard.add(tool["name"], tool["description"], ["jobs"], parameters=tool["inputSchema"])
    got = script(yard, {"tool_calls": case["tool_calls"]}, "Which queue?")
    say(yard, "List the queues")
    (first_id, first), (second_id, second) = results(got[1])
    assert (first_id, first["result"]) == ("call_1", ["jobs"])
    assert (second_id, second["status"], second["errors"][0]["field"]) == (
        "call_2",
        "invalid_params",
        "queue",
    )
    assert "/get_queue" not in [request.path for request in yard.shop.requests]


def test_a_forced_skill_is_forced_once_and_the_rounds_end(yard):
    got = script(yard, *(calls((f"c{n}", "order__track", '{"order_id": "7"}')) for n in range(6)))
    turn = say(yard, "Hello", skill="order.track")["turns"][0]
    forced = {"type": "function", "function": {"name": "order__track"}}
    assert [request["tool_choice"] for request in got] == [forced, *["auto"] * 4, "none"]
    assert (turn["ending"], "limit of rounds" in turn["answer"]) == ("out_of_rounds", True)
    assert sum(step["kind"] == "call" for step in turn["steps"]) == 5
    refused = yard.server.api("author").post(
        "/playground/chat", json={"message": "Hi", "skill": "order.refund"}
    )
    assert (refused.status_code, refused.json()["errors"][0]["field"]) == (400, "skill")


def test_a_conversation_outlives_a_failing_model_and_is_private(yard):
    failures = Reply({"error": {"message": f"Bad key {KEY}"}}, 401), Reply(b"<html>")
    got = script(yard, calls(("c", "order__track", {"order_id": "7"})), *failures, "In Lyon.")
    id = say(yard, "Where is parcel 7?")["conversation"]
    say(yard, "Well?", conversation=id)
    turns = say(yard, "And now?", conversation=id)["turns"]
    assert [turn["ending"] for turn in turns] == ["model_failed", "model_failed", "answered"]
    assert ("401" in turns[0]["error"], KEY in turns[0]["error"]) == (True, False)
    assert [m["role"] for m in got[-1]["messages"]] == [
        "system",
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
    ]
    assert "order__track" in [tool["function"]["name"] for tool in got[-1]["tools"]]
    assert ok(yard.server.api("author").get(f"/playground/chat/{id}"))["turns"] == turns
    assert yard.server.api("admin").get(f"/playground/chat/{id}").status_code == 404


def test_a_chat_stops_at_its_limits_of_rounds_and_turns(yard):
    def ask(**fields):
        return yard.server.api("author").post("/playground/chat", json={"message": "Hi", **fields})

    script(yard, *["Hello."] * 30)
    assert ask(max_rounds=10**9).json()["errors"][0]["field"] == "max_rounds"
    id = ok(ask(max_rounds=20))["conversation"]
    assert [ask(conversation=id).status_code for _ in range(29)] == [200] * 29
    assert "holds 30 turns" in ask(conversation=id).json()["message"]
    assert len(ok(yard.server.api("author").get(f"/playground/chat/{id}"))["turns"]) == 30


def test_a_fifth_turn_at_once_is_refused(yard):
    asked, go_on = [], threading.Event()

    def answer(request):
        asked.append(request)
        go_on.wait(60)
        return {"choices": [{"index": 0, "message": {"role": "assistant", "content": "Hello."}}]}

    yard.model.route("/v1/chat/completions", answer)
    author = yard.server.api("author")
    with ThreadPoolExecutor(4) as threads:
        waiting = [threads.submit(say, yard, "Hi") for _ in range(4)]
        eventually(lambda: len(asked) == 4)
        refused = author.post("/playground/chat", json={"message": "Hi"})
        go_on.set()
    assert (refused.status_code, "Too many chats" in refused.text) == (409, True)
    assert [each.result()["turns"][0]["answer"] for each in waiting] == ["Hello."] * 4
    assert say(yard, "Hi")["turns"][0]["answer"] == "Hello."


def test_rest_explains_a_ranking_and_runs_versions(yard):
    author, reviewer = yard.server.api("author"), yard.server.api("reviewer")
    best = ok(author.post("/playground/route", json={"query": "Tracking my parcels"}))["results"][:2]
    assert [(row["skill"], row["shared_words"], row["granted"]) for row in best] == [
        ("order.track", ["tracking", "parcels"], True),
        ("order.refund", ["parcels"], False),
    ]
    body, live = {"arguments": {"order_id": "7"}}, f"/versions/{yard.track['id']}/try"
    assert (author.post(live, json=body).status_code, reviewer.post(live, json=body).status_code) == (
        200,
        404,
    )
    draft = ok(author.post("/skills/order.track/versions", json={"executor": yard.shop.executor({"new": 1})}))
    path = f"/versions/{draft['id']}/try"
    assert author.post(path, json=body).status_code == 403
    assert reviewer.post(path, json={**body, "digest": yard.track["digest"]}).status_code == 409
    assert ok(reviewer.post(path, json={**body, "digest": draft["digest"]}))["result"] == {"new": 1}


def test_from_a_request_to_a_run_a_draft_and_a_chat(yard, page):
    sign_in(page, yard.server, "author").goto(f"{yard.server.url}/playground")
    fill(page, Request="Track my parcel")
    press(page, "Route")
    follow(page, "order.track")
    page.get_by_label("order_id").fill("<b>7</b>")
    fill(page, limit="0", tags='["a"]')
    page.get_by_label("detailed").select_option("false")
    press(page, "Run")
    expect(page.get_by_label("limit")).to_have_attribute("aria-invalid", "true")
    fill(page, limit="2")
    page.get_by_text("Raw JSON").click()
    fill(page, Arguments_as_JSON='{"carrier": "post"}')
    press(page, "Run")
    expect(page.locator("#answer")).to_contain_text('"order_id": "<b>7</b>"')
    sent = {"order_id": "<b>7</b>", "limit": 2, "detailed": False, "tags": ["a"], "carrier": "post"}
    assert yard.shop.requests[-1].json == sent
    link = page.get_by_role("link", name="Save as a regression case").get_attribute("href")
    assert json.loads(parse_qs(urlsplit(link).query)["arguments"][0]) == sent

    change = {"executor": yard.shop.executor({})}
    draft = ok(yard.server.api("author").post("/skills/order.track/versions", json=change))
    page.goto(f"{yard.server.url}/playground?version={draft['id']}")
    expect(page.locator("#obstacle")).to_contain_text("only a reviewer")

    wanted = calls(("a", "order__track", '{"order_id": "7"}'), ("b", "weather__now", ""))
    script(yard, wanted, "It is in <i>Lyon</i>.", Reply({}, 400))
    follow(page, "Chat")
    for message in ("Where is parcel 7?", "And the next?"):
        fill(page, Message=message)
        page.get_by_label("Message").press("Enter")
        expect(page.locator(".asked").last).to_have_text(message)
    expect(page.locator("#turn-1")).to_contain_text("It is in <i>Lyon</i>.")
    expect(page.get_by_role("alert")).to_contain_text("answered 400")
    expect(page.get_by_label("Message")).to_have_value("And the next?")
    page.locator("#turn-1").get_by_text("Save as a regression case").click()
    follow(page, "For order.track, with its arguments")
    expect(page.get_by_label("Request", exact=True)).to_have_value("Where is parcel 7?")
    assert json.loads(page.get_by_label("Arguments").input_value()) == {"order_id": "7"}
