"""How invoke reads a request. It is answered outside Django, so these need a real server."""

import pytest

from tests.support.server import ok


@pytest.fixture
def path(server, upstream):
    version = server.live_skill(
        executor=upstream.executor(lambda request: {"got": request.json}),
        parameters={"properties": {"order": {"type": "string"}}},
    )
    return f"/skills/{version['skill']}/invoke"


def test_it_takes_only_post_with_a_key(server, path):
    wrong_method = server.api("agent").get(path)
    assert (wrong_method.status_code, wrong_method.headers["allow"]) == (405, "POST")
    for key in (None, "sky_wrong"):
        response = server.api(key).post(path, content=b"{")
        assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")


def test_every_field_is_optional(server, path):
    nulls = dict.fromkeys(("arguments", "session", "query", "route_id", "async"))

    assert ok(server.api("agent").post(path))["result"] == {"got": {}}
    assert ok(server.api("agent").post(path, json=nulls))["result"] == {"got": {}}


def test_every_field_reaches_the_call(server, path):
    agent = server.api("agent")
    logged = {"session": "会话 1", "query": "Where is it?", "route_id": "r1"}
    request = {"json": {"arguments": '{"order": "A1"}', **logged}, "headers": {"Idempotency-Key": path}}

    first = ok(agent.post(path, **request))

    assert first["result"] == {"got": {"order": "A1"}}
    assert ok(agent.get(f"/calls/{first['call_id']}")).items() >= logged.items()
    assert ok(agent.post(path, **request))["call_id"] == first["call_id"]
    assert agent.post(path, json={"async": True}).status_code == 202


def test_a_malformed_request_is_named_and_runs_nothing(server, upstream, path):
    cases = [
        ({"content": b"{"}, {"body"}),
        ({"json": []}, {"body"}),
        ({"content": b'{"arguments": {"order": NaN}}'}, {"body"}),
        ({"json": {"arguments": [], "async": "yes", "session": 1}}, {"arguments", "async", "session"}),
        ({"json": {"session": "x" * 257, "route_id": "x" * 65}}, {"session", "route_id"}),
        ({"json": {"query": "a\x00b"}}, {"query"}),
        ({"json": {"args": {"order": "A1"}}}, {"args"}),
        ({"headers": {"Idempotency-Key": "x" * 256}}, {"Idempotency-Key"}),
    ]
    for request, fields in cases:
        response = server.api("agent").post(path, **request)
        assert response.status_code == 400, request
        assert {problem["field"] for problem in response.json()["errors"]} == fields
    assert upstream.requests == []
