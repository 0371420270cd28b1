"""What becomes of an upstream's answer."""

import re

import pytest

from tests.support.server import ok
from tests.support.upstream import Reply


@pytest.fixture
def answer_to(server, upstream):
    def call(reply, settings=None, **fields):
        executor = upstream.executor(reply) | (settings or {})
        return ok(server.invoke(server.live_skill(executor=executor, **fields)["skill"]))

    return call


def test_only_an_empty_result_is_no_data(server, upstream):
    empty, full = [[], {}, None, "", Reply(b"", 204)], [0, False, [None], {"a": []}]
    replies = iter(empty + full)
    name = server.live_skill(executor=upstream.executor(lambda request: next(replies)))["skill"]
    assert [ok(server.invoke(name))["status"] for _ in range(9)] == ["no_data"] * 5 + ["success"] * 4


def test_an_expression_picks_the_result_or_marks_a_business_error(answer_to):
    settings = {"result": 'data."订单"', "error": "code != `0` && {code: code, message: msg}"}
    assert answer_to({"code": 0, "data": {"订单": [1]}}, settings)["result"] == [1]
    refused = answer_to({"code": 4001, "msg": "库存不足"}, settings)
    assert (refused["error_code"], refused["message"], refused["error_class"]) == (
        "4001",
        "库存不足",
        "business",
    )


def test_an_expression_that_runs_away_fails_the_call(answer_to):
    assert answer_to([1], {"result": "@" + " | [@, @]" * 60})["error_code"] == "INVALID_RESULT"


def test_a_result_is_checked_against_its_schema_but_may_have_more_fields(answer_to):
    schema = {"type": "object", "required": ["total"], "properties": {"total": {"type": "number"}}}
    assert answer_to({"total": 1, "new": 2}, result_schema=schema)["status"] == "success"
    wrong = answer_to({"total": "1"}, result_schema=schema, effect="read")
    assert (wrong["error_code"], wrong["attempts"], "total" in wrong["message"]) == (
        "INVALID_RESULT",
        1,
        True,
    )


@pytest.mark.parametrize(
    "body",
    [
        b'Traceback (most recent call last):\n  File "app.py", line 3\nKeyError: ' + b"x" * 500,
        b'{"error": {"stack": "app.py line 3", "code": 7}}',
        b"<html><pre>app.py line 3</pre></html>",
    ],
    ids=["text", "json", "html"],
)
def test_a_stack_trace_is_for_staff_and_the_message_is_short(server, answer_to, body):
    answer = answer_to(Reply(body, 500))
    path = f"/calls/{answer['call_id']}"
    assert len(answer["message"]) <= 200
    assert "app.py" not in str(answer) + server.api("agent").get(path).text
    assert "app.py" in ok(server.api("operator").get(path))["detail"]


@pytest.mark.parametrize("status", [200, 500])
def test_no_bytes_can_lose_a_call(server, upstream, status):
    bodies = [
        b"\xff\xfe\x00bad",
        b"[" * 5000,
        b"1" * 5000,
        b'{"a\\u0000": -Infinity, "message": "\\ud800\\u0000"}',
    ]
    replies = (Reply(body, status) for body in bodies)
    name = server.live_skill(executor=upstream.executor(lambda request: next(replies)))["skill"]
    for _ in bodies:
        logged = ok(server.api("admin").get(f"/calls/{ok(server.invoke(name))['call_id']}"))
        assert logged["status"] == ("success" if status == 200 else "failed")


def test_a_large_result_is_cut_and_its_caller_pages_through_the_rest(server, answer_to):
    rows = [{"n": n, "text": "行" * 20} for n in range(300)]
    answer = answer_to({"source": "db", "rows": rows}, policy={"max_result_bytes": 4000})
    (cut,) = answer["truncated"]
    assert (answer["result"]["source"], cut["path"], cut["total"]) == ("db", "/rows", 300)

    got, offset, path = answer["result"]["rows"], cut["next_offset"], f"/calls/{answer['call_id']}/result"
    assert ok(server.api("agent").get(re.search(r"/calls/\S+", answer["hint"])[0]))["offset"] == offset
    while offset:
        page = ok(server.api("agent").get(path, params={"offset": offset}))
        got, offset = got + page["result"], page["next_offset"]
    assert got == rows
    assert server.api("admin").get(path).status_code == 404
    assert server.api("agent").get(path, params={"path": "/nothing"}).status_code == 400
