import pytest
from hypothesis import given

from skills.core.schemas import schema_problems
from skills.core.validation import Checker
from tests.support.strategies import json_values, quick, would_be_schemas


@pytest.mark.parametrize(
    ("schema", "place"),
    [
        ({"properties": {"a": {"type": "strng"}}}, "properties.a.type"),
        ({"properties": {"a": {"required": True}}}, "properties.a.required"),
        ({"anyOf": [{}, {"minimum": "1"}]}, "anyOf[1].minimum"),
        ({"properties": {"a": {"pattern": "("}}}, "properties.a.pattern"),
        ({"patternProperties": {"[": {}}}, "patternProperties.["),
        ({"properties": {"a": {"pattern": "(a{9999}){9999}"}}}, "properties.a.pattern"),
        ({"properties": {"a": {"$ref": "#/$defs/gone"}}}, "properties.a.$ref"),
        ({"required": ["a"], "items": {"$ref": "#/required"}}, "items.$ref"),
        ({"$defs": {"a": {"$ref": "#/$defs/b"}, "b": {"allOf": [{"$ref": "#/$defs/a"}]}}}, "$defs.a"),
    ],
)
def test_an_invalid_schema_is_refused_with_the_place_named(schema, place):
    assert [problem["field"] for problem in schema_problems(schema, "parameters")] == [f"parameters.{place}"]


def test_a_remote_reference_is_refused_and_never_fetched(upstream):
    schema = {"properties": {"a": {"$ref": upstream.route("/schema.json", {"type": "string"})}}}
    assert schema_problems(schema, "parameters")[0]["field"] == "parameters.properties.a.$ref"
    assert not upstream.requests


@pytest.mark.parametrize(
    "schema",
    [
        {"properties": {"pattern": {"type": "string"}, "$ref": {"type": "string"}}},
        {"properties": {"a": {"pattern": "^[\\u4e00-\\u9fa5]{2,4}$"}, "b": {"pattern": "^\\p{L}+$"}}},
        {"properties": {"a": {"default": {"$ref": "not a reference"}}}},
        {"properties": {"children": {"items": {"$ref": "#"}}}},
        {"$defs": {"a b": {"$anchor": "x"}}, "allOf": [{"$ref": "#x"}, {"$ref": "#/$defs/a%20b"}]},
        {"$schema": "https://json-schema.org/draft-07/schema", "items": [{"type": "string"}]},
        {"$schema": "http://json-schema.org/draft-04/schema#", "minimum": 0, "exclusiveMinimum": True},
    ],
)
def test_schemas_that_people_write_are_accepted(schema):
    assert schema_problems(schema, "parameters") == []
    assert Checker(schema, subject="arguments").problems({}) == []


@quick
@given(would_be_schemas, json_values)
def test_any_schema_is_either_refused_or_usable(schema, value):
    problems = schema_problems(schema, "parameters") or Checker(schema, subject="arguments").problems(value)
    assert all(problem["field"] and problem["reason"] for problem in problems)
