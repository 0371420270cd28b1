"""The gateway's half of a call: arguments, access and the record."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.processes import eventually
from tests.support.server import Server, ok, unique

ORDER = {
    "type": "object",
    "required": ["order_id"],
    "properties": {
        "order_id": {"type": "string"},
        "lines": {"type": "array", "items": {"properties": {"count": {"type": "integer", "minimum": 1}}}},
        "password": {"type": "string"},
    },
}
A1 = {"order_id": "A1"}


@pytest.fixture
def echo(server, upstream):
    executor = upstream.executor(lambda request: request.json)
    return server.live_skill(unique("订单.track"), parameters=ORDER, executor=executor)["skill"]


def logged(server, answer):
    return ok(server.api("admin").get(f"/calls/{answer['call_id']}"))


def ended(server, call_id):
    def poll():
        call = ok(server.api("agent").get(f"/calls/{call_id}"))
        return call["status"] != "pending" and call

    return eventually(poll)


def test_a_waiting_call_gets_the_envelope_and_is_already_recorded(server, echo):
    answer = ok(server.invoke(echo, A1, session="chat-1", query="我的包裹到哪了"))

    envelope = {
        "skill": echo,
        "version": "1",
        "status": "success",
        "result": A1,
        "repairs": [],
        "attempts": 1,
    }
    assert answer == {"call_id": answer["call_id"], **envelope}
    record = {"status": "success", "version": "1", "session": "chat-1", "query": "我的包裹到哪了"}
    assert logged(server, answer).items() >= {**record, "caller": "agent"}.items()


def test_an_alias_reaches_the_skill(server, echo):
    alias = ok(server.api("viewer").get(f"/skills/{echo}"))["alias"]
    assert ok(server.invoke(alias, A1))["skill"] == echo != alias


def test_an_async_call_is_pending_until_the_upstream_answers(server, upstream):
    skill = server.live_skill(executor=upstream.executor(upstream.held), policy={"timeout_seconds": 60})

    response = server.invoke(skill["skill"], **{"async": True})

    assert (response.status_code, response.json()["status"]) == (202, "pending")
    assert logged(server, response.json())["status"] == "pending"
    upstream.released.set()
    assert ended(server, response.json()["call_id"])["result"] == {"released": True}


def test_each_bad_field_is_named_and_nothing_runs(server, upstream, echo):
    response = server.invoke(echo, {"lines": [{"count": 1}, {"count": 0, "colour": "red"}], "parcel": "A1"})

    answer = response.json()
    assert (response.status_code, answer["status"]) == (422, "invalid_params")
    fields = {error["field"] for error in answer["errors"]}
    assert fields == {"order_id", "parcel", "lines[1].count", "lines[1].colour"}
    assert logged(server, answer)["status"] == "invalid_params"
    assert not upstream.requests


def test_arguments_may_be_the_string_that_a_model_produced(server, upstream, echo):
    assert ok(server.invoke(echo, '{"order_id": "A1"}'))["result"] == A1
    for text, field in [("", "order_id"), ('{"order_id": "A', "arguments"), ("[1]", "arguments")]:
        response = server.invoke(echo, text)
        assert response.status_code == 422
        assert [error["field"] for error in response.json()["errors"]] == [field]
    assert len(upstream.requests) == 1


def test_a_password_reaches_the_skill_but_not_the_log(server, upstream, echo):
    answer = ok(server.invoke(echo, {**A1, "password": "correct horse"}))
    cut_off = server.invoke(echo, '{"order_id": "A1", "password": "correct horse').json()

    assert upstream.requests[0].json["password"] == "correct horse"
    for call in (answer, cut_off):
        assert "A1" in str(logged(server, call))
        assert "correct horse" not in str(logged(server, call))


def test_a_repeated_idempotency_key_runs_once(server, upstream, echo):
    headers = {"Idempotency-Key": unique("key")}
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: ok(server.invoke(echo, A1, headers=headers)), range(6)))

    assert answers == [{**answers[0], "status": "success"}] * 6
    assert server.invoke(echo, {"order_id": "B2"}, headers=headers).status_code == 409
    assert len(upstream.requests) == 1


def test_an_external_skill_gets_409_and_is_recorded(server):
    response = server.invoke(server.live_skill()["skill"])
    assert response.status_code == 409
    assert logged(server, response.json())["error_code"] == "EXTERNAL_SKILL"


def test_unknown_unapproved_and_ungranted_skills_look_alike(server, echo):
    draft = ok(server.api("author").post("/skills", json={"name": unique(), "description": "A draft."}))
    server.grant(draft["skill"])
    answers = []
    for name, caller in [(unique(), "agent"), (draft["skill"], "agent"), (echo, "reviewer")]:
        response = server.invoke(name, A1, caller=caller)
        assert response.status_code == 404
        assert logged(server, response.json())["error_code"] == "NOT_AVAILABLE"
        answers.append(response.text.replace(name, "").replace(response.json()["call_id"], ""))
    assert len(set(answers)) == 1


def test_withdrawn_access_stops_the_very_next_call(server, upstream, echo):
    admin, name = server.api("admin"), unique("agent")
    key = server.key(name, "agent")

    def status():
        return server.invoke(echo, A1, caller=key).status_code

    grant = server.grant(echo, name)
    assert status() == 200
    ok(admin.delete(f"/grants/{grant['id']}"))
    assert status() == 404
    server.grant(echo, name)
    assert status() == 200
    ok(admin.post(f"/skills/{echo}/disable"))
    assert status() == 404
    ok(admin.post(f"/skills/{echo}/enable"))
    assert status() == 200
    keys = ok(admin.get("/keys", params={"limit": 1000}))["results"]
    ok(admin.delete(f"/keys/{next(row['id'] for row in keys if row['principal'] == name)}"))
    assert status() == 401
    assert len(upstream.requests) == 3


def test_thirty_sleeping_calls_hold_up_nothing_else(server, upstream, echo):
    slow = server.live_skill(executor=upstream.executor(upstream.held), policy={"timeout_seconds": 120})
    with ThreadPoolExecutor(30) as pool:
        waiting = [pool.submit(server.invoke, slow["skill"]) for _ in range(30)]
        try:
            eventually(lambda: len(upstream.requests) == 30)

            assert server.is_healthy()
            assert server.api(None).get(f"{server.url}/login").status_code == 200
            assert ok(server.api("admin").get("/calls", params={"skill": slow["skill"]}))["count"] == 30
            assert ok(server.invoke(echo, A1))["status"] == "success"
            assert not any(call.done() for call in waiting)
        finally:
            upstream.released.set()
    assert {ok(call.result())["status"] for call in waiting} == {"success"}


def test_a_body_over_the_limit_gets_413_with_or_without_a_length(server, upstream, echo):
    megabyte = b"x" * 2**20
    for path in (f"/skills/{echo}/invoke", "/skills"):
        for content in (megabyte * 3, iter([megabyte] * 3)):
            response = server.api("agent").post(path, content=content)
            assert response.status_code == 413
            assert "2 MiB" in response.json()["message"]
    assert not upstream.requests
    large = {"order_id": megabyte.decode()}
    assert ok(server.invoke(echo, large))["status"] == "success"
    assert upstream.requests[0].json == large


def test_a_chunked_body_reaches_the_api(server):
    name = unique()
    chunks = [b'{"name": "%s", ' % name.encode(), b'"description": "Sent in pieces."}']
    headers = {"Content-Type": "application/json"}
    assert ok(server.api("author").post("/skills", content=iter(chunks), headers=headers))["skill"] == name


def test_a_burst_gets_its_own_answers_and_keeps_to_the_workers_threads(upstream):
    running, most = set(), []

    def echo(request):
        running.add(number := request.json["n"])
        most.append(len(running))
        time.sleep(0.02)
        running.remove(number)
        return request.json

    with Server(env={"SKILLYARD_WORKER_THREADS": "3"}) as server, ThreadPoolExecutor(40) as pool:
        parameters = {"properties": {"n": {"type": "integer"}}}
        skill = server.live_skill(parameters=parameters, executor=upstream.executor(echo))
        path = f"/skills/{skill['skill']}/invoke"
        answers = pool.map(
            lambda n: ok(server.api("agent").post(path, json={"arguments": {"n": n}})), range(120)
        )
        assert [answer["result"]["n"] for answer in answers] == list(range(120))
    assert (len(most), max(most)) == (120, 3)
