"""The worker's half of a call: what an upstream gets, and what becomes of its answer."""

import gzip

import pytest

from tests.support.server import ok
from tests.support.upstream import Reply, Upstream

OPEN = {"type": "object", "additionalProperties": True}


@pytest.fixture
def call(server):
    def register_and_call(executor, arguments=None, **fields):
        skill = server.live_skill(executor=executor, **{"parameters": OPEN, **fields})
        return ok(server.invoke(skill["skill"], arguments))

    return register_and_call


def test_post_sends_the_arguments_as_json_and_nothing_of_the_caller(server, upstream):
    executor = upstream.executor(Reply({}, headers={"Set-Cookie": "visitor=1"}))
    skill = server.live_skill(parameters=OPEN, executor={**executor, "headers": {"X-Shop": "north"}})
    arguments = {"city": "杭州", "where": {"near": [1, 2.5, None]}}

    for _ in range(2):
        ok(server.invoke(skill["skill"], arguments, headers={"Cookie": "mine=1", "X-Private": "1"}))

    request = upstream.requests[-1]
    assert (request.method, request.json, request.headers["X-Shop"]) == ("POST", arguments, "north")
    sent = {name.lower() for name in request.headers}
    assert sent == {"host", "user-agent", "accept", "content-type", "content-length", "x-shop"}


def test_get_sends_the_arguments_as_the_query_string(call, upstream):
    executor = upstream.executor({}, "GET")
    executor["url"] += "?shop=north&page=1"
    arguments = {"q": "a&b 杭州", "tag": ["x", "y"], "open": True, "near": {"km": 2}, "none": None}

    call(executor, {**arguments, "shop": "south", "page": 2}, parameters={**OPEN, "properties": {"page": {}}})

    (request,) = upstream.requests
    assert (request.method, request.body) == ("GET", b"")
    assert request.query == {
        "shop": ["north"],
        "page": ["2"],
        "q": ["a&b 杭州"],
        "tag": ["x", "y"],
        "open": ["true"],
        "near": ['{"km":2}'],
    }


def test_arguments_too_long_for_a_query_string_are_the_callers_fault(call, upstream):
    answer = call(upstream.executor({}, "GET"), {"q": "x" * 100_000})
    assert (answer["error_code"], answer["error_class"]) == ("ARGUMENTS_TOO_LARGE", "parameter")


@pytest.mark.parametrize(
    ("reply", "result"),
    [
        (Reply(b"plain words", headers={"Content-Type": "text/plain"}), "plain words"),
        (Reply("已发货".encode("gbk"), headers={"Content-Type": "text/plain; charset=gbk"}), "已发货"),
        (Reply(b'\xef\xbb\xbf{"a": 1}'), {"a": 1}),
        (Reply(b'{"a": NaN, "b": "\\ud83d\\u0000"}'), {"a": None, "b": "\ufffd\x00"}),
        (Reply(gzip.compress(b"[1]"), headers={"Content-Encoding": "gzip"}), [1]),
        (Reply(b"1.10", headers={"Content-Type": "text/plain"}), "1.10"),
    ],
    ids=["text", "gbk", "bom", "not quite json", "gzip", "text like a number"],
)
def test_the_response_body_is_the_result(call, upstream, reply, result):
    answer = call(upstream.executor(reply))
    assert (answer["status"], answer["result"]) == ("success", result)


@pytest.mark.parametrize(("status", "recoverable"), [(404, False), (429, True), (503, True)])
def test_an_error_status_is_a_failed_call(call, upstream, status, recoverable):
    answer = call(upstream.executor(Reply({"error": "no stock", "api_key": "k-123"}, status)))

    assert (answer["status"], answer["error_code"]) == ("failed", "UPSTREAM_ERROR")
    assert answer["recoverable"] is recoverable
    assert f"{status}" in answer["message"]
    assert "no stock" in answer["message"]
    assert "k-123" not in answer["message"]


def test_a_redirect_is_not_followed(call, upstream):
    elsewhere = upstream.route("/elsewhere", {})
    answer = call(upstream.executor(Reply(status=307, headers={"Location": elsewhere}), path="/moved"))
    assert "Redirects are not followed" in answer["message"]
    assert [request.path for request in upstream.requests] == ["/moved"]


def test_a_silent_upstream_times_out(call, upstream):
    answer = call(upstream.executor(upstream.held), policy={"timeout_seconds": 0.3})
    assert (answer["status"], answer["error_code"]) == ("failed", "TIMEOUT")


def test_a_slow_drip_does_not_outlast_the_timeout(call, upstream):
    def drip():
        while not upstream.released.wait(0.02):
            yield b" "

    answer = call(upstream.executor(Reply(chunks=drip())), policy={"timeout_seconds": 0.5})
    assert answer["error_code"] == "TIMEOUT"


def test_a_huge_answer_is_cut_off_even_if_it_travels_small(call, upstream):
    reply = Reply(gzip.compress(b" " * 2**25, 1), headers={"Content-Encoding": "gzip"})
    assert call(upstream.executor(reply))["error_code"] == "RESULT_TOO_LARGE"


def test_an_answer_that_breaks_off_is_a_failure(call, upstream):
    reply = Reply(chunks=[b"[1,"], headers={"Content-Length": "100"})
    assert call(upstream.executor(reply))["error_code"] == "UPSTREAM_ERROR"


def test_an_upstream_that_has_stopped_is_a_failure(call):
    with Upstream() as stopped:
        executor = stopped.executor({})
    answer = call(executor)
    assert answer["error_code"] == "UPSTREAM_ERROR"
    assert "Cannot reach" in answer["message"]
