"""Generated and mangled input gets an answer, and never a crash."""

import json
import os
import random
import subprocess
import sys

from skills.core.errors import Refusal
from skills.importers import imports
from tests.support.mcp_upstream import McpUpstream
from tests.support.packages import package, zipped
from tests.support.server import CHECKOUT, Server, ok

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


def test_generated_requests_never_crash_the_api(upstream, tmp_path):
    # Notifications would go through a proxy that the environment names.
    with McpUpstream() as remote, Server(env={"no_proxy": "*"}) as server:
        server.live_skill(executor=upstream.executor([1]))
        admin, webhook = server.api("admin"), upstream.route("/hook", {})
        rows = {
            "principals": ok(admin.post("/principals", json={"name": "spare", "roles": ["viewer"]}))["name"],
            "keys": ok(admin.post("/keys", json={"principal": "spare"}))["id"],
            "servers": ok(admin.post("/servers", json={"url": remote.url, "prefix": "own"}))["server"]["id"],
            "channels": ok(admin.post("/channels", json={"name": "own", "url": webhook}))["id"],
        }
        env = {
            "SCHEMATHESIS_HOOKS": str(CHECKOUT / "tests/support/harmless.py"),
            "HARMLESS": json.dumps({"mcp": remote.url, "webhook": webhook, "rows": rows}),
        }
        words = [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/api/v1/schema"),
            *("--url", server.url, "--header", f"Authorization: {admin.headers['Authorization']}"),
            *("--checks", "not_a_server_error", "--phases", "fuzzing", "--mode", "all", "--seed", "1"),
            *("--max-examples", "8", "--request-timeout", "60", "--suppress-health-check", "all"),
        ]
        done = subprocess.run(
            words, cwd=tmp_path, env=os.environ | env, capture_output=True, text=True, timeout=900
        )
        assert done.returncode == 0, done.stdout[-6000:] + done.stderr
        assert "Traceback" not in server.log
        # The hooks ran: the spare key went in place of the run's own.
        assert ok(admin.get("/keys", params={"principal": "spare"}))["results"][-1]["state"] == "revoked"
