"""Retries, the breaker, limits and fallbacks, counted at the upstream."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from itertools import chain, repeat

import pytest

from tests.support.processes import eventually
from tests.support.server import ok, unique
from tests.support.upstream import Reply

DOWN, FINE = Reply({"message": "Try later."}, 503), {"fine": True}


def in_turn(*replies):
    """Each reply once, and the last for ever."""
    turns = chain(replies, repeat(replies[-1]))
    return lambda request: next(turns)


@pytest.fixture
def skill(server, upstream):
    def make(reply, effect="read", **policy):
        return server.live_skill(executor=upstream.executor(reply), effect=effect, policy=policy)["skill"]

    return make


@pytest.fixture
def closed_port():
    """Bound by this test and not listening, so that connections to it are refused."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield {"type": "http", "url": f"http://127.0.0.1:{bound.getsockname()[1]}/"}


def test_a_read_is_retried_until_it_works(server, upstream, skill):
    answer = ok(server.invoke(skill(in_turn(DOWN, DOWN, FINE))))
    assert (answer["result"], answer["attempts"], answer["recovery"]) == (FINE, 3, "retry")
    assert "Attempt 2 failed" in ok(server.api("admin").get(f"/calls/{answer['call_id']}"))["log"]


@pytest.mark.parametrize(
    ("effect", "policy", "status", "requests", "error_class", "recoverable"),
    [
        ("read", {}, 503, 3, "environment", True),
        ("read", {"retries": 0}, 503, 1, "environment", True),
        ("write", {}, 503, 1, "environment", True),
        ("write", {}, 504, 1, "environment", False),
        ("write", {"idempotent": True}, 504, 3, "environment", True),
        ("read", {}, 422, 1, "parameter", True),
        ("read", {}, 404, 1, "business", False),
        ("read", {}, 401, 1, "environment", False),
    ],
)
def test_only_what_is_safe_and_may_pass_is_retried(
    server, upstream, skill, effect, policy, status, requests, error_class, recoverable
):
    answer = ok(server.invoke(skill(Reply({}, status), effect, **policy)))
    assert (answer["status"], answer["error_class"], answer["recoverable"]) == (
        "failed",
        error_class,
        recoverable,
    )
    assert len(upstream.requests) == answer["attempts"] == requests


def test_a_write_that_was_never_sent_is_retried(server, closed_port):
    assert ok(server.invoke(server.live_skill(executor=closed_port)["skill"]))["attempts"] == 3


def test_a_write_that_timed_out_is_neither_repeated_nor_replaced(server, upstream, skill):
    answer = ok(server.invoke(skill(upstream.held, "write", timeout_seconds=1, fallback=skill(FINE))))
    assert (answer["error_code"], answer["recoverable"]) == ("TIMEOUT", False)
    assert "may have taken effect" in answer["message"]
    assert len(upstream.requests) == 1


@pytest.mark.parametrize("as_date", [False, True])
def test_a_retry_is_never_earlier_than_retry_after(server, skill, as_date):
    earliest = []

    def reply(request):
        if earliest:
            return {"early": time.time() < earliest[0]}
        earliest.append(int(time.time()) + 2 if as_date else time.time() + 1)
        return Reply({}, 429, {"Retry-After": formatdate(earliest[0], usegmt=True) if as_date else "1"})

    assert ok(server.invoke(skill(reply)))["result"] == {"early": False}


def test_a_wait_past_the_deadline_is_left_to_the_caller(server, upstream, skill):
    answer = ok(server.invoke(skill(Reply({}, 429, {"Retry-After": "120"}))))
    assert (answer["retry_after"], len(upstream.requests)) == (120, 1)


def test_five_environment_errors_in_a_row_open_the_breaker_of_that_version(server, upstream, skill):
    name = skill(in_turn(*[DOWN] * 4, FINE, *[Reply({}, 404)] * 6, DOWN), retries=0)
    assert {server.invoke(name).status_code for _ in range(16)} == {200}

    refused = server.invoke(name)
    assert (refused.status_code, refused.json()["error_code"]) == (503, "CIRCUIT_OPEN")
    assert 0 < int(refused.headers["Retry-After"]) <= 30
    assert len(upstream.requests) == 16

    mended = ok(
        server.api("author").post(f"/skills/{name}/versions", json={"executor": upstream.executor(FINE)})
    )
    server.approve(mended["id"])
    ok(server.api("operator").post(f"/skills/{name}/publish", json={"version": "2"}))
    assert ok(server.invoke(name))["result"] == FINE


def test_an_open_breaker_lets_one_probe_through_at_a_time(server, upstream, skill):
    replies = iter([DOWN, DOWN])
    policy = {"retries": 0, "breaker_failures": 1, "breaker_seconds": 0.3, "timeout_seconds": 60}
    name = skill(lambda request: next(replies, None) or upstream.held(request), **policy)
    eventually(lambda: server.invoke(name) and len(upstream.requests) == 2)

    with ThreadPoolExecutor(1) as pool:
        probe = pool.submit(eventually, lambda: server.invoke(name).status_code == 200)
        eventually(lambda: len(upstream.requests) == 3)
        assert {server.invoke(name).status_code for _ in range(5)} == {503}
        upstream.released.set()
        probe.result()
    assert {server.invoke(name).status_code for _ in range(3)} == {200}


def test_calls_over_the_concurrency_limit_get_429_and_slots_come_back(server, upstream, skill):
    name = skill(upstream.held, concurrency_limit=2, timeout_seconds=60)
    with ThreadPoolExecutor(8) as pool:
        calls = [pool.submit(server.invoke, name) for _ in range(8)]
        eventually(lambda: sum(call.done() for call in calls) == 6 and len(upstream.requests) == 2)
        upstream.released.set()
    assert sorted(call.result().status_code for call in calls) == [200] * 2 + [429] * 6
    assert ok(server.invoke(name))["status"] == "success"


def test_a_rate_limit_belongs_to_one_key_and_can_be_lifted(server, upstream, skill):
    name, admin = skill(FINE), server.api("admin")
    key = ok(admin.post("/keys", json={"principal": "agent", "rate_limit": 2}))
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: server.invoke(name, caller=key["key"]), range(6)))

    refused = [answer for answer in answers if answer.status_code == 429]
    assert (len(refused), len(upstream.requests)) == (4, 2)
    assert all(
        a.json()["error_code"] == "RATE_LIMITED" and 0 < int(a.headers["Retry-After"]) <= 30 for a in refused
    )
    assert server.invoke(name).status_code == 200
    ok(admin.patch(f"/keys/{key['id']}", json={"rate_limit": None}))
    assert server.invoke(name, caller=key["key"]).status_code == 200


def test_one_key_sent_at_once_replays_even_at_the_concurrency_limit(server, upstream, skill):
    name, headers = skill(FINE, "write", concurrency_limit=1), {"Idempotency-Key": unique()}
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: ok(server.invoke(name, headers=headers)), range(8)))
    assert answers == [answers[0]] * 8
    assert len(upstream.requests) == 1


def test_a_fallback_answers_but_does_not_hide_the_failure(server, upstream, skill):
    spare = skill(FINE)
    name = skill(DOWN, fallback=spare, retries=1, breaker_failures=1)
    answers = [ok(server.invoke(name)) for _ in range(2)]

    for answer in answers:
        assert (answer["status"], answer["result"], answer["recovery"]) == ("success", FINE, "fallback")
        assert answer["fallback"]["skill"] == spare
    assert [answer["fallback"]["because"] for answer in answers] == ["UPSTREAM_ERROR", "CIRCUIT_OPEN"]
    admin = server.api("admin")
    assert ok(admin.get("/calls", params={"skill": name, "status": "success"}))["count"] == 2
    assert ok(admin.get(f"/skills/{name}/figures"))["total"]["success_rate"] == 0


def test_a_fallback_follows_a_timeout_and_a_write_that_was_never_sent(server, upstream, skill, closed_port):
    policy = {"fallback": skill(FINE), "retries": 0}
    unreachable = server.live_skill(executor=closed_port, policy=policy)["skill"]
    for name in (skill(upstream.held, timeout_seconds=0.3, **policy), unreachable):
        assert ok(server.invoke(name))["result"] == FINE


def test_a_fallback_needs_the_callers_own_grant(server, upstream, skill):
    name, other = skill(DOWN, fallback=skill(FINE), retries=0), unique("agent")
    key = server.key(other, "agent")
    server.grant(name, other)
    answer = ok(server.invoke(name, caller=key))
    assert (answer["error_code"], answer["fallback"]["status"]) == ("UPSTREAM_ERROR", "failed")
    assert len(upstream.requests) == 1


def test_two_skills_that_fall_back_on_each_other_end(server, upstream, skill):
    first = unique()
    policy = {"retries": 0, "fallback": skill(DOWN, retries=0, fallback=first)}
    server.live_skill(first, executor=upstream.executor(DOWN), effect="read", policy=policy)
    assert ok(server.invoke(first))["status"] == "failed"
    assert len(upstream.requests) == 2


def test_the_second_failure_in_a_row_tells_the_model_to_ask_the_user(server, skill):
    name = skill(in_turn(Reply({}, 404), Reply({}, 404), FINE, Reply({}, 404)))
    calls = [("a", {"wrong": 1}), ("b", {}), ("a", {}), ("a", {}), ("a", {})]
    answers = [server.invoke(name, arguments, session=session).json() for session, arguments in calls]
    assert [answer.get("ask_user", False) for answer in answers] == [False, False, True, False, False]
    assert "ask the user" in answers[2]["hint"]


def flow(server, *skills, **fields):
    steps = [{"id": f"step{n}", "skill": name} for n, name in enumerate(skills)]
    return server.live_skill(executor={"type": "workflow", "steps": steps}, **fields)["skill"]


def test_a_call_that_wrote_below_is_not_recoverable(server, skill):
    reads_but_falls_back_on_a_write = skill(DOWN, retries=0, fallback=skill(FINE, "write"))
    answer = ok(server.invoke(flow(server, reads_but_falls_back_on_a_write, skill(DOWN, retries=0))))
    assert (answer["status"], answer["recoverable"]) == ("failed", False)


def test_completed_json_never_reaches_a_write_through_a_fallback(server, upstream):
    parameters = {"properties": {"amount": {"type": "integer"}}}
    write = server.live_skill(executor=upstream.executor(FINE), parameters=parameters)["skill"]
    policy = {"retries": 0, "fallback": write}
    read = server.live_skill(
        executor=upstream.executor(DOWN), parameters=parameters, effect="read", policy=policy
    )
    assert ok(server.invoke(read["skill"], '{"amount": 12'))["status"] == "failed"
    assert len(upstream.requests) == 1


def test_a_busy_step_does_not_open_its_workflows_breaker(server, upstream, skill):
    step = skill(upstream.held, concurrency_limit=1, timeout_seconds=60)
    name = flow(server, step, policy={"breaker_failures": 1})
    server.invoke(step, **{"async": True})
    assert [ok(server.invoke(name))["error_code"] for _ in range(2)] == ["CONCURRENCY_LIMITED"] * 2
