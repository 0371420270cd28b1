"""What holds for any schema: those that Hypothesis makes, and those of a real catalogue."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from skills.core.errors import Invalid
from skills.core.repair import repair
from skills.core.validation import Checker
from skills.importers import imports
from tests.support.strategies import json_values, names, quick, schemas

NEAR = st.sampled_from(["", None, "5", "TRUE", "[1]", '{"A": "1"}', "2024/1/5", "x", "X", 1, {}, []])
KEYS = names | st.sampled_from(["A", "B", "Type", "requird"])
TYPED = st.sampled_from(
    [{"type": name} for name in ("integer", "boolean", "string", "array", "object", ["number", "null"])]
    + [{"enum": ["x", 1]}, {"type": "string", "format": "date"}, {"$ref": "#"}]
)
rules = st.builds(
    lambda rule, default: rule | default,
    TYPED | schemas | st.builds(lambda *options: {"anyOf": list(options)}, TYPED, TYPED),
    st.fixed_dictionaries({}, optional={"default": NEAR}),
)
objects = st.builds(
    lambda more, properties: more | {"properties": properties},
    st.just({}) | schemas,
    st.dictionaries(names, rules, min_size=2, max_size=4),
)


def holds(whole, part):
    """Whether `whole` is `part` with nothing changed or removed."""
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(k in whole and holds(whole[k], v) for k, v in part.items())
    if isinstance(part, list):
        return isinstance(whole, list) and len(whole) == len(part) and all(map(holds, whole, part))
    return type(whole) is type(part) and whole == part


def check(checker, sent):
    before = json.dumps(sent)
    value, repairs = repair(sent, checker, may_complete=False)
    assert json.dumps(sent) == before
    assert bool(repairs) == (json.dumps(value) != before)
    assert repair(value, checker, may_complete=False) == (value, [])
    if not checker.problems(sent):
        assert holds(value, sent)
        assert {made["kind"] for made in repairs} <= {"default"}
        assert checker.problems(value) == []
    return value


@settings(quick, max_examples=300)
@given(objects, st.dictionaries(KEYS, NEAR | json_values, max_size=4))
def test_valid_input_only_gains_defaults_and_a_second_repair_does_nothing(schema, sent):
    checker = Checker(schema, subject="arguments")
    # Parts of a random value are valid far more often than the whole.
    for value in (sent, {}, *({name: item} for name, item in sent.items())):
        check(checker, value)


@quick
@given(st.dictionaries(names, json_values, min_size=1), st.data())
def test_python_literals_are_read_exactly_and_cut_off_text_never_is(value, data):
    checker = Checker({"additionalProperties": True}, subject="arguments")
    text = json.dumps(value)
    assert repair(f"```json\n{text}\n```", checker, may_complete=False)[0] == value
    if "\\" not in repr(value):
        assert repair(repr(value), checker, may_complete=False)[0] == value
    cut = text[: data.draw(st.integers(1, len(text) - 1))]
    assert is_refused(cut, checker, may_complete=False)
    if not is_refused(cut, checker, may_complete=True):
        assert repair(cut, checker, may_complete=True)[1][0]["kind"] == "truncated"


def is_refused(text, checker, may_complete):
    try:
        repair(text, checker, may_complete=may_complete)
    except Invalid:
        return True
    return False


def example(schema):
    if schema.get("enum"):
        return schema["enum"][-1]
    if schema.get("type") == "object":
        return {name: example(rule) for name, rule in schema.get("properties", {}).items()}
    if schema.get("type") == "array":
        return [example(schema.get("items", {}))]
    return {"integer": 7, "number": 2.5, "boolean": True}.get(str(schema.get("type")), "2024-01-05")


def test_a_real_catalogue_keeps_valid_calls_and_recovers_spoiled_ones(people, shared_data):
    path = shared_data / "routing" / "bfcl_live" / "skills.jsonl"
    recovered = 0
    for version in imports.import_file(people.author, path.name, path.read_bytes()).imported:
        schema = version.parameters
        checker, full = Checker(schema, subject="arguments"), example(schema)
        check(checker, {name: item for name, item in full.items() if name in schema.get("required", ())})
        expected = check(checker, full)
        spoiled = {
            name.replace("_", "-").swapcase(): (
                json.dumps(item) if schema["properties"][name].get("type", "string") != "string" else item
            )
            for name, item in full.items()
        }
        if full and not checker.problems(full):
            assert check(checker, spoiled) == expected, version
            recovered += 1
    assert recovered > 400
