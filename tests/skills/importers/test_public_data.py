"""Declarations that other people wrote."""

import json

from jsonschema import Draft202012Validator

from skills import approval
from skills.access import grants
from skills.execution import intake
from skills.importers import imports
from skills.registry.aliases import LEGAL
from skills.registry.models import Skill


def load(people, path, prefix=""):
    report = imports.import_file(people.author, path.name, path.read_bytes(), prefix=prefix)
    assert report.failed == []
    return report


def approve(people, versions):
    approval.submit(people.author, [version.pk for version in versions])
    approval.approve(people.reviewer, [version.pk for version in versions])


def test_a_whole_catalogue_imports_and_is_approved_in_bulk(people, shared_data):
    path = shared_data / "routing" / "bfcl_live" / "skills.jsonl"
    declared = [json.loads(line) for line in path.read_bytes().splitlines()]

    versions = load(people, path).imported
    approve(people, versions)

    assert [(v.skill.name, v.description) for v in versions] == [
        (d["name"], d["description"]) for d in declared
    ]
    assert Skill.objects.exclude(live=None).count() == 515
    assert len(load(people, path).unchanged) == 515


def test_loose_declarations_come_out_as_expected(people, shared_data):
    folder = shared_data / "imports" / "functions"
    expected = json.loads((folder / "expected.json").read_text())
    for file_name, wanted in expected["files"].items():
        prefix = file_name.removesuffix(".json")
        versions = load(people, folder / file_name, prefix).imported
        approve(people, versions)

        assert [version.skill.name for version in versions] == [f"{prefix}.{n}" for n in wanted["names"]]
        for name, version in zip(wanted["names"], versions, strict=True):
            schema, facts = version.parameters, wanted["functions"][name]
            Draft202012Validator.check_schema(schema)
            assert schema["type"] == "object"
            assert sorted(schema.get("required", [])) == sorted(facts["required"])
            assert {key: rule.get("type") for key, rule in schema["properties"].items()} == facts["types"]
    assert Skill.objects.exclude(live=None).count() == expected["total_functions"]


def test_names_that_collide_when_shortened_get_distinct_aliases(people, shared_data):
    versions = load(people, shared_data / "cases" / "dotted-and-long-names" / "input.json").imported
    aliases = {version.skill.alias for version in versions}
    assert len(aliases) == 4
    assert all(map(LEGAL.fullmatch, aliases))


def test_punctuation_is_kept_as_typed(people, shared_data):
    path = shared_data / "cases" / "punctuation-in-description" / "input.json"
    declared = {tool["name"]: tool["description"] for tool in json.loads(path.read_text())["tools"]}
    assert {v.skill.name: v.description for v in load(people, path).imported} == declared


def test_an_empty_string_stands_for_no_arguments(people, shared_data, upstream):
    case = json.loads((shared_data / "cases" / "empty-arguments" / "input.json").read_text())
    tools = [{**tool, "executor": upstream.executor({})} for tool in case["tools"]]
    approve(people, imports.import_file(people.author, "tools.json", json.dumps(tools).encode()).imported)
    grants.grant(people.admin, principal=people.agent, all=True)

    first, second = (
        intake.accept(people.agent, intake.Request(call["function"]["name"], call["function"]["arguments"]))
        for call in case["tool_calls"]
    )

    assert first.work
    assert second.answer.body["errors"] == [{"field": "queue", "reason": "Required."}]
