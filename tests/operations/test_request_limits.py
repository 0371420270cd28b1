"""The stated limits of a request's fields, from both sides."""

from datetime import date, timedelta

import pytest

from tests.support.limits import KIB, MIB, Limit, nested, try_both_sides
from tests.support.server import ok, unique
from tests.support.upstream import Upstream


@pytest.fixture(scope="module", autouse=True)
def echo(capped_server):
    with Upstream() as upstream:
        anything = {"type": "object", "additionalProperties": True}
        capped_server.live_skill("echo", parameters=anything, executor=upstream.executor([1]))
        yield


def invoke(server, **fields):
    return server.invoke("echo", **fields)


def padded(path, text):
    def send(server, size):
        accepted = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        return server.api("agent").post(server.url + path, content=text.ljust(size), headers=accepted)

    return send


def deep(path, start, levels):
    """`start` opens that many levels."""
    return lambda server, n: padded(path, start + nested(n - levels) + "}" * levels)(server, 0)


def register(server, **fields):
    return server.api("author").post("/skills", json={"name": unique(), "description": "d", **fields})


def submit(server, times=1, comment="Alike."):
    batch = {"ids": [server.draft] * times, "comment": comment}
    return server.api("author").post("/versions/submit", json=batch)


def workflow(server, count, parallel=False):
    steps = [{"id": f"s{n}", "skill": "echo"} for n in range(count)]
    return register(
        server, executor={"type": "workflow", "steps": [{"parallel": steps}] if parallel else steps}
    )


def period(server, days):
    last = date(2025, 12, 31)
    return server.api("admin").get("/analytics", params={"from": last - timedelta(days), "to": last})


def post(path, make):
    return lambda server, n: server.api("admin").post(path, json=make(n))


INVOKE, PREPARE = "/api/v1/skills/echo/invoke", "/api/v1/skills/echo/prepare"
MCP_CALL = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":'
LIMITS = {
    "body": Limit(padded(PREPARE, "{}"), 2 * MIB, 50 * MIB, "2 MiB"),
    "body of a call": Limit(padded(INVOKE, "{}"), 2 * MIB, 50 * MIB, "2 MiB"),
    "body over MCP": Limit(padded("/mcp", MCP_CALL + "{}}}"), 2 * MIB, 50 * MIB, "2 MiB"),
    "nesting": Limit(deep(PREPARE, '{"arguments":', 1), 64, 100_000, "64 levels"),
    "nesting of a call": Limit(deep(INVOKE, '{"arguments":', 1), 64, 100_000, "64 levels"),
    "nesting over MCP": Limit(deep("/mcp", MCP_CALL, 2), 64, 100_000, "error"),
    "nesting in a string": Limit(lambda s, n: invoke(s, arguments=nested(n)), 63, 100_000, "64 levels"),
    "session": Limit(lambda s, n: invoke(s, session="s" * n), 256, MIB, "256"),
    "route_id": Limit(lambda s, n: invoke(s, route_id="r" * n), 64, MIB, "64"),
    "Idempotency-Key": Limit(
        lambda s, n: invoke(s, headers={"Idempotency-Key": "k" * n}), 255, 30_000, "255"
    ),
    "query": Limit(lambda s, n: invoke(s, query="q" * n), 100_000, 2_000_000, "100000"),
    "query to route": Limit(post("/route", lambda n: {"query": "q" * n}), 100_000, 2_000_000, "100000"),
    "name": Limit(lambda s, n: register(s, name="名" * n), 128, 300_000, "128"),
    "text": Limit(lambda s, n: register(s, description="d " * (n // 2)), 16_000, 500_000, "16000"),
    "definition": Limit(
        lambda s, n: register(s, parameters={"type": "object", "title": "t" * n}),
        511 * KIB,
        2000 * KIB,
        "512 KiB",
    ),
    "timeout": Limit(lambda s, n: register(s, policy={"timeout_seconds": n}), 600, 10**400, "600"),
    "steps": Limit(workflow, 32, 10_000, "32"),
    "parallel steps": Limit(lambda s, n: workflow(s, n, parallel=True), 8, 10_000, "8"),
    "ids": Limit(submit, 10_000, 400_000, "10000"),
    "days": Limit(lambda s, n: s.api("admin").get("/analytics", params={"days": n}), 366, 10**30, "366"),
    "comment": Limit(lambda s, n: submit(s, comment="c" * n), 4000, MIB, "4000"),
    "reason": Limit(post("/skills/echo/enable", lambda n: {"reason": "r" * n}), 4000, MIB, "4000"),
    "bulk": Limit(
        post("/bulk/skills", lambda n: {"change": "enable", "skills": ["echo"] * n}), 1000, 200_000, "1000"
    ),
    "taught requests": Limit(
        post("/skills/echo/examples", lambda n: {"texts": [f"Say {i}" for i in range(n)]}),
        100,
        100_000,
        "100",
    ),
    "period": Limit(period, 3 * 365, 9000, "three years"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_a_field_is_taken_at_its_limit_and_refused_far_above(capped, name):
    capped.draft = ok(register(capped))["id"]
    try_both_sides(capped, LIMITS[name])


def test_a_skill_takes_a_hundred_cases(capped):
    path = f"/skills/{ok(register(capped))['skill']}/cases"
    answers = [capped.api("author").post(path, json={"request": f"Case {n}"}) for n in range(150)]
    assert [answer.status_code for answer in answers] == [201] * 100 + [409] * 50
    assert "100 cases" in answers[-1].text
    assert ok(capped.api("author").get(path))["count"] == 100


def test_a_page_holds_a_thousand_rows_however_many_are_asked_for(capped):
    admin, session = capped.api("admin"), unique()
    call = {"at": "2025-01-01", "skill": "echo", "status": "ok", "session": session}
    ok(admin.post("/calls/import", json=[{"id": f"{session}{n}", **call} for n in range(1001)]))
    for asked, given in {999: 999, 1000: 1000, 10**9: 1000}.items():
        page = ok(admin.get("/calls", params={"session": session, "limit": asked}))
        assert (page["count"], len(page["results"])) == (1001, given)
