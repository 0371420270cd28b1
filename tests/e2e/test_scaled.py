"""PostgreSQL and Redis in place of the embedded defaults, by two variables."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.support.main_job import do_the_main_job, fetch_sign_in_page
from tests.support.mcp_upstream import ERAS, McpUpstream, tool
from tests.support.processes import eventually
from tests.support.server import Server, ok

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def scaled(postgres, redis):
    with Server(env={"SKILLYARD_DATABASE_URL": postgres.url, "SKILLYARD_REDIS_URL": redis.url}) as server:
        yield server


def test_the_main_job_runs_without_the_embedded_parts(scaled, upstream):
    do_the_main_job(scaled, upstream)

    assert fetch_sign_in_page(scaled)
    assert {path.name for path in scaled.data_dir.iterdir()} == {"keys.json", "migrate.lock"}
    assert "Traceback" not in scaled.log


@pytest.mark.parametrize(
    "statement",
    ["UPDATE skills_auditentry SET action = 'x'", "DELETE FROM skills_auditentry"],
)
def test_the_audit_log_is_append_only(scaled, postgres, statement):
    scaled.api("admin")
    with psycopg.connect(postgres.url) as database, pytest.raises(psycopg.Error, match="append-only"):
        database.execute(statement)


def test_more_calls_may_sleep_than_there_are_connections(scaled, upstream):
    slow = scaled.live_skill(executor=upstream.executor(upstream.held), policy={"timeout_seconds": 120})
    with ThreadPoolExecutor(30) as pool:
        waiting = [pool.submit(scaled.invoke, slow["skill"]) for _ in range(30)]
        try:
            eventually(lambda: len(upstream.requests) == 30)
            assert scaled.is_healthy()
        finally:
            upstream.released.set()
    assert {ok(call.result())["status"] for call in waiting} == {"success"}


def test_one_connection_for_each_process_is_enough(upstream):
    with Server(env={"SKILLYARD_DATABASE_POOL": "1"}, scaled=True) as server:
        do_the_main_job(server, upstream)
        skill = server.live_skill(executor=upstream.executor([1]), policy={"concurrency_limit": 50})["skill"]
        with ThreadPoolExecutor(16) as pool:
            assert {ok(done)["status"] for done in pool.map(server.invoke, [skill] * 64)} == {"success"}
        assert fetch_sign_in_page(server)
        assert "Traceback" not in server.log


def test_a_call_made_while_redis_is_down_runs_when_it_is_back(scaled, redis, upstream):
    skill = scaled.live_skill(executor=upstream.executor([1]))["skill"]
    redis.stop()
    try:
        assert not scaled.is_healthy()
        assert "SKILLYARD_REDIS_URL" in scaled.run("serve", "--port", 0).stderr
        call_id = ok(scaled.invoke(skill, **{"async": True}))["call_id"]
    finally:
        redis.start()

    eventually(lambda: ok(scaled.api("agent").get(f"/calls/{call_id}"))["status"] == "success")
    assert len(upstream.requests) == 1


def test_calls_are_accepted_while_redis_is_silent(scaled, redis, upstream):
    skill = scaled.live_skill(executor=upstream.executor([1]))["skill"]
    os.kill(redis.pid, signal.SIGSTOP)
    try:
        call_id = ok(scaled.invoke(skill, **{"async": True}))["call_id"]
        named = {"database": True, "worker": True, "redis": False}
        eventually(lambda: scaled.api(None).get(f"{scaled.url}/healthz").json() == named)
    finally:
        os.kill(redis.pid, signal.SIGCONT)

    eventually(lambda: ok(scaled.api("agent").get(f"/calls/{call_id}"))["status"] == "success")
    assert len(upstream.requests) == 1


def test_calls_go_on_after_postgresql_restarts(scaled, postgres, upstream):
    skill = scaled.live_skill(executor=upstream.executor([1]))["skill"]
    postgres.stop()
    try:
        (line,) = scaled.run("createkey", "mei", "--role", "viewer").stderr.splitlines()
        assert "cannot use the database" in line
    finally:
        postgres.start()

    eventually(scaled.is_healthy)
    assert ok(scaled.invoke(skill))["status"] == "success"


@pytest.mark.parametrize("era", ERAS)
def test_an_mcp_server_is_imported_called_and_synced(scaled, postgres, era):
    author = scaled.api("author")
    with McpUpstream(era) as remote:
        # PostgreSQL stores no NUL, and its JSON reorders keys, which must not look like a change.
        remote.tools[1] = tool("count", description="Count\x00 the calls.")
        added = ok(author.post("/servers", json={"url": remote.url, "prefix": era}))
        address = f"/servers/{added['server']['id']}"
        scaled.approve(*(draft["id"] for draft in added["imported"]))
        scaled.grant(f"{era}.echo")
        assert ok(scaled.invoke(f"{era}.echo", {"a": 1}))["result"]["arguments"] == {"a": 1}
        synced = ok(author.post(f"{address}/sync"))
        assert (len(synced["unchanged"]), "NUL" in synced["failed"][0]["reason"]) == (2, True)

        remote.tools[:] = [tool("echo", description="Say it again."), remote.tools[1]]
        with psycopg.connect(postgres.url) as database:
            database.execute("UPDATE skills_server SET due_at = '2000-01-01' WHERE prefix = %s", [era])
        assert eventually(lambda: ok(author.get(address))["vanished"], 120) == [f"{era}.answer"]
    versions = ok(author.get(f"/skills/{era}.echo/versions"))["results"]
    assert [version["state"] for version in versions] == ["draft", "approved"]
