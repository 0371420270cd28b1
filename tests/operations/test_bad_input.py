"""Generated and mangled input gets an answer, and never a crash."""

import json
import random
import resource
import subprocess
import sys

import pytest

from skills.core.errors import Refusal
from skills.importers import imports
from tests.support.packages import package, zipped
from tests.support.server import Server, ok

SCHEMA = {"type": "object", "required": ["a"], "properties": {"a": {"type": "array", "items": {"enum": [1]}}}}
BODY = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/A"}}}}
OPERATION = {"operationId": "op", "parameters": [{"name": "id", "in": "path", "schema": {"type": "string"}}]}
DOCUMENTS = [
    [{"name": "f", "description": "d", "parameters": SCHEMA, "tags": ["t"], "policy": {"retries": 1}}],
    {
        "format": 1,
        "name": "e",
        "version": "1",
        "description": "d",
        "executor": {"type": "mcp", "url": "http://a"},
    },
    {
        "openapi": "3.0.3",
        "info": {"title": "t"},
        "servers": [{"url": "https://{h}", "variables": {"h": {"default": "api.example.com"}}}],
        "security": [{"key": []}],
        "paths": {"/a/{id}": {"post": OPERATION | {"requestBody": BODY, "responses": {"200": BODY}}}},
        "components": {
            "schemas": {"A": SCHEMA},
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    },
]
FILES = [b"---\nname: a\ndescription: 'b: c'\nmetadata: {d: [1]}\n---\nText.", zipped(package())]
ODD = [None, True, -1, 1e308, "", "\x00", "#/paths", "a" * 300, [], [[]], [None], {}, {"$ref": "#"}, {"": {}}]


def mangled(value, chance):
    if not isinstance(value, dict | list) or not value or chance.random() < 0.15:
        return chance.choice(ODD)
    place = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy = value.copy()
    copy[place] = mangled(value[place], chance)
    return copy


def damaged(data, chance):
    at = chance.randrange(len(data))
    return (
        data[:at]
        + chance.choice([b"", b"\x00", b"\xff", b"[", b"*a", b"\n- "])
        + data[at + chance.randrange(4) :]
    )


def test_importers_report_whatever_they_are_given(people):
    chance, outcomes = random.Random(7), set()
    for number in range(900):
        data = json.dumps(mangled(chance.choice(DOCUMENTS), chance)).encode()
        if number % 3 == 0:
            data = damaged(chance.choice(FILES), chance)
        elif number % 10 == 1:
            data = zipped({"a/skillyard.json": data})
        try:
            report = imports.import_file(people.author, "file", data, prefix=f"p{number}")
        except Refusal:
            continue
        assert report.imported or report.failed, data
        outcomes.add(bool(report.imported))
    assert outcomes == {True, False}


def test_generated_requests_never_crash_the_api(fresh_server, upstream, tmp_path):
    server = fresh_server
    server.live_skill(executor=upstream.executor([1]))
    words = [
        *(
            sys.executable,
            "-m",
            "schemathesis.cli",
            "run",
            f"{server.url}/api/v1/schema",
            "--url",
            server.url,
        ),
        *("--header", f"Authorization: {server.api('admin').headers['Authorization']}"),
        *("--checks", "not_a_server_error", "--phases", "fuzzing", "--mode", "all"),
        *("--max-examples", "8", "--seed", "1", "--request-timeout", "60", "--suppress-health-check", "all"),
        # These would lock the run out, or reach for addresses and programs that the generator made up.
        *("--exclude-path-regex", "/(servers|channels|keys/|principals/)"),
    ]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr
    assert "Traceback" not in server.log


@pytest.fixture(scope="module")
def capped():
    with Server() as server:
        resource.prlimit(server.children()["web"], resource.RLIMIT_DATA, (2 << 30, 2 << 30))
        yield server


def nested(levels):
    return '{"a":' * levels + "1" + "}" * levels


def call(**fields):
    return lambda server, skill: server.invoke(skill, **fields)


def raw(text):
    return lambda server, skill: server.api("agent").post(f"/skills/{skill}/invoke", content=text)


def upload(name, make):
    def send(server, skill):
        return server.api("author").post("/imports/preview", files={"file": (name, make())})

    return send


def register(**fields):
    return lambda server, skill: server.api("author").post(
        "/skills", json={"name": f"{skill}.", "description": "d", **fields}
    )


def bundle(files, size=1):
    return zipped({"s/SKILL.md": FILES[0], **{f"s/{n}": "0" * size for n in range(files)}})


def laughs(levels):
    lines = [f"x{n}: &x{n} [{', '.join([f'*x{n - 1}' if n else 'a'] * 9)}]" for n in range(levels)]
    return "\n".join([*lines, "name: a", "description: d", "executor: {type: external}"])


def functions(count):
    return json.dumps([{"name": f"f{n}", "description": "d"} for n in range(count)])


LIMITS = {
    "body": (call(arguments={"a": "x" * 2_000_000}), raw("x" * 20_000_000)),
    "nesting": (raw(f'{{"arguments":{nested(62)}}}'), raw(f'{{"arguments":{nested(100_000)}}}')),
    "session": (call(session="s" * 256), call(session="s" * 100_000)),
    "query": (call(query="q " * 50_000), call(query="q " * 900_000)),
    "description": (register(description="d " * 8000), register(description="d " * 800_000)),
    "file": (
        upload("a.json", lambda: functions(1) + " " * 33_000_000),
        upload("a.json", lambda: " " * 99_000_000),
    ),
    "items": (upload("a.json", lambda: functions(10_000)), upload("a.json", lambda: functions(300_000))),
    "package files": (upload("a.zip", lambda: bundle(999)), upload("a.zip", lambda: bundle(60_000))),
    "unpacked size": (
        upload("a.zip", lambda: bundle(15, 1 << 20)),
        upload("a.zip", lambda: bundle(40, 16 << 20)),
    ),
    "YAML expansion": (upload("a.yaml", lambda: laughs(4)), upload("a.yaml", lambda: laughs(30))),
}


@pytest.mark.once
@pytest.mark.parametrize("limit", LIMITS)
def test_just_below_a_limit_works_and_far_above_it_is_refused(capped, upstream, limit):
    skill = capped.live_skill(
        parameters={"additionalProperties": True, "type": "object"}, executor=upstream.executor([1])
    )
    below, above = (send(capped, skill["skill"]) for send in LIMITS[limit])
    assert "failed" not in {row["outcome"] for row in ok(below).get("results", [])}
    assert above.status_code in (400, 413) or [row["outcome"] for row in ok(above)["results"]] == ["failed"]
    assert capped.is_healthy()
