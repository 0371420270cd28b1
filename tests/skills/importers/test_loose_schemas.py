import copy

import pytest
from hypothesis import given
from jsonschema import Draft202012Validator

from skills.core.validation import Checker
from skills.importers.loose_schemas import object_schema, standard_schema
from tests.support.strategies import json_values, quick, schemas, would_be_schemas

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


@pytest.mark.parametrize(
    ("loose", "standard"),
    [
        ({"type": "dict"}, {"type": "object"}),
        ({"type": "STRING"}, {"type": "string"}),
        ({"type": ["int", "float", "None"]}, {"type": ["integer", "number", "null"]}),
        ({"type": "any"}, {}),
        (
            {"minimum": "0.5", "maxLength": "10", "title": "7"},
            {"minimum": 0.5, "maxLength": 10, "title": "7"},
        ),
        ({"type": "List[str]"}, {"type": "array", "items": {"type": "string"}}),
        ({"type": "float[]"}, {"type": "array", "items": {"type": "number"}}),
        ({"type": "Optional[int]"}, {"type": ["integer", "null"]}),
        ({"type": "tuple", "items": "float"}, {"type": "array", "items": {"type": "number"}}),
        ({"type": "str", "description": None}, {"type": "string"}),
        ({"type": "dict", "default": {"type": "dict"}}, {"type": "object", "default": {"type": "dict"}}),
    ],
)
def test_loose_types_are_converted(loose, standard):
    assert standard_schema(loose, "parameters") == (standard, [])


@pytest.mark.parametrize(
    "loose",
    [
        CITY,
        {"type": "dict", "properties": {"city": {"type": "str", "required": True}}},
        {"city": {"type": "str", "required": True}},
        {"city": "str", "required": ["city"]},
        [{"name": "city", "type": "string", "required": "true"}],
    ],
)
def test_each_way_of_listing_parameters_gives_the_same_schema(loose):
    assert object_schema(loose, "parameters") == (CITY, [])


def test_parameters_may_be_named_like_keywords():
    loose = {name: {"type": "str"} for name in ("type", "properties", "required")}
    schema, _notes = object_schema(loose, "parameters")
    assert schema["properties"] == {name: {"type": "string"} for name in loose}


def test_nullable_reaches_the_enum_too():
    schema, _notes = object_schema({"level": {"type": "string", "nullable": True, "enum": ["low"]}}, "p")
    checker = Checker(schema, subject="arguments")
    assert not checker.problems({"level": None})
    assert checker.problems({"level": "mid"})


@pytest.mark.parametrize(
    ("loose", "standard"),
    [
        ({"type": "array", "enum": ["a"]}, {"type": "array", "items": {"enum": ["a"]}}),
        ({"type": "integer", "enum": ["1", "2"]}, {"type": "integer", "enum": [1, 2]}),
        ({"type": "integer", "enum": ["1", "many"]}, {"enum": [1, "many"]}),
    ],
)
def test_an_enum_that_nothing_could_meet_is_mended_with_a_note(loose, standard):
    schema, (note,) = object_schema({"x": loose}, "parameters")
    assert schema["properties"]["x"] == standard
    assert note.startswith("parameters.properties.x: ")


@quick
@given(schemas, json_values)
def test_a_standard_schema_keeps_its_meaning(schema, value):
    converted, notes = standard_schema(schema, "parameters")
    assert notes or Draft202012Validator(converted).is_valid(value) == Draft202012Validator(schema).is_valid(
        value
    )


@quick
@given(would_be_schemas)
def test_any_input_is_converted_without_being_changed(loose):
    before = copy.deepcopy(loose)
    assert isinstance(object_schema(loose, "parameters")[0], dict)
    assert loose == before
