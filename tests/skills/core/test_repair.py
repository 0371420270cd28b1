import copy

import pytest

from skills.core.errors import Invalid
from skills.core.repair import repair
from skills.core.schemas import schema_problems
from skills.core.validation import Checker

INTEGER, NUMBER, STRING, BOOLEAN, OBJECT, NULL = (
    {"type": name} for name in ("integer", "number", "string", "boolean", "object", "null")
)
DATE, MOMENT = ({**STRING, "format": name} for name in ("date", "date-time"))
LEVEL = {"enum": ["ERROR", "in_progress"], "x-synonyms": {"ERROR": ["err", "错误"]}}


def holding(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def run(schema, arguments, may_complete=False):
    """The arguments, the repairs as (field, kind), and the fields that are still bad."""
    assert schema_problems(schema, "parameters") == []
    checker, sent = Checker(schema, subject="arguments"), copy.deepcopy(arguments)
    value, repairs = repair(arguments, checker, may_complete=may_complete)
    assert arguments == sent
    return value, [(r["field"], r["kind"]) for r in repairs], [p["field"] for p in checker.problems(value)]


@pytest.mark.parametrize(
    ("rule", "sent", "meant", "kind"),
    [
        (INTEGER, " -5 ", -5, "type"),
        (INTEGER, "5.0", 5, "type"),
        (INTEGER, "9007199254740993", 9007199254740993, "type"),
        (NUMBER, "19.99", 19.99, "type"),
        (BOOLEAN, "False", False, "type"),
        (OBJECT, '{"a": 1}', {"a": 1}, "type"),
        ({"type": "array"}, '["a"]', ["a"], "type"),
        ({"type": ["integer", "null"]}, "null", None, "type"),
        ({"anyOf": [INTEGER, NULL]}, "5", 5, "type"),
        ({"allOf": [{"description": "x"}, INTEGER]}, "5", 5, "type"),
        (LEVEL, "error", "ERROR", "enum"),
        (LEVEL, "In Progress", "in_progress", "enum"),
        (LEVEL, "Err", "ERROR", "synonym"),
        ({"anyOf": [LEVEL, NULL]}, "错误", "ERROR", "synonym"),
        ({"oneOf": [{"const": "a"}, {"const": "b"}]}, "B", "b", "enum"),
        ({"enum": ["1", "2"]}, 2, "2", "enum"),
        (DATE, "2024/1/5", "2024-01-05", "date"),
        (DATE, "2024年1月5日", "2024-01-05", "date"),
        (DATE, "13/02/2024", "2024-02-13", "date"),
        (DATE, "02/13/2024", "2024-02-13", "date"),
        (DATE, "Jan 5, 2024", "2024-01-05", "date"),
        (DATE, "5th January 2024", "2024-01-05", "date"),
        (DATE, "2024-01-05T00:00:00Z", "2024-01-05", "date"),
        (MOMENT, "2024/1/5 9:30 +0800", "2024-01-05T09:30:00+08:00", "date"),
        (MOMENT, "2024年1月5日下午3点5分", "2024-01-05T15:05:00", "date"),
        (MOMENT, "Jan 5, 2024 at 12:10 AM UTC", "2024-01-05T00:10:00Z", "date"),
    ],
)
def test_a_value_with_one_reading_is_mended(rule, sent, meant, kind):
    value, repairs, bad = run(holding("x", x=rule), {"x": sent})
    assert (value, repairs, bad) == ({"x": meant}, [("x", kind)], [])
    assert type(value["x"]) is type(meant)


@pytest.mark.parametrize(
    ("rule", "sent"),
    [
        *((INTEGER, text) for text in ("1,234", "007", "1.5", "1_000", "", None, "true")),
        *((NUMBER, text) for text in ("0.12345678901234567890123", "NaN", "1e999")),
        *((DATE, text) for text in ("01/02/2024", "1/2/24", "Jan 5", "2024/2/30", "2024-01-05T10:00:00Z")),
        (MOMENT, "2024/1/5 9:30 CST"),
        (BOOLEAN, "maybe"),
        (STRING, 123),
        (OBJECT, '{"amount": 12'),
        (OBJECT, "[1]"),
        ({"enum": ["mb", "MB"]}, "Mb"),
        ({"enum": ["1"]}, "-1"),
        ({"anyOf": [{"const": "mb"}, {"const": "MB"}]}, "Mb"),
    ],
)
def test_a_doubtful_value_is_left_to_the_error(rule, sent):
    assert run(holding("x", x=rule), {"x": sent}) == ({"x": sent}, [], ["x"])


@pytest.mark.parametrize(
    "sent", ["timeWindow", "time-window", "TIME_WINDOW", "time_windw", "tiem_window", "window", "span"]
)
def test_a_near_name_reaches_its_property(sent):
    schema = holding(time_window={**INTEGER, "x-aliases": ["span"]}, level=STRING)
    repairs = [("time_window", "name"), ("time_window", "type")]
    assert run(schema, {sent: "5"}) == ({"time_window": 5}, repairs, [])


@pytest.mark.parametrize(
    ("sent", "declared"),
    [
        ("min_price", "max_price"),
        ("price", "max_price"),
        ("start_date", "end_date"),
        ("id1", "id2"),
        ("address", "address2"),
        ("user_id", "order_id"),
        ("user_id", "id"),
        ("x_offset", "y_offset"),
        ("async", "sync"),
        ("county", "country"),
        ("employer", "employee"),
        ("time", "time_zone"),
        ("window", "time_window size_window"),
        ("开始日期", "结束日期"),
    ],
)
def test_a_name_of_another_meaning_is_not_taken(sent, declared):
    schema = holding(**dict.fromkeys(declared.split(), INTEGER))
    assert run(schema, {sent: 1}) == ({sent: 1}, [], [sent])


@pytest.mark.parametrize("sent", [{"time_window": 1, "window": 2}, {"timeWindow": 1, "window": 2}])
def test_a_rename_never_overwrites(sent):
    assert run(holding(time_window=INTEGER), sent)[:2] == (sent, [])


def test_blanks_are_dropped_only_where_they_are_optional_and_invalid():
    schema = holding(
        "d", a=INTEGER, b={**INTEGER, "default": 3}, c=STRING, d=INTEGER, e={"anyOf": [DATE, NULL]}
    )
    value, repairs, bad = run(schema, {"a": "", "b": None, "c": "", "d": None, "e": None})
    assert value == {"b": 3, "c": "", "d": None, "e": None}
    assert (repairs, bad) == ([("a", "empty"), ("b", "empty"), ("b", "default")], ["d"])


def test_only_harmless_defaults_are_applied():
    schema = holding(
        "needed",
        "missing",
        needed={"default": 1},
        missing=STRING,
        wrong={**INTEGER, "default": "none"},
        null={"default": None},
        clashing={"default": 1},
        given=INTEGER,
        options={**holding(size={"default": 9}), "default": {}},
    ) | {"not": {"required": ["clashing", "given"]}}
    value, _repairs, bad = run(schema, {"given": 1})
    assert (value, bad) == ({"given": 1, "needed": 1, "options": {"size": 9}}, ["missing"])


def test_a_union_is_mended_by_the_branch_that_was_meant():
    cat = holding("kind", kind={"const": "cat"}, age=INTEGER, lives={"default": 9})
    dog = holding("kind", kind={"const": "dog"}, age=STRING, tricks={"default": 0})
    schema = holding(pets={"type": "array", "items": {"oneOf": [cat, dog]}})
    value, _repairs, bad = run(schema, {"pets": [{"kind": "Cat", "age": "3"}, '{"kind": "dog", "Age": "3"}']})
    assert value["pets"] == [{"kind": "cat", "age": 3, "lives": 9}, {"kind": "dog", "age": "3", "tricks": 0}]
    assert bad == []


def test_a_recursive_schema_is_followed_and_its_defaults_end():
    node = holding(size=INTEGER, child={"$ref": "#/$defs/node", "default": {}})
    schema = {"$ref": "#/$defs/node", "$defs": {"node": node}}
    assert run(schema, {"child": {"child": {"Size": "1"}}})[0] == {"child": {"child": {"size": 1}}}
    assert run(schema, {})[0] == {"child": {}}


def test_work_that_would_never_end_is_given_up():
    options = [holding(name, next={"$ref": "#"}, n=INTEGER) for name in "abcd"]
    value = {"n": "1"}
    for _level in range(40):
        value = {"next": value}
    assert repair(value, Checker({"anyOf": options}, subject="arguments"), may_complete=False) == (value, [])


@pytest.mark.parametrize(
    "text",
    [
        '```json\n{"a": "it\'s, ]", "b": true}\n```',
        "{'a': 'it\\'s, ]', 'b': True,}",
        '{a: "it\'s, ]", b: true}',
        '"{\\"a\\": \\"it\'s, ]\\", \\"b\\": true}"',
    ],
)
def test_slips_of_syntax_are_mended_for_any_skill(text):
    expected = ({"a": "it's, ]", "b": True}, [("arguments", "syntax")], [])
    assert run(holding(a=STRING, b=BOOLEAN), text) == expected


@pytest.mark.parametrize(
    "text",
    [
        '{"a": 1} {"a": 2}',
        '{"a": 1 "b": 2}',
        '{"a": 1 2}',
        "{'a': 1, 'a': 2}",
        '{"a": NaN}',
        "a",
        '{"a": "b}',
    ],
)
def test_text_that_needs_a_guess_is_refused(text):
    with pytest.raises(Invalid) as refusal:
        run(holding(a={}), text, may_complete=True)
    assert refusal.value.problems[0]["field"] == "arguments"


@pytest.mark.parametrize("text", ['{"a": 12', '{"a": 12,', '{"a": 12, "b', "```json\n{'a': 12, 'b':"])
def test_truncated_text_is_completed_only_when_allowed(text):
    assert run(holding(a=INTEGER), text, may_complete=True) == ({"a": 12}, [("arguments", "truncated")], [])
    assert run(holding(x=OBJECT), {"x": text}, may_complete=True)[0] == {"x": {"a": 12}}
    with pytest.raises(Invalid, match="cut off"):
        run(holding(a=INTEGER), text)


@pytest.mark.parametrize("nothing", [None, "", " ", "null", "{}"])
def test_nothing_stands_for_no_arguments(nothing):
    assert run(holding(), nothing) == ({}, [], [])


def test_the_report_is_bounded_and_repeats_no_value():
    checker = Checker(holding(pins={"items": INTEGER}), subject="arguments")
    value, repairs = repair({"Pins": ["987654"] * 500}, checker, may_complete=False)
    assert (value, len(repairs)) == ({"pins": [987654] * 500}, 101)
    assert "987654" not in str(repairs)


def test_errors_list_allowed_values_through_references():
    modes = {"oneOf": [{"const": letter} for letter in "abcdefg"]}
    schema = holding("level", level={"$ref": "#/$defs/level"}, mode=modes) | {"$defs": {"level": LEVEL}}
    assert {p["field"]: p["reason"] for p in Checker(schema, subject="x").problems({"mode": "z"})} == {
        "level": 'Required. Allowed: "ERROR", "in_progress".',
        "mode": 'Must be one of: "a", "b", "c", "d", "e", "f", "g".',
    }


@pytest.mark.parametrize(
    "rule",
    [
        {"x-aliases": "window"},
        {"x-aliases": ["other"]},
        {"x-synonyms": {"A": ["a"]}},
        {"enum": ["A"], "x-synonyms": {"A": "a"}},
        {"enum": ["A"], "x-synonyms": {"B": ["b"]}},
        {"enum": ["A", "B"], "x-synonyms": {"A": ["x"], "B": ["x"]}},
    ],
)
def test_malformed_aliases_and_synonyms_are_refused(rule):
    [problem] = schema_problems(holding(x=rule, other=STRING), "parameters")
    assert problem["field"] == f"parameters.properties.x.{list(rule)[-1]}"
