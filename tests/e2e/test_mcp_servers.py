import asyncio
import os
import signal
import subprocess
import sys

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.mcp_upstream import McpUpstream, stdio, tool
from tests.support.processes import eventually, still_running
from tests.support.server import CHECKOUT, ok, unique

PATIENT = {"policy": {"timeout_seconds": 120}, "revision": 1}
NOON = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Shanghai"}


def go_live(server, draft):
    admin = server.api("admin")
    ok(admin.patch(f"/versions/{draft['id']}", json=PATIENT))
    server.approve(draft["id"])
    server.grant(draft["skill"])


@pytest.fixture(scope="module")
def convert_time(server):
    prefix = unique("time")
    done = server.run("importmcp", "--prefix", prefix, "--", "mcp-server-time", "--local-timezone", "UTC")
    assert "2 imported, 0 unchanged, 0 failed" in done.stdout, done.stderr
    (draft,) = ok(server.api("admin").get(f"/skills/{prefix}.convert_time/versions"))["results"]
    go_live(server, draft)
    return ok(server.api("agent").get(f"/skills/{draft['skill']}"))["alias"]


def test_mcp_server_time_is_called_over_rest(server, convert_time):
    assert ok(server.invoke(convert_time, NOON))["result"]["time_difference"] == "+8.0h"
    failed = ok(server.invoke(convert_time, {**NOON, "target_timezone": "Mars/Olympus"}))
    assert (failed["status"], "Mars/Olympus" in failed["message"]) == ("failed", True)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_mcp_server_time_is_called_by_the_official_client(server, convert_time, mode):
    headers = {"Authorization": server.api("agent").headers["Authorization"]}

    async def use():
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=120) as http,
            Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode) as client,
        ):
            assert (client.protocol_version > "2026") == (mode == "auto")
            return await client.list_tools(), await client.call_tool(convert_time, NOON)

    listed, answer = asyncio.run(use())
    assert next(tool for tool in listed.tools if tool.name == convert_time).annotations.read_only_hint
    assert (answer.is_error, "+8.0h" in answer.content[0].text) == (False, True)


def test_the_scheduler_syncs_a_server_that_is_due(server):
    author, prefix = server.api("author"), unique()
    with McpUpstream("legacy") as remote:
        added = ok(author.post("/servers", json={"url": remote.url, "prefix": prefix}))["server"]
        remote.tools[2] = tool("other")
        server.sql(f"UPDATE skills_server SET due_at = '2000-01-01' WHERE id = {added['id']}")
        vanished = eventually(lambda: ok(author.get(f"/servers/{added['id']}"))["vanished"], 120)
    assert vanished == [f"{prefix}.answer"]
    assert ok(author.get(f"/skills/{prefix}.other"))["live_version"] is None
    assert author.post(f"/servers/{added['id']}/sync").status_code == 409


def test_a_child_and_its_own_children_end_with_a_killed_worker(fresh_server):
    fields = {
        "name": "spawn",
        "description": "Start a helper.",
        "executor": {"type": "mcp", **stdio("modern")},
    }
    go_live(fresh_server, ok(fresh_server.api("admin").post("/skills", json=fields)))
    started = ok(fresh_server.invoke("spawn"))["result"]

    os.kill(fresh_server.children()["worker"], signal.SIGKILL)
    eventually(lambda: not still_running([started["pid"], started["helper"]]))


def test_workers_start_without_the_sdk():
    code = "import django, sys; django.setup(); import console.jobs.tasks; sys.exit('mcp' in sys.modules)"
    env = {**os.environ, "DJANGO_SETTINGS_MODULE": "tests.settings"}
    subprocess.run([sys.executable, "-c", code], cwd=CHECKOUT, env=env, check=True)
