"""What the OpenAPI reader makes of a document."""

import json

import pytest
import yaml

from skills.core import jsontext
from skills.core.validation import Checker
from skills.importers import documents
from skills.importers.items import Item, Unreadable
from skills.importers.openapi import source
from skills.registry import definition
from skills.registry.kinds.http import places

TEXT = {"type": "string"}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def read(paths, base_url="", **more):
    document = {"openapi": "3.0.3", "servers": [{"url": "https://api.example.com"}], "paths": paths, **more}
    return list(documents.read(json.dumps(document).encode(), base_url=base_url))


def posting(schema, schemas=None, required=True, **more):
    body = {"required": required, "content": {"application/json": {"schema": schema}}}
    (item,) = read({"/a": {"post": {"requestBody": body}}}, components={"schemas": schemas or {}}, **more)
    definition.checked(item.fields)
    return item


def accepts(item, arguments):
    return not Checker(item.fields["parameters"], subject="arguments").problems(arguments)


def test_public_documents_give_the_expected_operations(shared_data):
    folder = shared_data / "imports" / "openapi"
    for name, expected in json.loads((folder / "expected.json").read_text())["files"].items():
        items = {item.place: item for item in documents.read((folder / name).read_bytes())}
        assert len({item.name for item in items.values()}) == expected["operation_count"]
        for operation in expected["operations"]:
            item = items[f"{operation['method']} {operation['path']}"]
            whole = definition.checked(item.fields)
            assert operation["operationId"] in (None, item.name)
            assert "#/components" not in json.dumps(whole["parameters"])
            sent = {
                f"{place}:{sent_as}" + "*" * (argument in whole["parameters"].get("required", ()))
                for argument, (place, sent_as) in places(whole["executor"]).items()
                if "body" not in place
            }
            assert sent == {p for p in operation["parameters"] if not p.startswith("body:")}
            assert not operation["body_media_types"] or whole["executor"]["body"] != "none"


def test_public_cases(shared_data):
    (ticket,) = documents.read((shared_data / "cases/nullable-enum/input.yaml").read_bytes())
    nulls = {"hours": None, "level": None}
    assert accepts(ticket, nulls)
    assert not accepts(ticket, {"level": "mid"})
    assert not Checker(ticket.fields["result_schema"], subject="result").problems(nulls)

    (folder,) = documents.read((shared_data / "cases/recursive-ref/input.yaml").read_bytes())
    assert accepts(folder, {"title": "a", "children": [{"title": "b", "children": []}]})
    assert not accepts(folder, {"children": []})
    assert not accepts(folder, {"title": "a", "children": [{}]})


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"type": "number", "minimum": 0, "exclusiveMinimum": True}, [0.5], [0]),
        ({"type": "number", "maximum": 1, "exclusiveMaximum": False}, [1], [2]),
        ({"type": "string", "enum": [1, 22], "maxLength": 1.0}, ["1"], [1, "22"]),
        ({"allOf": [ref("Level")], "nullable": True}, [None, "low"], ["mid"]),
        ({"anyOf": [ref("Level"), {"nullable": True}]}, [None, "low"], [3]),
        ({"oneOf": [TEXT, {"type": "integer"}], "nullable": True}, [None, 1], [[]]),
        ({"allOf": [ref("Named"), {"properties": {"n": TEXT}}]}, [{"name": "a", "n": "b"}], [{"n": "b"}]),
        (ref("Named"), [{"name": "a"}], [{"name": "a", "id": 1}, {"name": "a", "other": 1}]),
        ({"anyOf": [ref("Named"), {"type": "object"}]}, [{"other": 1}], [1]),
        (ref("Pet"), [{"kind": "cat", "lives": 9}, {"kind": "dog", "bark": "x"}], [{"lives": 9}]),
        ({"type": "array", "items": [TEXT, {"type": "integer"}]}, [["a", 1]], [[1]]),
        ({"type": "string", "pattern": "(", "minLength": "2", "required": True}, ["ab"], ["a"]),
        ({"definitions": {"T": TEXT}, "items": {"$ref": "#/definitions/T"}}, [["a"]], [[1]]),
        ({"allOf": [{"properties": {"next": ref("Link")}}, {}]}, [{"next": {"next": {}}}], [{"next": 1}]),
    ],
)
def test_a_schema_keeps_its_meaning(schema, good, bad):
    schemas = {
        "Level": {"type": "string", "enum": ["low", "high"]},
        "Named": {
            "type": "object",
            "required": ["id", "name"],
            "properties": {"id": {"type": "integer", "readOnly": True}, "name": TEXT},
            "additionalProperties": False,
        },
        "Pet": {
            "required": ["kind"],
            "properties": {"kind": TEXT},
            "oneOf": [ref("Cat"), ref("Dog")],
            "discriminator": {"propertyName": "kind"},
        },
        "Cat": {"allOf": [ref("Pet"), {"properties": {"lives": {"type": "integer"}}}]},
        "Dog": {"allOf": [ref("Pet"), {"properties": {"bark": TEXT}}]},
        "Link": {"type": "object", "properties": {"next": {"allOf": [ref("Link"), {"minProperties": 0}]}}},
    }
    item = posting({"properties": {"x": schema}}, schemas)
    assert [value for value in good + bad if accepts(item, {"x": value})] == good


def test_an_optional_body_is_absent_or_whole():
    item = posting({"required": ["a", "b"], "properties": dict.fromkeys("abc", TEXT)}, required=False)
    fits = [
        names for names in ("", "a", "b", "c", "ab", "ac", "abc") if accepts(item, dict.fromkeys(names, "x"))
    ]
    assert fits == ["", "ab", "abc"]
    problems = Checker(item.fields["parameters"], subject="arguments").problems({"c": "x"})
    assert [problem["field"] for problem in problems] == ["a", "b"]


def test_a_default_in_a_body_is_told_but_not_filled_in():
    item = posting({"properties": {"size": {"type": "integer", "default": "5"}}})
    assert item.fields["parameters"]["properties"]["size"] == {
        "type": "integer",
        "description": "(default: 5)",
    }


def test_a_reference_to_another_file_is_not_followed(upstream):
    remote = {"$ref": upstream.route("/pet.json", TEXT)}
    item = posting({"properties": {"pet": remote}})
    (left_out,) = read({"/a": {"get": {"operationId": "find", "parameters": [remote]}}})

    assert accepts(item, {"pet": {"any": 1}})
    assert "Only local references" in item.warnings[0]
    assert (left_out.place, "Only local references" in left_out.reason) == ("GET /a (find)", True)
    assert not upstream.requests


def test_names_are_unique_legal_and_independent_of_order():
    ids = {
        "/a": "list",
        "/b": "list",
        "/c": "repos/get",
        "/d": "repos_get",
        "/e": "x" * 200,
        "/pets/{id}": None,
    }
    paths = {path: {"get": {"operationId": name}} for path, name in ids.items()}
    names = {item.place: item.name for item in read(paths)}

    assert names == {item.place: item.name for item in read(dict(reversed(paths.items())))}
    assert len(set(names.values())) == len(ids)
    assert all(len(name) <= 128 and "/" not in name for name in names.values())
    assert (names["GET /d"], names["GET /pets/{id}"]) == ("repos_get", "get_pets_by_id")


def test_the_method_gives_the_effect():
    items = read({"/a": {method: {} for method in ("get", "head", "post", "patch", "delete")}})
    assert [item.fields["effect"] for item in items] == ["read", "read", "write", "write", "destructive"]


@pytest.mark.parametrize(
    ("server", "base_url", "url"),
    [
        (
            {"url": "https://{r}.example.com/v1/", "variables": {"r": {"default": "eu"}}},
            "",
            "eu.example.com/v1",
        ),
        ({"url": "https://api.example.com/v1"}, "https://test.example.com/", "test.example.com"),
        ({"url": "/v1"}, "https://test.example.com", "test.example.com/v1"),
        ({"url": "/v1"}, "https://test.example.com/v2", "test.example.com/v2"),
        ({"url": "/v1"}, "", "base-url.invalid/v1"),
        ({"url": "https://{tenant}.example.com"}, "", "base-url.invalid"),
    ],
)
def test_the_address(server, base_url, url):
    (item,) = read({"/a": {"get": {}}}, base_url, servers=[server])
    assert item.fields["executor"]["url"] == f"https://{url}/a"
    assert ("base_url" in " ".join(item.warnings)) == ("invalid" in url)


def test_a_huge_recursive_schema_is_loosened_to_fit():
    def model(n):
        links = {f"link{i}": ref(f"M{(n * 7 + i) % 2000}") for i in range(8)}
        return {"type": "object", "properties": {"name": TEXT | {"description": "word " * 50}, **links}}

    item = posting(ref("M0"), {f"M{n}": model(n) for n in range(2000)})
    deep = {"name": "a"}
    for _level in range(20):
        deep = {"link7": deep}

    assert "accept any value" in item.warnings[-1]
    assert accepts(item, deep)
    assert not accepts(item, {"link1": {"name": 1}})


def test_a_long_chain_of_schemas_stays_storable():
    chain = {f"M{n}": {"type": "object", "properties": {"next": ref(f"M{n + 1}")}} for n in range(200)}
    assert jsontext.tidy(posting(ref("M0"), chain | {"M200": TEXT}).fields)


def test_work_past_the_limit_is_refused_by_name(monkeypatch):
    monkeypatch.setattr(source, "MAX_WRITTEN_BYTES", 2000)
    found = read({f"/{n}": {"get": {"operationId": f"op{n}"}} for n in range(20)})
    assert (type(found[0]), found[-1].place) == (Item, "GET /19 (op19)")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("openapi: 4.0.0", "Only OpenAPI 3"),
        ("openapi: 3.1.0\nwebhooks: {}", "no operations"),
        ("openapi: 3.1.0\npaths: {/a: {$ref: '#/paths/~1a'}}", "circle"),
        ("a: " + "[" * 400_000, "nest"),
        ("a: " + "[" * 70 + "]" * 70, "nested too deeply"),
        ("a: 1\nb: \x07", "control character at line 2"),
        ("paths: {}", "must give its version"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "written out",
        ),
        ('{"openapi": "3.0.0",\n"paths": {,}}', "line 2"),
        ("just words", "not an OpenAPI document"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unusable_file_says_why(text, reason):
    first = next(documents.read(text.encode()))
    assert isinstance(first, Unreadable)
    assert reason in first.reason


def test_a_malformed_part_never_breaks_the_reader():
    operation = {
        "operationId": "a",
        "tags": ["t"],
        "security": [{"key": ["s"]}],
        "parameters": [{"name": "q", "in": "query", "style": "form", "schema": {"items": ref("A")}}],
        "requestBody": {
            "content": {"multipart/form-data": {"schema": ref("A"), "encoding": {"f": {"style": "form"}}}}
        },
        "responses": {"200": {"content": {"application/json": {"schema": ref("A")}}}},
    }
    field = {"type": "string", "enum": ["a"], "format": "binary", "nullable": True, "minLength": 1}
    schema = {"allOf": [{"required": ["f"]}], "anyOf": [{}], "properties": {"f": field, "g": dict(field)}}
    scheme = {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/t"}}}
    document = {
        "openapi": "3.1.0",
        "servers": [{"url": "https://{h}", "variables": {"h": {"default": "example.com"}}}],
        "paths": {"/a": {"post": operation}},
        "components": {"schemas": {"A": schema}, "securitySchemes": {"key": scheme}},
    }

    def spoil(node):
        for key, value in list(node.items() if isinstance(node, dict) else enumerate(node)):
            for node[key] in (None, True, -1, "x", [], [[]], [{}], {}, {"a": []}):
                assert list(documents.read(json.dumps(document).encode()))
            node[key] = value
            if isinstance(value, dict | list):
                spoil(value)

    spoil(document)


def test_the_format_is_recognised_from_the_content():
    entry = {"name": "ping", "description": "Check a host.", "executor": {"type": "external"}}
    texts = [
        json.dumps(entry),
        f"{json.dumps(entry)}\n" * 2,
        *map(yaml.dump, (entry, [entry], {"tools": [entry]})),
    ]
    for text in texts:
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            assert {item.name for item in documents.read(text.encode(encoding))} == {"ping"}


def test_yaml_is_read_as_its_author_meant_at_any_size():
    text = """
swagger: 2.0
host: api.example.com
x-country: &country {name: country, in: query, type: string, enum: [NO, 1.10, 2024-01-01]}
paths:
  /a:
    get: {parameters: [*country], responses: {200: {schema: {description: Fine}}}}
"""
    for padding in ("", "# comment\n" * 30_000):
        (item,) = documents.read((text + padding).encode())
        assert item.fields["parameters"]["properties"]["country"]["enum"] == ["NO", "1.10", "2024-01-01"]
        assert item.fields["result_schema"] == {"description": "Fine"}
