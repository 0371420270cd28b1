"""The stated limits of a Python skill and its store, from both sides."""

import pytest

from tests.support.limits import KIB, MIB, Limit, try_both_sides
from tests.support.packages import package, upload
from tests.support.server import ok, unique

CODE = """
    import os, tempfile

    def fork(n):
        for _ in range(n):
            os.waitpid(os.fork() or os._exit(0), 0)

    def run(context, code, n):
        return eval(code, {**globals(), **locals(), "store": context.store}) or "done"
"""


def live(server, name):
    parameters = {"code": {"type": "string"}, "n": {"type": "integer"}}
    policy = {"timeout_seconds": 100, "breaker_failures": 0}
    server.approve(upload(server, package(CODE, name=name, parameters=parameters, policy=policy))["id"])
    server.grant(name)


@pytest.fixture(scope="module", autouse=True)
def skills(capped_server):
    live(capped_server, "code")
    capped_server.live_skill("leaf", executor={"type": "instructions", "instructions": "Rest."})


def run(code, skill="code"):
    return lambda server, n: server.invoke(skill, {"code": code, "n": n})


LIMITS = {
    # Python itself takes some of the memory, and of the open files.
    "memory": Limit(run("len(bytes(n))"), 450 * MIB, 1 << 40, "memory limit"),
    "open files": Limit(run("len([open('main.py') for _ in range(n)])"), 245, 100_000, "Too many open files"),
    "processes": Limit(run("fork(n)"), 16, 100_000, "BlockingIOError"),
    "file": Limit(run("tempfile.TemporaryFile().truncate(n)"), 64 * MIB, 1 << 40, "File too large"),
    "result": Limit(run("'x' * n"), 16 * MIB - KIB, 100 * MIB, "16 MiB"),
    "calls": Limit(run("len([context.invoke('leaf') for _ in range(n)])"), 200, 10**9, "TOO_MANY_CALLS"),
    "key": Limit(run("store.set('k' * n, 1)"), 256, 10 * MIB, "256 characters"),
    "value": Limit(run("store.set('k', 'x' * (n - 2))"), 64 * KIB, 10 * MIB, "64 KiB"),
    "page": Limit(run("store.page(limit=n)"), 200, 10**30, "200 entries"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_code_runs_at_a_limit_and_fails_far_above(capped, name):
    try_both_sides(capped, LIMITS[name])


@pytest.mark.parametrize(
    ("nearly_full", "size"), [("keys = 99990", 1), (f"size = {64 * MIB - 10 * 64 * KIB}", 64 * KIB - 2)]
)
def test_a_store_fills_to_its_limit_and_keeps_what_fitted(capped, nearly_full, size):
    live(capped, skill := unique())
    ok(run("store.set('first', 1)", skill)(capped, 0))
    # Filling it by calls takes minutes.
    capped.sql(f"UPDATE skills_store SET {nearly_full} WHERE keys = 1 AND size = 1")
    hoard = run("[store.set(str(key), 'x' * n) for key in range(10**9)]", skill)
    assert "100,000 keys and 64 MiB" in ok(hoard(capped, size))["message"]
    assert ok(run("store.page(limit=1)['total']", skill)(capped, 0))["result"] == 1 + 10


def test_the_log_keeps_the_start_of_what_is_printed(capped):
    def log(size):
        answer = ok(run("print('x' * n)")(capped, size))
        return ok(capped.api("admin").get(f"/calls/{answer['call_id']}"))["log"]

    assert log(32_000) == "x" * 32_000
    assert log(100 * MIB) == "x" * 31_999 + "…"


def test_skills_call_each_other_three_levels_deep(capped):
    for level in range(4):
        live(capped, f"level{level}")
    # In a list, or the inner answer would be taken for this skill's own.
    descend = run("n and [context.invoke(f'level{n % 4}', code=code, n=n - 1)]")
    assert descend(capped, 3).text.count('"success"') == 4
    assert "TOO_DEEP" in descend(capped, 1000).text
