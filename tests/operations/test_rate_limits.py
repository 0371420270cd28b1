"""Calls up to a limit of rate or concurrency all run, and a flood past it loses none of them."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.support.processes import eventually
from tests.support.server import ok


def flood(server, skill, count, caller="agent"):
    with ThreadPoolExecutor(16) as pool:
        answers = pool.map(lambda _: server.invoke(skill, caller=caller, **{"async": True}), range(count))
        return Counter((answer.status_code, answer.json().get("error_code")) for answer in answers)


def wait_for_successes(server, skill, count):
    wanted = {"skill": skill, "status": "success"}
    eventually(lambda: ok(server.api("admin").get("/calls", params=wanted))["count"] == count)


def test_a_key_may_use_a_minutes_calls_at_once(capped, upstream):
    skill = capped.live_skill(executor=upstream.executor([1]))["skill"]
    key = ok(capped.api("admin").post("/keys", json={"principal": "agent", "rate_limit": 5}))["key"]
    assert flood(capped, skill, 5, key) == {(202, None): 5}
    answers = flood(capped, skill, 200, key)
    # A slow machine leaves the key time to regain some.
    regained = answers.pop((202, None), 0)
    assert list(answers) == [(429, "RATE_LIMITED")]
    wait_for_successes(capped, skill, 5 + regained)


def test_a_skill_takes_as_many_calls_as_its_concurrency_limit(capped, upstream):
    policy = {"concurrency_limit": 20, "timeout_seconds": 120}
    skill = capped.live_skill(executor=upstream.executor(upstream.held), policy=policy)["skill"]
    assert flood(capped, skill, 20) == {(202, None): 20}
    assert flood(capped, skill, 200) == {(429, "CONCURRENCY_LIMITED"): 200}
    upstream.released.set()
    wait_for_successes(capped, skill, 20)
