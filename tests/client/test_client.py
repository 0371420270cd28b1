"""The client, with the real SDKs, a scripted model and a real gateway."""

import json
import subprocess
import sys
import threading

import pytest

from skillyard_client import GatewayError, ModelError, Skillyard
from skillyard_client.dialects import OPENAI
from tests.support.processes import free_port
from tests.support.server import CHECKOUT, ok
from tests.support.upstream import Reply

CITY = {"required": ["城市"], "properties": {"城市": {"type": "string"}, "days": {"type": "integer"}}}


def outcomes(results):
    return [answer.get("error_code", answer["status"]) for _id, answer in results]


def test_importing_it_loads_neither_django_nor_an_sdk():
    code = "import sys, skillyard_client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=CHECKOUT, text=True).split()
    assert not {"django", "skills", "console", "openai", "anthropic"} & set(loaded)


def test_calls_run_together_and_each_id_gets_one_result(agent, upstream, scripted):
    together = threading.Barrier(2, timeout=8)
    meet = agent.skill(executor=upstream.executor(lambda got: {"place": together.wait()}))
    with agent.client() as yard:
        box = yard.tools("Where is my order?", format=scripted.provider)
        calls = [
            ("a", meet, {}),
            ("a", meet, {}),
            ("", "made_up", {}),
            ("d", "../x", {}),
            ("e", meet, {"x": 1}),
        ]
        response = scripted.respond(calls, box.declarations)
        results = scripted.results(box.run(response))
        again = scripted.results(box.run(response))

    assert outcomes(results) == ["success", "success", "NOT_AVAILABLE", "NOT_AVAILABLE", "INVALID_PARAMS"]
    assert results[2][1]["available"] == [meet]
    assert ([answer for _id, answer in again[:2]], len(upstream.requests)) == ([r[1] for r in results[:2]], 3)
    logged = ok(agent.api.get(f"/calls/{results[0][1]['call_id']}"))
    assert (logged["query"], logged["route_id"], logged["session"]) == (box.query, box.route_id, box.session)


def test_a_chat_forces_once_ends_its_rounds_and_goes_on(agent, upstream, scripted):
    track = agent.skill(executor=upstream.executor({"at": "Lyon"}))
    agent.skill(description="Tell the weather.", executor=upstream.executor({}))
    scripted.will(*[[("call_0", track, {})]] * 3, "In Lyon.")
    with agent.client() as yard:
        chat = yard.chat(scripted.model)
        first = chat.say("Hello", skill=track, max_rounds=2)
        second = chat.say("And the weather?", limit=1)

    choices = [str(request["tool_choice"]) for request in scripted.got]
    assert [word in choice for word, choice in zip((track, "auto", "none"), choices, strict=False)] == [
        True
    ] * 3
    assert (first.ending, second.ending, second.answer) == ("out_of_rounds", "answered", "In Lyon.")
    assert len({answer["call_id"] for _id, answer in scripted.results()}) == 2
    assert scripted.offered()[1:] == [track]
    assert ("signature" in str(scripted.got[-1])) == (scripted.provider == "anthropic")


def test_a_failing_model_does_not_lose_the_write_before_it(agent, upstream, scripted):
    refund = agent.skill(executor=upstream.executor({"refunded": True}))
    scripted.will([("a", refund, {})], Reply({}, 500), "Refunded.")
    with agent.client() as yard:
        chat = yard.chat(scripted.model)
        with pytest.raises(ModelError) as raised:
            chat.say("Refund my order")
        chat.say("Well?")
    assert (raised.value.turn.ending, outcomes(scripted.results())) == ("model_failed", ["success"])


def test_external_skills_are_checked_run_here_and_reported(agent, scripted):
    weather, _unhandled, ran = agent.skill(parameters=CITY), agent.skill(), []

    async def handler(**arguments):
        ran.append(arguments)
        return {"sun": 6 / arguments["days"]}

    city = "ChengShi" if scripted.provider == "anthropic" else "城市"
    calls = [("a", weather, {city: "Lyon", "days": "2"}), ("b", weather, {})]
    with agent.client(handlers={weather: handler}) as yard:
        box = yard.tools("Is it sunny?", format=scripted.provider)
        response = scripted.respond([*calls, ("c", weather, {city: "Pau", "days": 0})], box.declarations)
        results = scripted.results(box.run(response))
        box.run(response)
        ok(agent.server.api("operator").post(f"/skills/{weather}/disable"))
        assert box.call(weather, {"城市": "Pau", "days": 1})["error_code"] == "NOT_AVAILABLE"

    assert (box.names, outcomes(results)) == ([weather], ["success", "invalid_params", "SKILL_ERROR"])
    assert sorted(ran, key=str) == [{"城市": "Lyon", "days": 2}, {"城市": "Pau", "days": 0}]
    logged = ok(agent.server.api("admin").get("/calls", params={"session": box.session}))["results"]
    assert sorted((call["status"], call["version"], call["query"]) for call in logged) == [
        (status, "1", "Is it sunny?") for status in ("failed", "invalid_params", "success")
    ]


@pytest.mark.parametrize(("lost", "outcome"), [(2, "success"), (3, "OUTCOME_UNKNOWN")])
def test_a_write_runs_once_however_many_answers_a_proxy_loses(agent, upstream, lost, outcome):
    refund, seen = agent.skill(executor=upstream.executor({"refunded": True}, path="/refund")), []

    def relay(got):
        key = {"Idempotency-Key": got.headers["Idempotency-Key"]}
        seen.append(agent.api.post(f"/skills/{refund}/invoke", json=got.json, headers=key).json())
        return Reply(b"Bad gateway", 502) if len(seen) <= lost else seen[-1]

    upstream.route(f"/api/v1/skills/{refund}/invoke", relay)
    upstream.route("/api/v1/tools", ok(agent.api.get("/tools")))
    with agent.client(upstream.url) as yard:
        answer = yard.tools().call(refund)
    assert (answer.get("error_code", answer["status"]), answer.get("recoverable", False)) == (outcome, False)
    assert ([got.path for got in upstream.requests].count("/refund"), len(seen)) == (1, 3)


def test_a_pending_call_is_waited_for_under_the_same_key(upstream):
    answers = [Reply({"call_id": "1", "status": "pending"}, 202), {"call_id": "1", "status": "success"}]
    upstream.route("/api/v1/skills/slow/invoke", lambda got: answers.pop(0))
    upstream.route("/api/v1/tools", {"tools": [], "skills": []})
    with Skillyard(upstream.url, "key") as yard:
        assert yard.tools().call("slow")["status"] == "success"
    assert len({got.headers["Idempotency-Key"] for got in upstream.requests[1:]}) == 1


def test_a_call_that_was_cut_off_is_not_run(agent, upstream):
    refund = agent.skill(executor=upstream.executor({}))
    block = {"type": "tool_use", "id": "a", "name": refund, "input": {}}
    with agent.client() as yard:
        _said, results = yard.tools(format="anthropic").run({"content": [block], "stop_reason": "max_tokens"})
    assert (results["content"][0]["is_error"], upstream.requests) == (True, [])


@pytest.mark.parametrize("arguments", ["", "{", "[]", '{"a": NaN}'])
def test_only_json_objects_are_echoed_to_the_model(arguments):
    reply = OPENAI.read({"tool_calls": [{"id": "a", "function": {"name": "f", "arguments": arguments}}]})
    assert OPENAI.said(reply)["tool_calls"][0]["function"]["arguments"] == "{}"


def test_a_wrong_key_or_address_is_an_error(server):
    for url, status in ((server.url, 401), (f"http://127.0.0.1:{free_port()}", None)):
        with Skillyard(url, "wrong", retries=0) as yard, pytest.raises(GatewayError) as raised:
            yard.tools()
        assert raised.value.status == status


def test_a_model_pages_a_cut_result_by_following_the_hints(agent, upstream, scripted):
    rows = [f"row {number:040}" for number in range(100)]
    skill = agent.skill(executor=upstream.executor(lambda got: rows), policy={"max_result_bytes": 2000})
    reader = "skillyard_read_result"
    with agent.client() as yard:
        chat = yard.chat(scripted.model)
        scripted.will([("a", skill, {})], "Here are the first.")
        chat.say("Where is my order?")
        assert (len(scripted.got[0]["tools"]), scripted.offered()) == (1, [skill, reader])
        seen = (answer := scripted.results()[-1][1])["result"]
        while "hint" in answer:
            scripted.will([("", reader, json.loads(answer["hint"].partition(" with ")[2]))], "More.")
            chat.say("Go on.")
            assert reader in scripted.offered()
            seen += (answer := scripted.results()[-1][1])["result"]
        box = yard.tools(format="gemini")
        wrong = ["", "[]", {"call_id": "../skills"}, {"call_id": answer["call_id"], "offset": -1}]
        assert {box.call(reader, arguments)["status"] for arguments in wrong} == {"failed"}

    assert seen == rows
