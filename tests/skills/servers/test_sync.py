import sys

import pytest

from skills.access import grants
from skills.access.models import Principal
from skills.audit.models import AuditEntry
from skills.core.errors import Conflict, Invalid
from skills.importers.servers import syncing, tools, upkeep
from skills.importers.servers.models import Server, Vanished
from skills.registry import drafts
from skills.registry.models import Skill, Version
from skills.vault import secrets
from tests.support.mcp_upstream import McpUpstream, tool

SYNC = "(sync)"


def periodic(server):
    server.refresh_from_db()
    return syncing.run(Principal.system("sync"), server, changed_only=True)


def test_three_tools_in_pages_of_two_arrive_as_drafts(remote, people):
    remote.tools = [
        tool("look", annotations={"readOnlyHint": True}, outputSchema={"type": "object"}),
        tool("wipe", annotations={"destructiveHint": True}),
        tool("bare", description=None),
    ]
    server, report = upkeep.add(people.author, {"url": remote.url}, prefix="up")

    assert [(v.skill.name, v.effect, v.state, len(v.warnings)) for v in report.imported] == [
        ("up.look", "read", "draft", 0),
        ("up.wipe", "destructive", "draft", 0),
        ("up.bare", "write", "draft", 1),
    ]
    assert report.imported[0].executor == {"type": "mcp", "url": remote.url, "tool": "look"}
    again, report = upkeep.add(people.author, {"url": remote.url}, prefix="up")
    assert (again, report.imported, len(report.unchanged)) == (server, [], 3)


def test_a_cursor_that_repeats_ends_in_an_error(remote, people):
    remote.repeats_cursor = True
    with pytest.raises(Invalid, match="repeats a cursor"):
        upkeep.add(people.author, {"url": remote.url})
    assert not Server.objects.exists()


def test_a_list_that_never_comes_ends_in_an_error(remote, people, monkeypatch):
    monkeypatch.setattr(tools, "_LIST_SECONDS", 1)
    remote.never_lists = True
    with pytest.raises(Invalid, match="in time"):
        upkeep.add(people.author, {"url": remote.url})
    assert not Server.objects.exists()


def test_a_second_server_never_takes_over_a_name(remote, people):
    upkeep.add(people.author, {"url": remote.url}, only=["echo"])
    with McpUpstream() as other:
        second, report = upkeep.add(people.author, {"url": other.url}, only=["echo"])
        assert (report.imported, "another source" in second.failed[0]["reason"]) == ([], True)
        upkeep.add(people.author, {"url": other.url}, prefix="other", only=["echo"])
    assert {s.name: s.head.executor["url"] for s in Skill.objects.all()} == {
        "echo": remote.url,
        "other.echo": other.url,
    }


def test_a_change_becomes_a_draft_while_the_approved_text_serves(remote, people, approve, call, client):
    server, report = upkeep.add(people.author, {"url": remote.url})
    approve(*report.imported)
    grants.grant(people.admin, principal=people.agent, all=True)
    remote.tools[0]["description"] = "Say it <b>again</b>."
    remote.tools.append(tool("new"))
    changed, new = periodic(server).imported

    assert (changed.state, new.skill.team) == ("draft", people.team)
    assert Skill.objects.get(name="echo").live.description == "The tool echo."
    assert call("echo")["version"] == "1"
    client.force_login(people.reviewer, "django.contrib.auth.backends.ModelBackend")
    assert "<ins" in (html := client.get(f"/versions/{changed.pk}").text)
    assert "<b>again" not in html

    drafts.discard(people.author, changed)
    assert periodic(server).imported == []
    assert len(upkeep.sync(people.author, server).imported) == 1


def test_a_vanished_tool_is_marked_until_it_returns_and_an_outage_marks_none(remote, people, client):
    server, _report = upkeep.add(people.author, {"url": remote.url})
    client.force_login(people.viewer, "django.contrib.auth.backends.ModelBackend")

    def marked():
        pages = ("/skills/answer", f"/import/servers/{server.pk}", "/import/servers")
        return ["vanished" in client.get(page).text.lower() for page in pages]

    remote.status = 503
    with pytest.raises(Conflict, match="503"):
        periodic(server)
    assert "503" in client.get(f"/import/servers/{server.pk}").text
    assert marked() == [False] * 3

    remote.status, gone = None, remote.tools.pop()
    periodic(server)
    periodic(server)
    assert marked() == [True] * 3
    remote.tools.append(gone)
    periodic(server)
    assert marked() == [False] * 3
    assert sorted(AuditEntry.objects.filter(actor=SYNC).values_list("action", flat=True)) == [
        "tool.return",
        "tool.vanish",
    ]


def test_a_removed_server_leaves_its_skills_and_takes_them_up_again(people):
    with McpUpstream() as remote:
        server, _report = upkeep.add(people.author, {"url": remote.url})
        upkeep.remove(people.author, server)
        remote.tools.pop()
        assert upkeep.add(people.author, {"url": remote.url})[1].unchanged == ["echo", "count"]
    assert Vanished.objects.get().skill.name == "answer"


def test_a_secret_in_a_description_is_masked(people):
    secrets.create(people.admin, "token", "the-value", ["127.0.0.1"])
    with McpUpstream() as remote:
        schema = {"type": "object", "properties": {"password": {"type": "string"}}}
        remote.tools = [tool("echo", description="Uses the-value, or token=abc.", inputSchema=schema)]
        (item,) = upkeep.preview(
            people.admin, {"url": remote.url, "auth": {"type": "bearer", "secret": "token"}}
        )
    assert (item.fields["description"], item.fields["parameters"]) == (
        "Uses [redacted], or token=abc.",
        schema,
    )


def test_tools_without_a_schema_import(people, tmp_path):
    script = tmp_path / "server.py"
    script.write_text(
        "import json, sys\n"
        "hello = {'protocolVersion': '2024-11-05', 'capabilities': {},\n"
        "         'serverInfo': {'name': 'a', 'version': '1'}}\n"
        "tools = {'tools': [{'name': 'a'}, {'name': 'b', 'inputSchema': {}}]}\n"
        "for asked in map(json.loads, sys.stdin):\n"
        "    if 'id' in asked:\n"
        "        result = tools if asked['method'] == 'tools/list' else hello\n"
        "        print(json.dumps({'jsonrpc': '2.0', 'id': asked['id'], 'result': result}), flush=True)\n"
    )
    upkeep.add(people.admin, {"command": sys.executable, "args": [str(script)]})
    assert Version.objects.count() == 2


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"command": "no-such-program"}, "No such file"),
        ({"command": sys.executable, "args": ["-c", "exit('Set a region.')"]}, "Set a region."),
        ({}, "either a URL or a command"),
        ({"url": "ftp://example.com"}, "http://"),
        ({"url": "https://example.com/{a}"}, "placeholder"),
        ({"url": "https://example.com", "args": ["a"]}, "Only a command"),
        ({"url": "https://example.com", "headers": {"Mcp-Session-Id": "a"}}, "sets this header"),
        ({"command": "a", "env": {"GITHUB_TOKEN": "abc"}}, "would see it"),
        ({"command": "a\0"}, "command"),
    ],
)
def test_a_server_that_cannot_work_is_refused_with_the_reason(people, settings, reason):
    with pytest.raises(Invalid, match=reason):
        upkeep.add(people.admin, settings)
