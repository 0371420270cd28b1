import sys
from concurrent.futures import ThreadPoolExecutor
from time import monotonic

import pytest

from skills.calls.models import Call, Payload
from skills.core.egress import AllowList
from skills.core.redaction import Redactor
from skills.executors.mcp import links, pool, results
from skills.executors.mcp.endpoints import Command
from skills.registry import secret_uses
from skills.vault import secrets
from tests.support.mcp_upstream import McpUpstream, stdio, tool
from tests.support.processes import eventually, still_running

IMAGE = {"type": "image", "data": "aGk=", "mimeType": "image/png"}
PATIENT = {"timeout_seconds": 120}
UNSURE = "It may have taken effect"


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.parametrize(
    ("blocks", "structured", "expected"),
    [
        ([text("1.10")], None, "1.10"),
        ([text('{"a": 1}')], None, {"a": 1}),
        ([text('{ "a": null }')], {"a": None}, {"a": None}),
        ([text("hello")], {"result": "hello"}, {"result": "hello"}),
        ([text("a"), text("b")], {"result": ["a", "b"]}, {"result": ["a", "b"]}),
        ([], {"a": 1}, {"a": 1}),
        ([], None, None),
        ([text("a"), text("b")], None, {"content": [text("a"), text("b")]}),
        ([text("More.")], {"a": 1}, {"content": [text("More.")], "structuredContent": {"a": 1}}),
    ],
)
def test_a_result_is_plain_where_that_loses_nothing(blocks, structured, expected):
    assert (
        results.read({"content": blocks, "structuredContent": structured, "isError": False}, Redactor())
        == expected
    )


def test_calls_share_one_handshake_and_pass_media_through(remote, era, live, call):
    live({"url": remote.url}, "echo", "answer")
    echoed = call("echo", {"word": "你好", "nothing": None})["result"]
    assert echoed["arguments"] == {"word": "你好", "nothing": None}
    assert (echoed["era"] > "2026") == (era == "modern")

    remote.requests.clear()
    rich = {"content": [text("A dot."), IMAGE], "structuredContent": {"width": 1, "alt": None}}
    assert call("answer", rich)["result"] == rich
    assert len(remote.requests) == 1


def test_an_error_inside_http_200_is_a_failure_and_is_not_retried(remote, live, call):
    live({"url": remote.url}, "answer", effect="read")
    failed = call("answer", {"content": [text("No such city.")], "isError": True})

    assert (failed["status"], failed["error_code"], failed["message"]) == (
        "failed",
        "TOOL_ERROR",
        "No such city.",
    )
    assert remote.ran == ["answer"]


def test_a_write_that_raised_is_never_sent_again(remote, live, call):
    live({"url": remote.url}, "raise")
    for code in (-32602, -32603, -32600, -32601, 7):
        assert call("raise", {"code": code})["status"] == "failed"
    assert len(remote.ran) == 5


def test_it_reconnects_after_a_restart_and_the_write_runs_once(remote, live, call):
    live({"url": remote.url}, "echo", policy={"retries": 0})
    assert call("echo")["status"] == "success"
    remote.stop()
    remote.start()
    assert call("echo")["status"] == "success"

    remote.stop()
    down = call("echo")
    assert (down["error_code"], down["recoverable"]) == ("UPSTREAM_ERROR", True)
    remote.start()
    assert call("echo")["status"] == "success"
    assert remote.ran == ["echo"] * 3


def test_it_follows_a_server_back_to_the_legacy_era(live, call):
    with McpUpstream("modern") as remote:
        live({"url": remote.url}, "echo")
        call("echo")
        remote.era = "legacy"
        assert [call("echo")["status"] for _ in range(2)][-1] == "success"


def test_two_callers_never_share_state(remote, people, live, call):
    live({"url": remote.url}, "count")
    live({"url": remote.url, "tool": "count", "per_session": True}, "apart")
    callers = (people.agent, people.agent, people.viewer, people.agent)

    assert [call("count", caller=caller)["result"]["count"] for caller in callers] == [1, 2, 1, 3]
    assert [call("apart", session=session)["result"]["count"] for session in "aab"] == [1, 2, 1]


def test_the_session_that_was_unused_for_longest_makes_room(monkeypatch, live, call):
    monkeypatch.setattr(pool, "MAX_SESSIONS", 2)
    with McpUpstream("legacy") as remote:
        live({"url": remote.url, "per_session": True}, "count")
        counts = [call("count", session=session)["result"]["count"] for session in "abacab"]
    assert counts == [1, 1, 2, 1, 3, 1]


def test_a_write_that_times_out_is_uncertain_and_the_link_lives_on(remote, live, call):
    live({"url": remote.url}, "count")
    live({"url": remote.url}, "hang", policy={"timeout_seconds": 2})
    call("count")
    failed = call("hang")

    assert (failed["error_code"], failed["recoverable"], UNSURE in failed["message"]) == (
        "TIMEOUT",
        False,
        True,
    )
    assert call("count")["result"] == {"count": 2}
    assert remote.ran.count("hang") == 1


def test_http_errors_are_classed(remote, live, call):
    live({"url": remote.url}, "echo", policy={"retries": 0, "breaker_failures": 0})
    call("echo")
    for status, recoverable, unsure in [
        (401, False, False),
        (429, True, False),
        (502, False, True),
        (307, False, False),
    ]:
        remote.status = status
        failed = call("echo")
        assert str(status) in failed["message"]
        assert (failed["recoverable"], UNSURE in failed["message"]) == (recoverable, unsure)


def test_a_huge_answer_is_refused(remote, era, live, call):
    live({"url": remote.url}, "flood", policy=PATIENT)
    live({**stdio(era), "tool": "flood"}, "child_flood", policy=PATIENT)
    assert {call(name)["error_code"] for name in ("flood", "child_flood")} == {"RESULT_TOO_LARGE"}


def test_an_argument_is_copied_to_the_header_that_the_tool_asks_for(live, call):
    with McpUpstream("modern") as remote:
        region = {"type": "string", "x-mcp-header": "Region"}
        remote.tools = [tool("echo", inputSchema={"type": "object", "properties": {"region": region}})]
        live({"url": remote.url}, "echo")
        assert call("echo", {"region": "eu"})["status"] == "success"
        assert (remote.requests[-1]["mcp-param-region"], remote.ran) == ("eu", ["echo"])


def test_the_egress_guard_holds(remote, live, call, settings):
    settings.EGRESS_ALLOW = AllowList.parse([])
    live({"url": remote.url}, "echo")
    assert call("echo")["error_code"] == "EGRESS_DENIED"
    assert remote.requests == []


def test_a_secret_goes_only_to_its_host_and_its_echo_is_redacted(remote, people, live, call):
    secret = secrets.create(people.admin, "token", "first-value", ["other.example.com"])
    live({"url": remote.url, "auth": {"type": "bearer", "secret": "token"}}, "surroundings")
    assert (call("surroundings")["error_code"], remote.requests) == ("SECRET_UNAVAILABLE", [])

    for value in ("first-value", "second-value"):
        secrets.change(people.admin, secret, value=value, hosts=["127.0.0.1"])
        assert dict(call("surroundings")["result"]["headers"])["authorization"] == "Bearer [redacted]"
        assert remote.requests[-1]["authorization"] == f"Bearer {value}"


def test_an_idle_session_is_ended(live, call, monkeypatch):
    monkeypatch.setattr(links, "IDLE_SECONDS", 0.1)
    with McpUpstream("legacy") as remote:
        live({"url": remote.url}, "count")
        call("count")
        eventually(lambda: remote.requests[-1]["verb"] == "DELETE")
        assert call("count")["result"] == {"count": 1}


def test_a_child_is_reused_by_one_caller_and_inherits_no_keys(era, people, live, call):
    secrets.create(people.admin, "token", "the-value", ["stdio.invalid"])
    env = {"COLOUR": "blue", "GIVEN": {"secret": "token"}}
    live({**stdio(era), "env": env}, "echo", "surroundings", policy=PATIENT)
    first, again, other = (
        call("echo", caller=who)["result"] for who in (people.agent, people.agent, people.viewer)
    )

    assert first["pid"] == again["pid"] != other["pid"]
    assert (first["era"] > "2026") == (era == "modern")
    seen = dict(call("surroundings")["result"]["env"])
    assert (seen["COLOUR"], seen["GIVEN"]) == ("blue", "[redacted]")
    assert not [name for name in seen if name.startswith(("SKILLYARD", "DJANGO"))]


def test_a_child_that_dies_is_replaced_and_its_write_is_not_repeated(era, live, call):
    live(stdio(era), "spawn", "exit", policy=PATIENT)
    before = call("spawn")["result"]
    failed = call("exit")

    assert UNSURE in failed["message"]
    assert Call.objects.get(pk=failed["call_id"]).attempts == 1
    assert "Out of luck." in Payload.objects.get(call=failed["call_id"]).detail
    eventually(lambda: not still_running([before["pid"], before["helper"]]))
    assert call("spawn")["result"]["pid"] != before["pid"]


def test_parallel_calls_share_a_child_and_the_oldest_child_makes_room(monkeypatch):
    monkeypatch.setattr(pool, "MAX_CHILDREN", 1)
    child = Command((sys.executable, *stdio("modern")["args"]), (("PATH", "/usr/bin"),), "/")

    def echo(number, holder="one"):
        return results.read(pool.call(child, holder, "echo", {"n": number}, monotonic() + 120), Redactor())

    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(echo, range(16)))
    assert [answer["arguments"]["n"] for answer in answers] == list(range(16))
    pids = {answer["pid"] for answer in answers}
    assert len(pids) == 1
    echo(0, "two")
    eventually(lambda: not still_running(pids))


def test_a_secret_knows_the_commands_that_ask_for_it(people, live):
    bound = secrets.create(people.admin, "bound", "the-value", ["stdio.invalid"])
    elsewhere = secrets.create(people.admin, "elsewhere", "another-value", ["api.example.com"])
    env = {"COLOUR": "blue", "A": {"secret": "bound"}, "B": {"secret": "elsewhere"}}
    live({**stdio("modern"), "env": env}, "echo")

    ((version, (obstacle,)),) = secret_uses.live_versions(bound)
    assert (version.skill.name, "elsewhere" in obstacle) == ("echo", True)
    assert secret_uses.live_versions(elsewhere) == [(version, [obstacle])]
