"""Declared schemas keep to every provider's rules, and never refuse what the original accepts."""

import json
import re

import pytest
from anthropic.types import ToolParam
from google.genai import types as gemini
from hypothesis import assume, given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from mcp.types import Tool
from openai.types.chat import ChatCompletionFunctionToolParam
from openai.types.responses import FunctionToolParam
from pydantic import TypeAdapter

from console.declarations import declare
from skills.core.portable import keys, portable
from skills.core.schemas import schema_problems, walk
from skills.core.validation import Checker
from skills.importers import imports
from tests.support import strategies

DRAFT_4, DRAFT_7 = (f"http://json-schema.org/draft-0{n}/schema#" for n in (4, 7))
TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def check_rules(schema, plain_keys=True):
    Draft202012Validator.check_schema(schema)
    assert schema["type"] == "object"
    assert set(schema.get("required", ())) <= schema["properties"].keys()
    assert not schema.keys() & {"anyOf", "oneOf", "allOf", "not", "if", "enum", "const", "$ref"}
    for _path, part in walk(schema):
        assert "items" in part or "array" not in part.get("type", ())
        assert not any(keyword.startswith("x-") for keyword in part)
        assert "$ref" not in part or part["$ref"].removeprefix("#/$defs/") in schema["$defs"]
        for name in part.get("properties", ()) if plain_keys else ():
            assert re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name)


def declared(**schema):
    schema = {"type": "object", **schema}
    assert not schema_problems(schema, "parameters")
    made = portable(schema, keys.stand_ins(schema))
    check_rules(made)
    return made


def renamed(value, names):
    if isinstance(value, dict):
        return {names.get(key, key): renamed(item, names) for key, item in value.items()}
    return [renamed(item, names) for item in value] if isinstance(value, list) else value


def test_every_public_declaration_fits_each_sdks_types(people, shared_data):
    files = [
        p for name in ("functions", "mcp-tools") for p in (shared_data / "imports" / name).glob("*.json")
    ]
    versions = [
        version
        for path in files
        if path.name != "expected.json"
        for version in imports.import_file(
            people.author, path.name, path.read_bytes(), prefix=path.stem
        ).imported
    ]
    assert len(versions) > 50
    chat, responses, anthropic = map(
        TypeAdapter, (ChatCompletionFunctionToolParam, FunctionToolParam, ToolParam)
    )
    for version in versions:
        for adapter, format in ((chat, "openai"), (responses, "openai-responses"), (anthropic, "anthropic")):
            assert (
                adapter.validate_python(declare(version, format), strict=True).keys()
                == declare(version, format).keys()
            )
        google = gemini.Tool(function_declarations=[declare(version, "gemini")]).function_declarations[0]
        mcp = Tool.model_validate(declare(version, "mcp"))
        assert mcp.model_dump(by_alias=True, exclude_none=True) == declare(version, "mcp")
        assert re.fullmatch(r"[a-zA-Z_][a-zA-Z0-9_-]{0,63}", google.name)
        check_rules(google.parameters_json_schema, plain_keys=False)
        check_rules(mcp.input_schema)
        assert len(mcp.input_schema["properties"]) == len(version.parameters.get("properties", ()))
        assert declare(version, "mcp") is declare(version, "mcp")


_references = st.sampled_from([{"$ref": "#"}, {"$ref": "#/definitions/d"}])
_parts = strategies.schemas | _references
_objects = st.fixed_dictionaries(
    {},
    optional={
        "properties": st.dictionaries(strategies.names, _parts | st.booleans(), max_size=3),
        "required": st.lists(strategies.names, unique=True, max_size=1),
        "additionalProperties": st.booleans() | _parts,
        "patternProperties": st.dictionaries(st.sampled_from(["^a", "密", "^M"]), _parts, max_size=1),
    },
)
_branches = st.lists(_objects | _references.filter(lambda s: s["$ref"] != "#"), min_size=1, max_size=3)
_combinators = st.dictionaries(st.sampled_from(["anyOf", "oneOf", "allOf"]), _branches, max_size=2) | (
    st.dictionaries(st.sampled_from(["if", "then", "else", "not"]), _objects)
)
_arguments = st.dictionaries(strategies.names, strategies.json_values, max_size=2)


@strategies.quick
@given(
    _objects,
    _combinators,
    _objects | strategies.schemas,
    st.sampled_from([{}, {"$ref": "#/definitions/d"}, {"$schema": DRAFT_7}]),
    st.lists(_arguments, min_size=8, max_size=8),
)
def test_what_the_original_accepts_the_declaration_accepts(own, combined, defined, more, values):
    schema = {"type": "object", **own, **combined, **more, "definitions": {"d": defined}}
    assume(not schema_problems(schema, "parameters"))
    original, before = Checker(schema, subject="arguments", closed=False), json.dumps(schema)
    for names in ({}, keys.stand_ins(schema)):
        made = portable(schema, names)
        check_rules(made, plain_keys=bool(names))
        for value in values:
            if not original.problems(value):
                assert Draft202012Validator(made).is_valid(renamed(value, names))
    assert json.dumps(schema) == before


def test_a_union_at_the_root_keeps_what_its_branches_say():
    def kind(name, **properties):
        closed = {"additionalProperties": False, "required": ["kind", *properties]}
        return {"properties": {"kind": {"const": name}, **properties}, **closed}

    pet = {"oneOf": [{"$ref": "#/$defs/cat"}, kind("dog", bark=TEXT)]}
    assert declared(**{"$ref": "#/$defs/pet", "$defs": {"pet": pet, "cat": kind("cat", lives=NUMBER)}}) == {
        "type": "object",
        "properties": {
            "kind": {"anyOf": [{"const": "cat"}, {"const": "dog"}]},
            "lives": NUMBER,
            "bark": TEXT,
        },
        "required": ["kind"],
        "description": "Give one of these: lives | bark.",
    }


@pytest.mark.parametrize(
    ("dialect", "rule", "expected"),
    [
        (None, {"type": ["array", "null"]}, {"type": ["array", "null"], "items": {}}),
        (None, {"type": "string", "x-mcp-header": "Region", "example": "a"}, {**TEXT, "examples": ["a"]}),
        (None, {"pattern": r"\p{L}"}, {"description": r'Must also meet: {"pattern":"\\p{L}"}'}),
        (None, {"$ref": "#"}, {"$ref": "#/$defs/schema"}),
        (DRAFT_4, {"minimum": 0, "exclusiveMinimum": True}, {"exclusiveMinimum": 0}),
        (DRAFT_7, {"$ref": "#", "type": "string"}, {"$ref": "#/$defs/schema"}),
        (
            DRAFT_7,
            {"items": [TEXT], "additionalItems": False},
            {"prefixItems": [TEXT], "maxItems": 1, "items": {}},
        ),
    ],
)
def test_a_rule_is_translated(dialect, rule, expected):
    assert (
        declared(properties={"a": rule}, **{"$schema": dialect} if dialect else {})["properties"]["a"]
        == expected
    )


def test_stand_ins_are_legal_and_distinct():
    names = ["ids", "ids[]", "城市", "成事", "程式", "", "[]", "x" * 65, "x" * 66]
    made = declared(properties=dict.fromkeys(names, TEXT))["properties"]
    assert (len(made), made["ids"], "ChengShi" in made) == (len(names), TEXT, False)


def test_a_tangled_or_half_checked_schema_is_still_declared():
    doubling = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 10} for n in range(12)} | {"d12": {}}
    bare = {"type": "object", "properties": {"a": {}}}
    assert declared(properties={"a": TEXT}, **{"$ref": "#/$defs/d0", "$defs": doubling}) == bare
    for fault in ({"required": True}, {"type": "text"}):
        unchecked = {"$schema": DRAFT_7, "$defs": {"d": fault}}
        assert declared(properties={"a": {"$ref": "#/$defs/d"}}, **unchecked) == bare
