import base64
import json
import re

import pytest
from mcp import MCPError

from tests.support.mcp_client import ERAS, with_client
from tests.support.server import ok, unique
from tests.support.upstream import Reply

ORDER = {"required": ["id"], "properties": {"id": {"type": "integer"}}}


def names(server, caller, **how):
    return [
        tool.name for tool in with_client(server, caller, lambda client: client.list_tools(), **how).tools
    ]


def agent_for(server, *versions):
    ok(server.api("admin").post("/principals", json={"name": (name := unique("agent")), "roles": ["agent"]}))
    for version in versions:
        server.grant(version["skill"], name)
    return ok(server.api("admin").post("/keys", json={"principal": name}))["key"]


def rpc(server, key, method, params=None, path="/mcp", **headers):
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
    return server.api(key).post(server.url + path, json=body, headers=headers)


@pytest.mark.parametrize("era", ERAS)
def test_a_caller_lists_and_calls_its_own_skills_with_the_records_of_rest(server, upstream, era):
    track = server.live_skill(effect="read", parameters=ORDER, executor=upstream.executor({"where": "Oslo"}))
    broken = server.live_skill(executor=upstream.executor(Reply({}, 500)))
    rows = server.live_skill(result_schema={"type": "array"}, executor=upstream.executor([1, 2]))
    external, hidden = server.live_skill(), server.live_skill(executor=upstream.executor({}))
    key, session = agent_for(server, track, broken, rows, external), unique("会话")

    async def use(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert set(tools) == {track["skill"], broken["skill"], rows["skill"]}
        assert tools[track["skill"]].annotations.read_only_hint
        done = await client.call_tool(track["skill"], {"id": "7"}, meta={"skillyard/query": "Where is it?"})
        assert done.structured_content == json.loads(done.content[0].text) == {"where": "Oslo"}
        assert (await client.call_tool(rows["skill"])).content[0].text == "[1,2]"
        invalid, failed = await client.call_tool(track["skill"], {}), await client.call_tool(broken["skill"])
        assert (invalid.is_error, json.loads(invalid.content[0].text)["errors"][0]["field"]) == (True, "id")
        assert (failed.is_error, "UPSTREAM_ERROR" in failed.content[0].text) == (True, True)
        for other in (hidden, external):
            with pytest.raises(MCPError, match="Unknown tool"):
                await client.call_tool(other["skill"])
        return client.protocol_version, done.meta["skillyard/call"]["call_id"]

    revision, call_id = with_client(
        server, key, use, era=era, headers={"X-Skillyard-Session": session.encode()}
    )
    assert revision == {"legacy": "2025-11-25", "auto": "2026-07-28"}[era]
    call = ok(server.api(key).get(f"/calls/{call_id}"))
    assert (call["source"], call["session"], call["query"]) == ("mcp", session, "Where is it?")
    assert (call["arguments"], len(call["repairs"])) == ({"id": 7}, 1)
    assert names(server, agent_for(server), era=era) == []


def test_keys_origins_and_the_kill_switch_hold_on_the_next_request(server, upstream):
    skill = server.live_skill(executor=upstream.executor({"a": 1}))
    key, call = agent_for(server, skill), {"name": skill["skill"]}
    assert rpc(server, None, "tools/list").status_code == 401
    assert rpc(server, key, "tools/list", Origin="https://elsewhere.example").status_code == 403
    assert rpc(server, key, "tools/list", path="/mcp?mode=x").status_code == 400
    assert rpc(server, key, "tools/list", {"cursor": "x"}).json()["error"]["code"] == -32602
    once = {**call, "_meta": {"skillyard/idempotency_key": "k"}}
    assert ok(rpc(server, key, "tools/call", once)) == ok(rpc(server, key, "tools/call", once))
    assert len(upstream.requests) == 1
    assert ok(rpc(server, key, "tools/call", {**call, "_meta": {"skillyard/query": 5}}))["result"]["isError"]
    ok(server.api("operator").post(f"/skills/{skill['skill']}/disable"))
    assert rpc(server, key, "tools/call", call).json()["error"]["code"] == -32602
    assert ok(rpc(server, key, "tools/list"))["result"]["tools"] == []


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_media_stay_whole_and_reach_old_clients_in_a_form_they_know(server, upstream, revision):
    data = base64.b64encode(bytes(range(256)) * 1000).decode()
    blocks = [
        {"type": "image", "mimeType": "image/png", "data": data},
        {"type": "audio", "mimeType": "audio/wav", "data": "AAAA"},
        {"type": "resource_link", "uri": "file:///a", "name": "a"},
    ]
    skill = server.live_skill(executor=upstream.executor({"content": blocks}))
    answer = rpc(
        server, "agent", "tools/call", {"name": skill["skill"]}, **{"MCP-Protocol-Version": revision}
    )
    got = ok(answer)["result"]["content"]
    assert got[0] == blocks[0]
    assert [block["type"] for block in got].count("text") == {"2024-11-05": 2, "2025-03-26": 1}.get(
        revision, 0
    )


def test_a_model_pages_a_cut_result_by_tool_or_by_resource(server, upstream):
    skill = server.live_skill(executor=upstream.executor(list(range(300))), policy={"max_result_bytes": 256})
    key = agent_for(server, skill)

    async def use(client):
        first = await client.call_tool(skill["skill"])
        rows, hint = json.loads(first.content[0].text), json.loads(first.content[1].text)["hint"]
        place = json.loads(re.search(r"\{.*\}", hint)[0])
        resource = await client.read_resource(hint.split()[-1])
        assert json.loads(resource.contents[0].text)["result"][0] == len(rows)
        while place["offset"]:
            page = (await client.call_tool("skillyard_read_result", place)).structured_content
            rows, place["offset"] = rows + page["result"], page["next_offset"]
        return rows, place

    rows, place = with_client(server, key, use)
    assert rows == list(range(300))
    assert names(server, key) == [skill["skill"], "skillyard_read_result"]
    for stolen in (place | {"offset": 1}, {"call_id": place["call_id"]}):
        answer = rpc(server, "admin", "tools/call", {"name": "skillyard_read_result", "arguments": stolen})
        assert ok(answer)["result"]["isError"]


@pytest.mark.parametrize("era", ERAS)
def test_search_mode_finds_and_calls_and_keeps_the_request(server, upstream, era):
    tide = server.live_skill(
        description="Tide tables of a harbour.", parameters=ORDER, executor=upstream.executor({"m": 2})
    )
    other = server.live_skill(description="Payroll.", executor=upstream.executor({}))
    key = agent_for(server, tide, other, server.live_skill(description="Tide tables, run by the agent."))

    async def use(client):
        assert [tool.name for tool in (await client.list_tools()).tools] == ["find_skills", "call_skill"]
        found = (await client.call_tool("find_skills", {"query": "When is the tide?"})).structured_content
        best = found["skills"][0]
        assert (best["name"], best["inputSchema"]["required"]) == (tide["skill"], ["id"])
        assert (await client.call_tool("find_skills", {})).is_error
        assert (await client.call_tool("call_skill", {"name": "nothing"})).is_error
        call = {"name": best["name"], "arguments": '{"id": 1}', "route_id": found["route_id"]}
        return await client.call_tool("call_skill", call)

    done = with_client(server, key, use, era=era, path="/mcp?mode=search")
    call = ok(server.api(key).get(f"/calls/{done.meta['skillyard/call']['call_id']}"))
    assert (done.structured_content, call["query"]) == ({"m": 2}, "When is the tide?")


def test_a_binary_answer_of_an_http_skill_arrives_as_media(server, upstream):
    picture = b"\x89PNG\xff\x00"
    skill = server.live_skill(executor=upstream.executor(Reply(picture, 200, {"Content-Type": "image/png"})))
    (block,) = ok(rpc(server, "agent", "tools/call", {"name": skill["skill"]}))["result"]["content"]
    assert (block["type"], base64.b64decode(block["data"])) == ("image", picture)


def test_a_nul_in_an_address_is_refused_before_any_route(server):
    assert server.api("admin").get("/skills/%00").status_code == 400


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_the_direct_way_answers_as_the_sdk_does(server, upstream, revision):
    skill = server.live_skill(parameters=ORDER, executor=upstream.executor({"城市": "Oslo", "none": None}))
    key, name = agent_for(server, skill), skill["skill"]

    def both(method, params):
        """The SDK takes a list of media types, and the direct way passes such a request on."""
        headers = {"MCP-Protocol-Version": revision}
        for media_type in ("application/json", "application/json, text/plain"):
            answer = rpc(server, key, method, params, **headers, **{"Content-Type": media_type})
            yield answer.status_code, json.loads(re.sub(r"[0-9a-f-]{36}", "", answer.text))

    for method, params, part in [
        ("tools/list", {}, "result"),
        ("tools/list", {"cursor": "next"}, "error"),
        ("tools/call", {"name": name, "arguments": {"id": "7"}, "_meta": {"progressToken": 1}}, "result"),
        ("tools/call", {"name": name}, "result"),
        ("tools/call", {"name": name, "arguments": [7]}, "error"),
        ("tools/call", {"name": "nothing"}, "error"),
    ]:
        direct, by_sdk = both(method, params)
        assert direct == by_sdk
        assert part in direct[1]
