"""Faults that other gateways have had, from the declaration to the skill and back."""

import json
import re

import pytest

from tests.support.server import Server, ok, unique


@pytest.fixture(scope="module")
def server():
    """Not the shared one, because the cases fix their skills' names."""
    with Server() as started:
        yield started


@pytest.fixture
def case(agent, upstream, shared_data):
    """Put a case's tools in service. Each answers with its own name and what it was sent."""

    def load(name, *, prefix="", **fields):
        given = json.loads((shared_data / "cases" / name / "input.json").read_text())
        for tool in given["tools"]:
            agent.skill(
                name=prefix + tool["name"],
                description=tool["description"],
                parameters=tool["inputSchema"],
                executor=upstream.executor(lambda got, tool=tool: {"name": tool["name"], "got": got.json}),
                **fields,
            )
        return given

    return load


@pytest.fixture
def yard(agent):
    with agent.client() as client:
        yield client


def test_dotted_and_long_names(case, yard):
    names = {tool["name"] for tool in case("dotted-and-long-names")["tools"]}
    box = yard.tools()
    exported = [tool["function"]["name"] for tool in box.declarations]
    assert all(re.fullmatch("[a-zA-Z0-9_-]{1,64}", name) for name in exported)
    assert {box.call(name)["result"]["name"] for name in exported} == names
    for format in ("openai-responses", "anthropic", "gemini", "mcp"):
        assert [tool["name"] for tool in yard.tools(format=format).declarations] == exported


def test_empty_arguments(case, yard, upstream):
    calls = case("empty-arguments")["tool_calls"]
    _said, *results = yard.tools().run({"role": "assistant", "tool_calls": calls})
    first, second = (json.loads(result["content"]) for result in results)
    assert [result["tool_call_id"] for result in results] == ["call_1", "call_2"]
    assert (first["result"]["got"], len(upstream.requests)) == ({}, 1)
    assert second["errors"] == [{"field": "queue", "reason": "Required."}]


def test_punctuation_in_description(case, yard):
    written = {tool["name"]: tool["description"] for tool in case("punctuation-in-description")["tools"]}
    for format in ("openai", "openai-responses", "anthropic", "gemini", "mcp"):
        tools = [tool.get("function", tool) for tool in yard.tools(format=format).declarations]
        assert {tool["name"]: tool["description"] for tool in tools} == written
    assert written["find_logs"] in "".join(yard.tools(format="prompt").declarations)


def test_root_combinator(case, yard):
    case("root-combinator")
    box = yard.tools(format="anthropic")
    schema = box.declarations[box.names.index("find_user")]["input_schema"]
    assert schema == {
        "type": "object",
        "properties": {"email": {"type": "string"}, "login": {"type": "string"}},
        "description": "Give one of these: email | login.",
    }
    assert box.call("find_user", {})["status"] == "invalid_params"
    assert box.call("find_user", {"login": "mei"})["status"] == "success"


def test_stringified_object(case, yard):
    sent = case("stringified-object")["call"]["arguments"]
    case("stringified-object", prefix="strict_", policy={"repair": False})
    box = yard.tools()
    got = box.call("update_card", sent)["result"]["got"]
    assert got == {"fields": {"owner": "mei"}, "tags": ["ops"], "note": sent["note"]}
    assert box.call("strict_update_card", sent)["errors"] == [
        {"field": "fields", "reason": "Must be of type object."},
        {"field": "tags", "reason": "Must be of type array."},
    ]


@pytest.mark.parametrize("repair", [True, False])
def test_a_renamed_key_reaches_the_skill_under_its_own_name(agent, upstream, repair):
    rows = {"type": "array", "items": {"properties": {"城市": {"type": "string"}}}}
    skill = agent.skill(
        name=unique(),
        parameters={"required": ["ids[]"], "properties": {"ids[]": rows, "free": {"type": "object"}}},
        executor=upstream.executor(lambda got: got.json),
        policy={"repair": repair},
    )
    (tool,) = ok(agent.api.get("/tools?format=anthropic"))["tools"]
    assert (list(tool["input_schema"]["properties"]), tool["input_schema"]["required"]) == (
        ["ids", "free"],
        ["ids"],
    )

    def invoke(arguments):
        return agent.api.post(f"/skills/{skill}/invoke", json={"arguments": arguments}).json()

    meant = {"ids[]": [{"城市": "Lyon"}], "free": {"ids": 1}}
    sent = {"ids": [{"ChengShi": "Lyon"}], "free": {"ids": 1}}
    for arguments in (meant, sent, json.dumps(sent)):
        answer = invoke(arguments)
        assert (answer["result"], answer["repairs"]) == (meant, [])
    assert invoke({**sent, "ids": json.dumps(sent["ids"])}).get("result") == (meant if repair else None)
    assert invoke({**sent, **meant})["errors"][0]["field"] == "ids"
