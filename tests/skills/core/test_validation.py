import json

import pytest
from hypothesis import given
from jsonschema import Draft202012Validator

from skills.core.validation import MAX_PROBLEMS, Checker
from tests.support.strategies import json_values, quick, schemas


def problems(schema, value, **options):
    return {p["field"]: p["reason"] for p in Checker(schema, subject="arguments", **options).problems(value)}


def about(rule, value):
    return problems({"properties": {"x": rule}}, {"x": value})


@quick
@given(schemas, json_values)
def test_an_open_checker_agrees_with_the_standard(schema, value):
    assert (not problems(schema, value, closed=False)) == Draft202012Validator(schema).is_valid(value)


@quick
@given(schemas, json_values)
def test_closing_a_schema_only_adds_problems(schema, value):
    assert problems(schema, value).keys() >= problems(schema, value, closed=False).keys()


@pytest.mark.parametrize(
    ("rule", "value", "reason"),
    [
        ({"type": "integer"}, "7", "Must be of type integer."),
        ({"type": "integer"}, True, "Must be of type integer."),
        ({"type": "string", "enum": ["低", "high"]}, 1, 'Must be one of: "低", "high".'),
        ({"maximum": 5}, 6, "Must be at most 5."),
        ({"multipleOf": 0.01}, 19.999, "Must be a multiple of 0.01."),
        ({"pattern": "^[A-Z]+$"}, "hunter2", "Must match the pattern ^[A-Z]+$."),
        ({"format": "date"}, "2025-02-30", "Must be a date written as YYYY-MM-DD."),
        ({"format": "date-time"}, "tomorrow", "Must be a time written as YYYY-MM-DDTHH:MM:SSZ."),
        ({"uniqueItems": True}, [{"a": 1}, {"a": 1.0}], "Must not repeat an item."),
        ({"anyOf": [{"type": "string", "minLength": 2}, {"type": "null"}]}, "a", "at least 2 characters"),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, 1, "type string. | Must be of type null."),
        ({"oneOf": [{"minimum": 0}, {"maximum": 9}]}, 1, "exactly one"),
        (False, 1, "Not allowed."),
    ],
)
def test_a_reason_says_what_to_send(rule, value, reason):
    assert reason in about(rule, value)["x"]


@pytest.mark.parametrize(
    ("rule", "value"),
    [
        ({"multipleOf": 0.01}, 19.99),
        ({"type": "integer"}, 7.0),
        ({"format": "date-time"}, "2025-02-03T04:05:06Z"),
        ({"format": "email"}, "only a hint"),
        ({"uniqueItems": True}, [1, True, "1"]),
        ({"type": "object"}, {"free": {"form": 1}}),
    ],
)
def test_good_values_pass(rule, value):
    assert about(rule, value) == {}


@pytest.mark.parametrize(
    ("schema", "unknown"),
    [
        ({}, {"a", "x-b"}),
        ({"properties": {"a": {}}}, {"x-b"}),
        ({"properties": {"a": {}}, "additionalProperties": False}, {"x-b"}),
        ({"properties": {"a": {}}, "additionalProperties": True}, set()),
        ({"properties": {"a": {}}, "patternProperties": {"^x-": {}}}, set()),
        (
            {
                "allOf": [{"properties": {"a": {}}}, {"$ref": "#/$defs/b"}],
                "$defs": {"b": {"required": ["x-b"]}},
            },
            set(),
        ),
        ({"properties": {"a": {"properties": {"c": {}}}}, "additionalProperties": True}, {"a.d"}),
    ],
)
def test_schemas_are_closed_unless_they_allow_extras(schema, unknown):
    assert problems(schema, {"a": {"d": 1}, "x-b": 1}).keys() == unknown


def test_an_unknown_field_lists_the_known_ones():
    assert problems({"properties": {"city": {}}}, {"cty": 1}) == {"cty": 'Unknown field. Allowed: "city".'}


def test_a_recursive_schema_is_checked_at_every_depth():
    folder = {"required": ["title"], "properties": {"title": {}, "children": {"items": {"$ref": "#"}}}}
    assert problems(folder, {"title": "a", "children": [{"title": "b", "children": []}]}) == {}
    found = problems(folder, {"title": "a", "children": [{"title": "b", "children": [{"titel": "c"}]}]})
    assert found.keys() == {"children[0].children[0].title", "children[0].children[0].titel"}


@pytest.mark.parametrize(
    "schema",
    [
        {"properties": {"x": {"pattern": "^(a|aa)+$"}}},
        {"properties": {"x": {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": "^(a|aa)+$"}}},
        {"patternProperties": {"^(a|aa)+$": {}}},
    ],
)
def test_a_pattern_that_backtracks_for_ever_is_stopped(schema):
    text = "a" * 100 + "!"
    assert "Too costly" in problems(schema, {"x": text, text: 1}, closed=False)["arguments"]


def test_the_list_of_problems_is_bounded():
    assert len(about({"items": {"type": "string"}}, [0] * 5000)) == MAX_PROBLEMS


def case(shared_data, name):
    return json.loads((shared_data / "cases" / name / "input.json").read_text())


def test_a_combinator_at_the_root_is_enforced(shared_data):
    schema = case(shared_data, "root-combinator")["tools"][0]["inputSchema"]
    assert problems(schema, {"login": "mei"}) == {}
    assert problems(schema, {}) == {"arguments": "Meet one of these: email: Required. | login: Required."}


def test_a_stringified_object_is_told_its_type(shared_data):
    found = case(shared_data, "stringified-object")
    assert problems(found["tools"][0]["inputSchema"], found["call"]["arguments"]) == {
        "fields": "Must be of type object.",
        "tags": "Must be of type array.",
    }
