"""Runs the official MCP conformance scenarios that apply to a tools server. See docs/mcp.md."""

import subprocess
import sys
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.server import Server
from tests.support.upstream import Reply, Upstream

SUITE = ("npx", "--yes", "@modelcontextprotocol/conformance@0.2.0-alpha.12", "server")
CALLS = ("simple-text", "image", "audio", "embedded-resource", "mixed-content", "error")
BOTH = (
    "tools-list",
    *(f"tools-call-{name}" for name in CALLS),
    "json-schema-2020-12",
    "dns-rebinding-protection",
)
SCENARIOS = {
    "2025-11-25": (*BOTH, "server-initialize", "ping"),
    "2026-07-28": (*BOTH, "http-header-validation", "server-sse-multiple-streams"),
}
TEXT = {"type": "text", "text": "Some text."}
IMAGE = {"type": "image", "mimeType": "image/png", "data": "iVBORw0KGgo="}
RESOURCE = {"type": "resource", "resource": {"uri": "test://a", "mimeType": "text/plain", "text": "Inside."}}
# The suite calls tools by these names.
ANSWERS = {
    "test_simple_text": {"content": [TEXT]},
    "test_image_content": {"content": [IMAGE]},
    "test_audio_content": {"content": [{"type": "audio", "mimeType": "audio/wav", "data": "UklGRg=="}]},
    "test_embedded_resource": {"content": [RESOURCE]},
    "test_multiple_content_types": {"content": [TEXT, IMAGE, RESOURCE]},
    "test_error_handling": Reply({}, 400),
}
SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "$defs": {"address": {"$anchor": "addressDef", "type": "object"}},
    "properties": {
        "address": {"$ref": "#/$defs/address"},
        "floor": {"type": "integer"},
        "box": {"type": "string"},
    },
    "allOf": [{"anyOf": [{"required": ["address"]}, {"required": ["box"]}]}],
    "if": {"required": ["floor"]},
    "then": {"required": ["address"]},
    "else": {"minProperties": 1},
    "additionalProperties": False,
}


def keyed_proxy(server):
    """The suite sends no credentials. This adds the key, and changes nothing else."""
    authorization = server.api("agent").headers["Authorization"]

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            gateway = HTTPConnection("127.0.0.1", server.port)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            gateway.request(self.command, self.path, body, {**self.headers, "Authorization": authorization})
            answer = gateway.getresponse()
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.read())
            gateway.close()

        do_GET = do_POST = do_DELETE = relay

    proxy = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{proxy.server_port}/mcp"


def main():
    failures = 0
    with Server() as server, Upstream() as upstream:
        for name, answer in ANSWERS.items():
            server.live_skill(name, executor=upstream.executor(answer))
        server.live_skill("json_schema_2020_12_tool", parameters=SCHEMA, executor=upstream.executor({}))
        url = keyed_proxy(server)
        for revision, scenarios in SCENARIOS.items():
            for scenario in scenarios:
                words = [*SUITE, "--url", url, "--scenario", scenario, "--spec-version", revision]
                done = subprocess.run(words, capture_output=True, text=True, cwd=server.folder, timeout=300)
                print(
                    revision, scenario, f"FAILED\n{done.stdout}{done.stderr}" if done.returncode else "passed"
                )
                failures += bool(done.returncode)
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
