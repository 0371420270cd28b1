"""The editor's forms over JSON."""

import json

import pytest
from playwright.sync_api import expect

from tests.e2e.test_daily_authoring import assert_usable
from tests.support.console import fill, press, sign_in
from tests.support.server import ok, unique

SCHEMA = "Parameters as JSON Schema"
ODD = """{"x-top": 1.0, "type": "object", "required": ["elsewhere", "b"], "properties": {
  "b": {"type": "integer", "maximum": 9007199254740993, "x-note": {"2": "<b>", "1": []}},
  "7": {"anyOf": [{"type": "string"}, {"type": "null"}], "description": "Two\\nlines"},
  "__proto__": {"type": "string", "enum": ["a, b", ""]}, "any": true}}"""


@pytest.fixture
def editor(server, page):
    sign_in(page, server, "author").goto(f"{server.url}/register")
    fill(page, Name=unique(), Description="Forecast the weather.")
    return page


def control(page, label):
    """The newest of that label."""
    return page.get_by_role("textbox", name=label, exact=True).or_(choice(page, label)).last


def choice(page, label):
    return page.get_by_role("combobox", name=label, exact=True).last


def add_parameter(page, name, kind="Text"):
    press(page, "Add a parameter")
    page.keyboard.type(name)
    choice(page, "Parameter type").select_option(label=kind)


def saved(page, server):
    press(page, "Save draft")
    expect(page.get_by_text("Draft saved.")).to_be_visible()
    return ok(server.api("author").get(f"/versions/{page.url.rpartition('/')[2]}"))


def test_an_http_skill_is_registered_without_writing_json(editor, server):
    add_parameter(editor, "days", "List of whole numbers")
    editor.get_by_text("Choices, default and format").click()
    control(editor, "Choices").fill("1, x")
    expect(control(editor, "Choices")).to_have_accessible_description("Write a whole number.")
    control(editor, "Choices").fill("1, 3")
    control(editor, "Default").fill("3")
    add_parameter(editor, "town")
    editor.get_by_role("checkbox", name="Required").last.check()
    editor.get_by_role("button", name="Move up").last.press("Enter")
    expect(editor.locator("#lint")).to_contain_text("town")
    press(editor, "Parameters")
    expect(editor.get_by_label("Parameter description").first).to_be_focused()

    fill(editor, URL="https://example.com/forecast")
    choice(editor, "Where town goes").select_option("query")
    control(editor, "Send town as").fill("q")
    editor.get_by_label("Parameter name").first.fill("city")
    choice(editor, "Authentication").select_option("header")
    control(editor, "Name of the secret").fill("weather")
    press(editor, "Add a header")
    editor.keyboard.type("X-Unit")
    control(editor, "Header value").fill("metric")
    control(editor, "Result expression").fill("data")
    editor.get_by_text("Fallback, concurrency and the breaker").click()
    control(editor, "Calls at once").fill("4")

    press(editor, "Save draft")
    expect(control(editor, "Header that carries it")).to_be_focused()
    expect(control(editor, "Header that carries it")).to_have_accessible_description("Required.")
    assert_usable(editor)
    control(editor, "Header that carries it").fill("X-Key")

    version = saved(editor, server)
    days = {"type": "array", "items": {"type": "integer", "enum": [1, 3]}, "default": [3]}
    assert list(version["parameters"]["properties"].items()) == [("city", {"type": "string"}), ("days", days)]
    assert (version["parameters"]["required"], version["policy"]) == (["city"], {"concurrency_limit": 4})
    assert version["executor"] == {
        "type": "http",
        "method": "POST",
        "url": "https://example.com/forecast",
        "mapping": {"city": {"in": "query", "name": "q"}},
        "auth": {"type": "header", "secret": "weather", "header": "X-Key"},
        "headers": {"X-Unit": "metric"},
        "result": "data",
    }


def test_the_table_keeps_all_that_it_does_not_understand(editor):
    text, names = editor.get_by_label(SCHEMA), editor.get_by_label("Parameter name")
    text.fill(ODD[:-1])
    expect(editor.get_by_role("button", name="Add a parameter")).to_be_disabled()
    text.fill(ODD)
    press(editor, "Add a parameter")
    editor.get_by_role("button", name="Remove the parameter").last.click()
    expect(text).to_have_value(ODD)

    names.first.fill("any")
    expect(names.first).to_have_accessible_description("Another row has this name.")
    expect(text).to_have_value(ODD)
    names.first.fill("c")
    exactly = {"object_pairs_hook": list, "parse_float": str}
    assert json.loads(text.input_value(), **exactly) == json.loads(ODD.replace('"b"', '"c"'), **exactly)


def test_a_workflow_is_built_from_steps_after_another_kind_was_tried(editor, server):
    advice = {"type": "instructions", "instructions": "Look outside."}
    first, second = (server.live_skill(executor=advice)["skill"] for _ in range(2))
    control(editor, "Result expression").fill("data")
    editor.get_by_label("Runs as").select_option("workflow")
    for step, skill in (("a", first), ("b", second)):
        press(editor, "Add a step")
        control(editor, "Step id").fill(step)
        control(editor, "Skill").fill(skill)
    editor.get_by_label("Run together with the step above").last.check()
    editor.get_by_role("button", name="Add an argument").last.click()
    editor.keyboard.type("city")
    control(editor, "Argument value").fill("Oslo")

    press(editor, "Save draft")
    expect(control(editor, "Argument value")).to_be_focused()
    assert_usable(editor)
    choice(editor, "Kind of value").select_option(label="Fixed text")
    steps = [{"id": "a", "skill": first}, {"id": "b", "skill": second, "literals": {"city": "Oslo"}}]
    assert saved(editor, server)["executor"] == {"type": "workflow", "steps": [{"parallel": steps}]}


def test_a_half_typed_setting_that_the_kind_hides_does_not_stop_the_save(editor, server):
    editor.get_by_text("Fallback, concurrency and the breaker").click()
    control(editor, "Calls at once").fill("many")
    editor.get_by_label("Runs as").select_option("external")
    assert saved(editor, server)["policy"] == {}


def test_changing_a_type_carries_the_choices_along(editor):
    text = editor.get_by_label(SCHEMA)
    before = {"type": "string", "enum": ["1", "2"], "default": "1", "title": "Size"}
    text.fill(json.dumps({"properties": {"size": before}}))
    listed = {"type": "array", "items": {"type": "integer", "enum": [1, 2]}, "default": [1], "title": "Size"}
    for kind, expected in (("List of whole numbers", listed), ("Text", before)):
        choice(editor, "Parameter type").select_option(label=kind)
        assert json.loads(text.input_value()) == {"properties": {"size": expected}}


def test_an_mcp_tool_has_a_form(editor, server):
    editor.get_by_label("Runs as").select_option("mcp")
    fill(editor, URL="https://example.com/mcp")
    control(editor, "Tool").fill("forecast")
    executor = {"type": "mcp", "url": "https://example.com/mcp", "tool": "forecast"}
    assert saved(editor, server)["executor"] == executor


def test_the_editor_is_a_plain_form_without_scripts(server, new_page):
    page = sign_in(new_page(java_script_enabled=False), server, "author")
    page.goto(f"{server.url}/register")
    fill(page, Name=unique(), Description="Forecast the weather.", URL="https://example.com")
    fill(page, More_executor_settings='{"result": "data"}')
    expect(page.get_by_role("button", name="Add a parameter")).to_have_count(0)
    assert saved(page, server)["executor"]["result"] == "data"
