import pytest

SCHEMA = {"type": "object", "properties": {"z": {"type": "string"}, "a": {"type": "integer"}}}
NAMED = {"name": "order__track", "description": "Track an order.\nUse when: It has shipped."}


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
        (
            "mcp",
            {**NAMED, "inputSchema": SCHEMA, "annotations": {"readOnlyHint": True, "destructiveHint": False}},
        ),
    ],
)
def test_each_format(api, format, declaration):
    assert api.agent.get(f"/tools?format={format}") == {"tools": [declaration]}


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
