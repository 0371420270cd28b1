"""The Connect page's snippets, run as they are pasted."""

import json
import os
import shutil
import subprocess
import sys
import tomllib

import pytest

from tests.support.console import follow, sign_in
from tests.support.fixtures import missing
from tests.support.server import CHECKOUT


@pytest.fixture(scope="module")
def shown(server, browser):
    """{tab: {id: text}}"""
    with browser.new_context() as context:
        page = sign_in(context.new_page(), server, "viewer")
        follow(page, "Connect")
        tabs = {}
        for tab in ("MCP clients", "Search mode", "OpenAI SDK", "Anthropic SDK", "curl"):
            follow(page, tab)
            page.locator("a[aria-current]", has_text=tab).wait_for()
            page.wait_for_load_state()
            texts = page.locator("pre[id]").evaluate_all("all => all.map(pre => [pre.id, pre.textContent])")
            tabs[tab.split()[0].lower()] = dict(texts)
    return tabs


def run(command, agent, **env):
    env = {"PATH": os.environ["PATH"], "SKILLYARD_KEY": agent.key, **env}
    done = subprocess.run(command, cwd=CHECKOUT, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("snippet", ["client", "sdk"])
def test_the_python_snippets_answer_with_a_skill(shown, agent, upstream, scripted, snippet):
    track = agent.skill(executor=upstream.executor({"at": "Lyon"}))
    agent.skill(description="Runs in another agent.")
    scripted.will([("a", track, {})], "In Lyon.")
    assert (
        run([sys.executable, "-c", shown[scripted.provider][snippet]], agent, **scripted.env) == "In Lyon.\n"
    )
    assert (scripted.offered(), scripted.results()[0][1]["result"]) == ([track], {"at": "Lyon"})


def test_the_curl_snippets_list_find_and_call(shown, agent, upstream):
    shutil.which("curl") or missing("Needs curl.")
    track = agent.skill(executor=upstream.executor({"at": "Lyon"}))
    got = {id: json.loads(run(["sh", "-c", text], agent, SKILL=track)) for id, text in shown["curl"].items()}
    assert got["tools"]["tools"][0]["function"]["name"] == got["route"]["results"][0]["skill"] == track
    assert got["invoke"]["result"] == {"at": "Lyon"}


@pytest.mark.parametrize(("tab", "path"), [("mcp", "/mcp"), ("search", "/mcp?mode=search")])
def test_the_mcp_snippets_parse_and_name_the_endpoint(shown, server, agent, tab, path):
    texts, url = shown[tab], server.url + path
    assert tomllib.loads(texts["codex"])["mcp_servers"]["skillyard"]["url"] == url
    assert json.loads(texts["cursor"])["mcpServers"]["skillyard"]["url"] == url
    assert json.loads(texts["vs-code"])["servers"]["skillyard"]["url"] == url
    assert url in json.loads(texts["claude-desktop"])["mcpServers"]["skillyard"]["args"]
    for id in ("claude-code", "gemini-cli"):
        words = run(["sh", "-c", f"printf '%s\\n' {texts[id]}"], agent).splitlines()
        assert words[-3:] == [url, "--header", f"Authorization: Bearer {agent.key}"]
