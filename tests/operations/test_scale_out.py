"""Two of each part, every one in its own data folder, sharing only PostgreSQL, Redis and the keys."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from cryptography.fernet import Fernet

from tests.support.processes import eventually
from tests.support.server import Server, ok, unique
from tests.support.upstream import Reply

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def webs(postgres, redis):
    env = {
        "SKILLYARD_DATABASE_URL": postgres.url,
        "SKILLYARD_REDIS_URL": redis.url,
        "SKILLYARD_SECRET_KEY": "shared by the hosts of this test",
        "SKILLYARD_ENCRYPTION_KEYS": Fernet.generate_key().decode(),
    }
    with ExitStack() as stack:
        hosts = [
            stack.enter_context(Server(env=env, options=["--only", role]))
            for role in ("web", "web", "worker", "worker", "scheduler", "scheduler")
        ]
        assert [list(host.children()) for host in hosts[::2]] == [["web"], ["worker"], ["scheduler"]]
        for role in ("admin", "author", "reviewer", "agent"):
            hosts[1].adopt_key(role, hosts[0])
        yield hosts[:2]


def on_both(webs, act):
    with ThreadPoolExecutor(2) as pool:
        return sorted(answer.status_code for answer in pool.map(act, webs))


def test_the_status_shows_every_part(webs):
    found = {check["name"]: check["finding"] for check in ok(webs[0].api("admin").get("/status"))["results"]}
    assert [found[role].count("@") for role in ("web", "worker", "scheduler")] == [2, 2, 2]


def test_limits_are_shared_and_a_revoked_key_stops_everywhere(webs, upstream):
    first, second = webs
    quick = first.live_skill(executor=upstream.executor([1]))["skill"]
    key = ok(first.api("admin").post("/keys", json={"principal": "agent", "rate_limit": 3}))
    assert [webs[n % 2].invoke(quick, caller=key["key"]).status_code for n in range(4)] == [
        200,
        200,
        200,
        429,
    ]
    ok(first.api("admin").delete(f"/keys/{key['id']}"))
    assert second.invoke(quick, caller=key["key"]).status_code == 401

    policy = {"concurrency_limit": 1, "timeout_seconds": 60}
    single = first.live_skill(executor=upstream.executor(upstream.held), policy=policy)["skill"]
    assert on_both(webs, lambda web: web.invoke(single, **{"async": True})) == [202, 429]
    upstream.released.set()


def test_bursts_on_both_hosts_run_each_key_once_and_fill_the_slots_exactly(webs, upstream):
    def burst(send, count):
        with ThreadPoolExecutor(32) as pool:
            return list(pool.map(send, range(count)))

    once = webs[0].live_skill(executor=upstream.executor([1]))["skill"]
    answers = burst(
        lambda n: webs[n % 2].invoke(once, headers={"Idempotency-Key": f"k{n // 40}.{n % 5}"}), 200
    )
    assert len({ok(answer)["call_id"] for answer in answers}) == len(upstream.requests) == 25

    policy = {"concurrency_limit": 7, "timeout_seconds": 60}
    narrow = webs[0].live_skill(executor=upstream.executor(upstream.held), policy=policy)["skill"]
    answers = burst(lambda n: webs[n % 2].invoke(narrow, **{"async": True}), 40)
    upstream.released.set()
    assert Counter(answer.status_code for answer in answers) == {202: 7, 429: 33}


def test_a_breaker_opens_for_all(webs, upstream):
    skill = webs[0].live_skill(executor=upstream.executor(Reply({}, 500)), policy={"breaker_failures": 4})[
        "skill"
    ]
    assert [webs[n % 2].invoke(skill).status_code for n in range(6)] == [200] * 4 + [503] * 2


def test_races_have_one_winner_and_both_then_agree_on_the_split_and_the_verdict(webs, upstream):
    first, second = webs
    skill = first.live_skill(executor=upstream.executor([1]), policy={"breaker_failures": 0})["skill"]
    draft = ok(
        first.api("author").post(
            f"/skills/{skill}/versions", json={"executor": upstream.executor(Reply({}, 500))}
        )
    )
    ok(first.api("author").post("/versions/submit", json={"ids": [draft["id"]], "comment": "Alike."}))
    assert on_both(
        webs, lambda web: web.api("admin").post("/versions/approve", json={"ids": [draft["id"]]})
    ) == [200, 409]
    path, terms = f"/skills/{skill}/rollout", {"version": "2", "percent": 50, "auto": False}
    assert on_both(webs, lambda web: web.api("admin").post(path, json=terms)) == [201, 409]

    served = [[ok(web.invoke(skill, session=f"s{n}"))["version"] for n in range(50)] for web in webs]
    assert (served[0], set(served[0])) == (served[1], {"1", "2"})
    ok(second.api("admin").patch(path, json={"auto": True}))
    eventually(lambda: ok(first.api("admin").get(path))["state"] == "rolled_back")
    assert ok(second.api("admin").get("/audit?action=rollout.roll_back"))["count"] == 1


def test_a_new_skill_is_routable_on_the_other_host_at_once(webs):
    ok(webs[1].api("agent").post("/route", json={"query": "anything"}))
    skill = webs[0].live_skill(unique(), description="Tide tables of a harbour.")["skill"]
    assert (
        ok(webs[1].api("agent").post("/route", json={"query": "tide tables"}))["results"][0]["skill"] == skill
    )
