"""The stated limits of a call's arguments, and of what an HTTP or MCP upstream answers."""

import gzip
import json

import pytest

from tests.support.limits import KIB, MIB, Limit, try_both_sides
from tests.support.server import ok
from tests.support.upstream import Reply, Upstream

ANYTHING = {"type": "object", "additionalProperties": True}
TYPED = {
    "pattern": {"type": "string", "pattern": "^(a|aa)+$"},
    "costly": {"type": "array", "items": {"anyOf": [{"const": n} for n in range(200, -1, -1)]}},
    "numbers": {"type": "array", "items": {"type": "integer"}},
}


def text(size):
    yield b'"'
    for start in range(2, size, MIB):
        yield b"x" * min(MIB, size - start)
    yield b'"'


def packed(request):
    body = gzip.compress(b"".join(text(request.json["size"])), 1)
    return Reply(body, headers={"Content-Encoding": "gzip"})


def mcp(request):
    """A server without sessions. Its query string says how to list its tools."""
    method, given = request.json["method"], request.json.get("params") or {}
    result = None
    if method == "initialize":
        who = {"name": "many", "version": "1"}
        result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": who}
    elif method == "tools/call":
        result = {"content": [{"type": "text", "text": "x" * given["arguments"]["size"]}]}
    elif method == "tools/list":
        pages, tools, size = (int(request.query.get(name, [1])[0]) for name in ("pages", "tools", "size"))
        page = int(given.get("cursor") or 1)
        tool = {"description": "d" * size, "inputSchema": {"type": "object"}}
        result = {"tools": [{"name": f"t{page}_{n}", **tool} for n in range(tools)]}
        result |= {"nextCursor": str(page + 1)} if page < pages else {}
    if result is None:
        return Reply(b"", 400 if "id" in request.json else 202)
    return {"jsonrpc": "2.0", "id": request.json["id"], "result": result}


@pytest.fixture(scope="module", autouse=True)
def service(capped_server):
    with Upstream() as upstream:
        capped_server.mcp_url = upstream.route("/mcp", mcp)
        executors = {
            "get": upstream.executor([1], "GET"),
            "plain": upstream.executor(lambda got: Reply(chunks=text(got.json["size"]))),
            "packed": upstream.executor(packed),
            "failing": upstream.executor(lambda got: Reply({"message": "x" * got.json["size"]}, 404)),
            "typed": upstream.executor([1]),
            "tool": {"type": "mcp", "url": capped_server.mcp_url},
        }
        for name, executor in executors.items():
            parameters = {**ANYTHING, "properties": TYPED}
            capped_server.live_skill(
                name, executor=executor, parameters=parameters, policy={"timeout_seconds": 100}
            )
        yield


def call(skill, make=lambda n: {"size": n}):
    return lambda server, n: server.invoke(skill, make(n))


def listing(query):
    return lambda server, n: server.api("author").post(
        "/servers/preview", json={"url": f"{server.mcp_url}?{query}={n}"}
    )


LIMITS = {
    # The mock, like most servers, takes 64 KiB for the whole request line.
    "query string": Limit(
        call("get", lambda n: {"q": "x" * n}), 64 * KIB - 100, 2_000_000, "ARGUMENTS_TOO_LARGE"
    ),
    "response": Limit(call("plain"), 8 * MIB, 1 << 40, "8 MiB"),
    "response unpacked": Limit(call("packed"), 8 * MIB, 256 * MIB, "8 MiB"),
    "pattern": Limit(call("typed", lambda n: {"pattern": "a" * n + "b" * (n > 20)}), 20, 1000, "Too costly"),
    "checking": Limit(call("typed", lambda n: {"costly": [0] * n}), 5, 500_000, "Too costly"),
    "mended syntax": Limit(
        call("typed", lambda n: "{'a': '".ljust(n - 2, "x") + "'}"), 262_144, 2_000_000, "Not valid JSON"
    ),
    "MCP answer": Limit(call("tool"), 8 * MIB - KIB, 100 * MIB, "8 MiB"),
    "MCP tools": Limit(listing("tools=1000&pages"), 10, 10**9, "10000 tools"),
    "MCP pages": Limit(listing("pages"), 1000, 10**9, "1000 pages"),
    "MCP list": Limit(listing(f"size={4 * MIB - KIB}&pages"), 8, 10**9, "32 MiB"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_a_call_works_at_a_limit_and_fails_far_above(capped, name):
    try_both_sides(capped, LIMITS[name])


def logged(field, skill="plain", make=lambda n: {"arguments": {"size": n}}):
    def read(server, n):
        answer = ok(server.invoke(skill, **make(n)))
        return ok(server.api("admin").get(f"/calls/{answer['call_id']}"))[field]

    return read


def answered(field, skill, make=lambda n: {"size": n}):
    return lambda server, n: ok(server.invoke(skill, make(n)))[field]


# These cut instead of refusing: how to read what is kept of n characters, and the most that is.
CUTS = {
    "result": (answered("result", "plain"), 65_536),
    "message": (answered("message", "failing"), 200),
    "logged result": (logged("result"), 32_000),
    "logged arguments": (logged("arguments", "typed", lambda n: {"arguments": {"a": "x" * n}}), 32_000),
    "logged query": (logged("query", "typed", lambda n: {"query": "x" * n}), 4000),
}


@pytest.mark.parametrize("name", CUTS)
def test_a_text_is_whole_below_its_limit_and_cut_far_above(capped, name):
    read, most = CUTS[name]
    assert "x" * (most - 62) in json.dumps(read(capped, most - 60))
    assert most // 2 < len(str(read(capped, 100_000 if "query" in name else 2_000_000))) <= most


@pytest.mark.parametrize("count", [100, 5000])
def test_a_hundred_repairs_are_listed_and_the_rest_counted(capped, count):
    repairs = ok(capped.invoke("typed", {"numbers": ["1"] * count}))["repairs"]
    assert [repair["field"] for repair in repairs[:100]] == [f"numbers[{n}]" for n in range(100)]
    assert [str(count - 100) in repair["note"] for repair in repairs[100:]] == [True] * (count > 100)


def test_repair_gives_up_and_leaves_the_arguments_to_validation(capped):
    refused = capped.invoke("typed", {"costly": ["0"] * 400_000})
    assert (refused.status_code, len(refused.json()["errors"]) <= 100) == (422, True)
