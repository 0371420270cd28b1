"""What is left of calls when processes are killed."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.processes import eventually, still_running
from tests.support.server import Server, ok


@pytest.fixture(scope="module")
def own():
    with Server() as server:
        yield server


def let_leases_run_out(server):
    server.sql("UPDATE skills_workingcopy SET due = '2000-01-01 00:00:00' WHERE stage != 'done'")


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
