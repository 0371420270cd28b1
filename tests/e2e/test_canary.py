"""Rollouts that nobody touches, with real workers."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from playwright.sync_api import expect

from tests.support.console import follow, press, sign_in
from tests.support.processes import eventually
from tests.support.server import Server, ok
from tests.support.upstream import Reply


def start(server, upstream, reply, **terms):
    name = server.live_skill(executor=upstream.executor([1]))["skill"]
    draft = ok(
        server.api("author").post(f"/skills/{name}/versions", json={"executor": upstream.executor(reply)})
    )
    server.approve(draft["id"])
    ok(server.api("operator").post(f"/skills/{name}/rollout", json={"version": "2", **terms}))
    return name


def rollout_of(server, name):
    return ok(server.api("operator").get(f"/skills/{name}/rollout"))


def call_until_it_ends(server, name):
    numbers = count()

    def more():
        with ThreadPoolExecutor(4) as pool:
            list(
                pool.map(
                    lambda number: server.invoke(name, session=f"s{number}"),
                    [next(numbers) for _ in range(20)],
                )
            )
        return (rollout := rollout_of(server, name))["ended_at"] and rollout

    return eventually(more, 180)


@pytest.mark.parametrize("percent", [20, 50])
def test_a_broken_version_is_rolled_back(server, upstream, percent):
    name = start(server, upstream, Reply({}, 500), percent=percent)
    rollout = call_until_it_ends(server, name)
    assert (rollout["state"], rollout["reason"][:9]) == ("rolled_back", "v2 failed")
    assert {ok(server.invoke(name, session=f"s{number}"))["version"] for number in range(10)} == {"1"}


def test_a_good_version_is_promoted_and_the_old_one_stays_one_click_away(server, upstream, page):
    name = start(server, upstream, [2], step_seconds=0, margin=15)
    rollout = call_until_it_ends(server, name)
    assert (rollout["state"], ok(server.invoke(name))["result"]) == ("promoted", [2])

    sign_in(page, server, "operator").goto(f"{server.url}/rollouts/{rollout['id']}")
    expect(page.locator("#verdict")).to_contain_text("Promoted: v2 failed 0 of")
    expect(page.get_by_role("row").filter(has_text="(judge)")).to_have_count(2)
    expect(page.locator(".chart .errorbar").first).to_be_attached()
    press(page, "Go back to v1")
    press(page, "Roll back now")
    follow(page, "The candidate's failing calls")
    assert ok(server.invoke(name))["result"] == [1]


def test_evidence_survives_a_restart_and_a_full_queue_does_not_delay_the_rollback(upstream):
    with Server(env={"SKILLYARD_WORKER_THREADS": "1"}) as server:
        name = start(server, upstream, Reply({}, 404), percent=50, auto=False)
        for number in range(40):
            server.invoke(name, session=f"s{number}")
        server.restart()
        slow = server.live_skill(executor=upstream.executor(upstream.held), policy={"timeout_seconds": 120})
        waiting = [ok(server.invoke(slow["skill"], **{"async": True}))["call_id"] for _ in range(10)]

        ok(server.api("operator").patch(f"/skills/{name}/rollout", json={"auto": True}))
        eventually(lambda: rollout_of(server, name)["state"] == "rolled_back")
        assert {ok(server.api("agent").get(f"/calls/{pk}"))["status"] for pk in waiting} == {"pending"}
        upstream.released.set()
