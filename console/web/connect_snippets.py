"""What the Connect page offers to paste. No snippet holds a key: most read $SKILLYARD_KEY."""

from string import Template
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from skills.core.jsontext import pretty


class Snippet(NamedTuple):
    id: str
    title: str
    help: str
    text: str


_WITH_CLIENT = """\
import os

from $module import $sdk
from skillyard_client import ${sdk}Model, Skillyard

model = ${sdk}Model($sdk(), os.environ["MODEL"])
with Skillyard("$base") as yard:
    chat = yard.chat(model)
    print(chat.say("Where is order 1042?").answer)
"""
_SDK_ALONE = """\
import os
import uuid

import httpx2
from $module import $sdk

yard = httpx2.Client(
    base_url="$base/api/v1",
    headers={"Authorization": "Bearer " + os.environ["SKILLYARD_KEY"]},
    timeout=120,
)
query = "Where is order 1042?"
asked = {"query": query, "session": uuid.uuid4().hex}
found = yard.post("/route", json={**asked, "format": "$module"}).raise_for_status().json()
tools = [t for t, r in zip(found["tools"], found["results"]) if not r["external"]]


def invoke(name, arguments):
    return yard.post(f"/skills/{name}/invoke", json={**asked, "arguments": arguments})


sdk, messages = $sdk(), [{"role": "user", "content": query}]
options = {"model": os.environ["MODEL"], **({"tools": tools} if tools else {})}
for _ in range(5):
"""
_OPENAI_ROUND = """\
    reply = sdk.chat.completions.create(messages=messages, **options).choices[0].message
    if not reply.tool_calls:
        print(reply.content)
        break
    messages.append(reply)
    for call in reply.tool_calls:
        answer = invoke(call.function.name, call.function.arguments)
        messages.append({"role": "tool", "tool_call_id": call.id, "content": answer.text})
"""
_ANTHROPIC_ROUND = """\
    reply = sdk.messages.create(messages=messages, max_tokens=4096, **options)
    if reply.stop_reason != "tool_use":
        print("".join(block.text for block in reply.content if block.type == "text"))
        break
    results = [
        {"type": "tool_result", "tool_use_id": b.id, "content": invoke(b.name, b.input).text}
        for b in reply.content
        if b.type == "tool_use"
    ]
    messages.append({"role": "assistant", "content": reply.content})
    messages.append({"role": "user", "content": results})
"""
_BEARER = '"Authorization: Bearer $SKILLYARD_KEY"'


def mcp(url: str) -> list[Snippet]:
    def servers(**server: Any) -> str:
        return pretty({"mcpServers": {"skillyard": server}})

    def add_to(file: str) -> str:
        return _("Add to %(file)s.") % {"file": file}

    run = _("Run in a terminal.")
    add = f'mcp add --scope user --transport http \\\n  skillyard "{url}" \\\n  --header {_BEARER}'
    codex = f'[mcp_servers.skillyard]\nurl = "{url}"\nbearer_token_env_var = "SKILLYARD_KEY"'
    cursor = servers(url=url, headers={"Authorization": "Bearer ${env:SKILLYARD_KEY}"})
    prompt = {"type": "promptString", "id": "skillyard-key", "description": "Skillyard key", "password": True}
    remote = {"type": "http", "url": url, "headers": {"Authorization": "Bearer ${input:skillyard-key}"}}
    vs_code = pretty({"inputs": [prompt], "servers": {"skillyard": remote}})
    # The value comes from `env`, because Claude Desktop on Windows splits an argument at its spaces.
    bridge = ["-y", "mcp-remote", url, "--header", "Authorization:${AUTH_HEADER}"]
    bridge += ["--allow-http"] if url.startswith("http:") else []
    desktop = servers(command="npx", args=bridge, env={"AUTH_HEADER": "Bearer YOUR_KEY"})
    desktop_help = _("Add to claude_desktop_config.json, with your key for YOUR_KEY. Needs Node.js.")
    return [
        Snippet("claude-code", "Claude Code", run, f"claude {add}"),
        Snippet("gemini-cli", "Gemini CLI", run, f"gemini {add}"),
        Snippet("codex", "Codex", add_to("~/.codex/config.toml"), codex),
        Snippet("cursor", "Cursor", add_to("~/.cursor/mcp.json"), cursor),
        Snippet("vs-code", "VS Code", _("Add to .vscode/mcp.json. It asks for the key once."), vs_code),
        Snippet("claude-desktop", "Claude Desktop", desktop_help, desktop),
    ]


def openai(base: str) -> list[Snippet]:
    return _python(base, "OpenAI", _OPENAI_ROUND)


def anthropic(base: str) -> list[Snippet]:
    return _python(base, "Anthropic", _ANTHROPIC_ROUND)


def _python(base: str, sdk: str, one_round: str) -> list[Snippet]:
    short, long = (
        Template(text).substitute(base=base, sdk=sdk, module=sdk.lower())
        for text in (_WITH_CLIENT, _SDK_ALONE + one_round)
    )
    needs = _("Set MODEL and %(variable)s too.") % {"variable": f"{sdk.upper()}_API_KEY"}
    about_client = _("It comes with the Skillyard package, runs calls in parallel, and retries safely.")
    return [
        Snippet("client", _("With Skillyard's client"), f"{about_client} {needs}", short),
        Snippet("sdk", _("With the SDK alone"), needs, long),
    ]


def curl(base: str) -> list[Snippet]:
    def request(path: str, body: str = "") -> str:
        sending = ['-H "Content-Type: application/json"', f"-d '{body}'"] if body else []
        return " \\\n  ".join([f'curl -sS "{base}/api/v1{path}"', f"-H {_BEARER}", *sending])

    formats = _("The other formats are openai-responses, anthropic, gemini, mcp and prompt.")
    route = request("/route", '{"query": "Where is order 1042?", "limit": 5}')
    invoke = request("/skills/$SKILL/invoke", '{"arguments": {}}')
    return [
        Snippet("tools", _("List the tools"), formats, request("/tools?format=openai")),
        Snippet("route", _("Find tools for a request"), _("The best come first."), route),
        Snippet("invoke", _("Call a skill"), _("Set SKILL to its alias, and fill in its arguments."), invoke),
    ]
