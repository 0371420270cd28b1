import json

import pytest

from tests.support.server import ok

LOGS = {
    "type": "object",
    "required": ["time_window"],
    "properties": {
        "time_window": {"type": "integer"},
        "level": {"enum": ["ERROR", "WARN"]},
        "limit": {"type": "integer", "default": 10},
    },
}


@pytest.fixture
def echo(server, upstream):
    def make(parameters=LOGS, **fields):
        executor = upstream.executor(lambda request: {"got": request.json})
        return server.live_skill(parameters=parameters, executor=executor, **fields)["skill"]

    return make


@pytest.fixture
def case(shared_data):
    return lambda name: json.loads((shared_data / "cases" / name / "input.json").read_text())


def test_the_skill_gets_mended_arguments_and_the_caller_a_report(server, echo):
    answer = ok(server.invoke(echo(), "{'window': '5', 'level': 'error',}"))
    assert answer["result"]["got"] == {"time_window": 5, "level": "ERROR", "limit": 10}
    assert [repair["kind"] for repair in answer["repairs"]] == ["syntax", "name", "type", "enum", "default"]


def test_every_field_that_stays_bad_is_listed(server, upstream, echo):
    response = server.invoke(echo(), {"level": "loud", "limit": "1,234"})
    assert (response.status_code, upstream.requests) == (422, [])
    assert {error["field"]: error["reason"] for error in response.json()["errors"]} == {
        "time_window": "Required.",
        "level": 'Must be one of: "ERROR", "WARN".',
        "limit": "Must be of type integer.",
    }


@pytest.mark.parametrize(("effect", "status", "sent"), [("read", 200, 1), ("write", 422, 0)])
def test_a_write_never_runs_on_truncated_arguments(server, upstream, echo, effect, status, sent):
    response = server.invoke(echo(effect=effect), '{"time_window": 12')
    assert (response.status_code, len(upstream.requests)) == (status, sent)


def test_stringified_values_are_read_unless_repair_is_off(server, echo, case):
    given = case("stringified-object")
    schema, sent = given["tools"][0]["inputSchema"], given["call"]["arguments"]
    got = ok(server.invoke(echo(schema), sent))["result"]["got"]
    assert got == {"fields": {"owner": "mei"}, "tags": ["ops"], "note": sent["note"]}
    assert server.invoke(echo(schema, policy={"repair": False}), sent).json()["errors"] == [
        {"field": "fields", "reason": "Must be of type object."},
        {"field": "tags", "reason": "Must be of type array."},
    ]


def test_a_choice_at_the_root_is_enforced_and_repaired(server, echo, case):
    name = echo(case("root-combinator")["tools"][0]["inputSchema"])
    assert server.invoke(name, "").status_code == 422
    assert ok(server.invoke(name, {"Login": "mei", "email": None}))["result"]["got"] == {"login": "mei"}
