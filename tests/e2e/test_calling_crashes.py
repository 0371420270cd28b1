"""What is left of calls when processes are killed."""

import os
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx2
import pytest

from tests.support.processes import eventually, still_running
from tests.support.server import Server, ok


@pytest.fixture(scope="module")
def own():
    with Server() as server:
        yield server


def let_leases_run_out(server):
    with closing(sqlite3.connect(server.data_dir / "skillyard.sqlite3", timeout=60)) as database, database:
        database.execute("UPDATE skills_workingcopy SET due = '2000-01-01 00:00:00' WHERE stage != 'done'")


def test_after_a_worker_dies_a_read_is_repeated_and_a_write_is_not(own, upstream):
    skills = [
        own.live_skill(
            effect=effect,
            executor=upstream.executor(upstream.held, path=f"/{effect}"),
            policy={"timeout_seconds": 120},
        )["skill"]
        for effect in ("read", "write")
    ]
    with ThreadPoolExecutor() as pool:
        waiting = pool.map(own.invoke, skills)
        eventually(lambda: len(upstream.requests) == 2)
        worker = own.children()["worker"]
        os.kill(worker, signal.SIGKILL)
        eventually(lambda: not still_running([worker]))
        upstream.released.set()
        let_leases_run_out(own)
        read, write = map(ok, waiting)

    assert read["status"] == "success"
    assert (write["status"], write["error_code"], write["recoverable"]) == (
        "failed",
        "OUTCOME_UNKNOWN",
        False,
    )
    assert sorted(request.path for request in upstream.requests) == ["/read", "/read", "/write"]


def test_every_answered_call_survives_sigkill_under_load(own, upstream):
    skill = own.live_skill(executor=upstream.executor([1]))["skill"]
    answered = []

    def keep_calling():
        with suppress(httpx2.TransportError):
            for _ in range(500):
                answered.append(ok(own.invoke(skill))["call_id"])

    processes = [own.process.pid, *own.children().values()]
    with ThreadPoolExecutor(8) as pool:
        callers = [pool.submit(keep_calling) for _ in range(8)]
        eventually(lambda: len(answered) >= 80)
        for pid in processes:
            os.kill(pid, signal.SIGKILL)
    for caller in callers:
        caller.result()
    own.process.wait()
    own.start()

    calls = ok(own.api("admin").get("/calls", params={"skill": skill, "status": "success", "limit": 1000}))
    assert {call["call_id"] for call in calls["results"]} >= set(answered)
