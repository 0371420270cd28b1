import json

import pytest

from skills.core.errors import Forbidden, Invalid
from skills.importers import imports
from skills.registry import drafts
from skills.registry.models import Skill, Version

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
HEAD = {"name": "weather", "description": "查询天气\u2028by city."}
BARE = {**HEAD, "parameters": SCHEMA}
OTHER = {"name": "time", "description": "Tell the time."}


def lines(*entries):
    return "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)


@pytest.fixture
def load(people):
    def import_file(content, name="tools.json", **options):
        data = content if isinstance(content, bytes | str) else json.dumps(content, indent=1)
        return imports.import_file(
            people.author, name, data.encode() if isinstance(data, str) else data, **options
        )

    return import_file


def names(report):
    return [version.skill.name for version in report.imported]


@pytest.mark.parametrize(
    "content",
    [
        pytest.param([BARE], id="bare"),
        pytest.param(BARE, id="one object"),
        pytest.param([{"type": "function", "function": BARE}], id="openai"),
        pytest.param({"model": "m", "tools": [{"type": "function", "strict": True, **BARE}]}, id="responses"),
        pytest.param([{**HEAD, "input_schema": SCHEMA}], id="anthropic"),
        pytest.param([{"functionDeclarations": [BARE]}], id="gemini"),
        pytest.param({"id": 1, "result": {"tools": [{**HEAD, "inputSchema": SCHEMA}]}}, id="mcp"),
        pytest.param([{**HEAD, "parameters": json.dumps(SCHEMA)}], id="schema as text"),
        pytest.param(lines(BARE, BARE).replace("\n", "\r\n\r\n").encode("utf-8-sig"), id="notepad"),
        pytest.param(lines(BARE, BARE).replace("\n", "\r"), id="carriage returns"),
        pytest.param(lines(BARE).encode("utf-16"), id="powershell"),
    ],
)
def test_each_shape_gives_the_same_draft(load, content):
    report = load(content)

    (version,) = report.imported
    assert (report.failed, report.unchanged) == ([], [])
    assert (version.skill.name, version.state, version.executor) == ("weather", "draft", {"type": "external"})
    assert (version.description, version.parameters) == (HEAD["description"], SCHEMA)


def test_mcp_hints_set_the_effect(load):
    hints = [{"readOnlyHint": True}, {"destructiveHint": True}, {}]
    report = load([{**BARE, "name": f"t{n}", "annotations": hint} for n, hint in enumerate(hints)])
    assert [version.effect for version in report.imported] == ["read", "destructive", "write"]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (7, "must be an object"),
        ({"description": "No name."}, "with a name"),
        ({"name": "quiet"}, "description: Required"),
        ({**OTHER, "name": "a/b"}, "no slash"),
        ({**OTHER, "name": "a\x00b"}, "printable"),
        ({**OTHER, "name": "x", "parameters": {"a": {"type": "Widget"}}}, "parameters.properties.a.type"),
        ({**OTHER, "name": "x", "parameters": 7}, "parameters"),
        ({**BARE, "description": "Another text."}, "already declares this name, at entry 1"),
    ],
)
def test_one_bad_entry_is_reported_and_stops_nothing(load, bad, reason):
    report = load([BARE, bad, OTHER])

    assert names(report) == ["weather", "time"]
    (failure,) = report.failed
    assert failure["source"].startswith("tools.json, entry 2")
    assert reason in failure["reason"]


def test_a_broken_line_is_reported_by_its_number(load):
    report = load(lines(BARE) + '\n{"name": "cut\n' + lines(OTHER), "tools.jsonl")
    assert names(report) == ["weather", "time"]
    assert [failure["source"] for failure in report.failed] == ["tools.jsonl, line 3"]
    assert "line 3" in report.failed[0]["reason"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "empty"),
        ("[]", "no skills"),
        (json.dumps([BARE, OTHER], indent=1)[:-9], "Not valid JSON at line"),
        (f"[\n{lines(BARE)}{lines(OTHER)}]", "Not valid JSON at line 3"),
        ('[{"name": "天气", "description": "查询天气"}]'.encode("gbk"), "Save it as UTF-8"),
    ],
    ids=["empty", "no entries", "cut off", "comma missing", "gbk"],
)
def test_an_unreadable_file_gets_one_reason(load, content, reason):
    (failure,) = load(content).failed
    assert reason in failure["reason"]
    assert not Skill.objects.exists()


def test_importing_again_adds_drafts_only_for_what_changed(load, people):
    weather, _time = load([BARE, OTHER]).imported
    drafts.edit(people.author, weather, {"domain": "travel"}, revision=weather.revision)
    assert load([BARE, OTHER]).unchanged == ["weather", "time"]

    report = load([{**BARE, "description": "Now with wind."}, OTHER])

    (version,) = report.imported
    assert (version.label, version.description, version.domain) == ("2", "Now with wind.", "travel")
    assert report.unchanged == ["time"]


def test_another_source_cannot_take_a_name_but_imports_with_a_prefix(load):
    load([BARE])
    rival = [{**BARE, "description": "A rival."}]

    assert "with a prefix" in load(rival, "rival.json").failed[0]["reason"]
    assert Version.objects.get().description == BARE["description"]
    assert names(load(rival, "rival.json", prefix="acme")) == ["acme.weather"]


def test_the_whole_import_needs_the_role_and_a_usable_prefix(load, people):
    with pytest.raises(Forbidden):
        imports.import_file(people.viewer, "tools.json", b"[]")
    with pytest.raises(Invalid, match="prefix"):
        load([BARE], prefix="a/b")


def test_a_preview_fails_what_the_import_would(people):
    entries = [
        {"name": "run", "description": "Run it.", "executor": {"type": "mcp", "command": "true"}},
        {"name": "twice", "description": "One."},
        {"name": "twice", "description": "Two."},
    ]
    plans = list(imports.preview(people.author, "tools.json", data := json.dumps(entries).encode()))
    report = imports.import_file(people.author, "tools.json", data)

    assert [plan.outcome for plan in plans] == ["failed", "new", "failed"]
    assert [plan.reason for plan in plans if plan.reason] == [item["reason"] for item in report.failed]
