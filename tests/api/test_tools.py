import json

import pytest

SCHEMA = {"type": "object", "properties": {"z": {"type": "string"}, "a": {"type": "integer"}}}
NAMED = {"name": "order__track", "description": "Track an order.\nUse when: It has shipped."}
HINTS = {"readOnlyHint": True, "destructiveHint": False, "idempotentHint": True}
OFFERED = {"skill": "order.track", "alias": "order__track", "version": "1", "external": True}


@pytest.fixture(autouse=True)
def skill(api, approved):
    api.admin.create("/grants", {"role": "agent", "all": True})
    return approved(parameters=SCHEMA, when_to_use="It has shipped.", effect="read").skill


@pytest.mark.parametrize(
    ("format", "declaration"),
    [
        ("", {"type": "function", "function": {**NAMED, "parameters": SCHEMA}}),
        ("openai-responses", {"type": "function", **NAMED, "parameters": SCHEMA, "strict": False}),
        ("anthropic", {**NAMED, "input_schema": SCHEMA}),
        ("gemini", {**NAMED, "parameters_json_schema": SCHEMA}),
        ("mcp", {**NAMED, "inputSchema": SCHEMA, "annotations": HINTS}),
    ],
)
def test_each_format(api, format, declaration):
    assert api.agent.get(f"/tools?format={format}") == {"tools": [declaration], "skills": [OFFERED]}
    routed = api.agent.post("/route", {"query": "Track it", "format": format or "openai"})
    assert (routed["tools"], routed["results"][0].items() > OFFERED.items()) == ([declaration], True)


def test_the_prompt_format_is_text(api):
    listed = api.agent.get("/tools?format=prompt")
    (text,) = listed["tools"]
    assert text.startswith(f"## order__track\n{NAMED['description']}\n")
    assert json.loads(text.partition("Arguments: ")[2]) == SCHEMA
    assert listed["prompt"].endswith(f"\n\n{text}")
    assert api.agent.post("/route", {"query": "Track it", "format": "prompt"})["prompt"] == listed["prompt"]


def test_preparing_repairs_and_validates_and_records_nothing(api):
    path = "/skills/order__track/prepare"
    good = api.agent.post(path, {"arguments": "{'a': '5'}"})
    assert (good["arguments"], good["errors"], good["external"]) == ({"a": 5}, [], True)
    for sent, field in (({"a": "five"}, "a"), ("a=5", "arguments"), ([1], "arguments")):
        bad = api.agent.post(path, {"arguments": sent})
        assert (bad["arguments"], bad["errors"][0]["field"]) == (None, field)
    assert api.agent.get("/calls")["count"] == 0
    assert api.viewer.post(path, {}, 404) == api.agent.post("/skills/nothing/prepare", {}, 404)
    api.operator.post("/skills/order.track/disable")
    api.agent.post(path, {}, 404)


@pytest.mark.parametrize("sent", [{"MiMa": "abc"}, '{"MiMa": "abc', {"card": "abc"}])
def test_a_secret_stays_secret_under_its_stand_in(api, approved, call, sent):
    approved("login", parameters={"properties": {"密码": {}, "card[]": {"x-sensitive": True}}})
    refused = api.admin.get(f"/calls/{call('login', sent)}")
    assert (refused["error_code"], "abc" in str(refused["arguments"])) == ("EXTERNAL_SKILL", False)


def test_an_unknown_format_is_named(api):
    assert api.agent.faults("GET", "/tools?format=xml") == {"format"}


def test_a_session_is_told_of_the_version_that_it_calls(api, approved, call, skill):
    approved(skill, description="Candidate.")
    api.operator.create("/skills/order.track/rollout", {"version": "2", "percent": 50})

    seen = set()
    for session in map(str, range(30)):
        (tool,) = api.agent.get(f"/tools?format=mcp&session={session}")["tools"]
        seen.add(
            (tool["description"].split()[0], api.agent.get(f"/calls/{call(session=session)}")["version"])
        )

    assert seen == {("Track", "1"), ("Candidate.", "2")}
