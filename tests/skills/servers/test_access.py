import json

import pytest

from skills.access import principals
from skills.checks import results
from skills.core.errors import Forbidden
from skills.importers import imports
from skills.importers.servers import upkeep
from skills.importers.servers.models import Server
from skills.registry import drafts
from skills.registry.models import Skill
from tests.support.mcp_upstream import McpUpstream

COMMAND = {"type": "mcp", "command": "no-such-program"}
FIELDS = {"description": "A tool.", "executor": COMMAND}


def test_only_an_admin_sets_a_command_but_an_author_edits_its_words(people):
    author = people.author
    plain = drafts.register(author, "plain", {"description": "Plain."})
    made = drafts.register(people.admin, "made", FIELDS, team=people.team)
    server = Server.objects.create(address="stdio:a", executor=COMMAND, team=people.team)
    changes = [
        {"args": ["-c"]},
        {"env": {"A": "b"}},
        {"cwd": "/tmp"},
        {"tool": "other"},
        {"command": "other"},
    ]
    for attempt in (
        lambda: drafts.register(author, "mine", FIELDS),
        lambda: drafts.new_version(author, plain.skill, FIELDS),
        lambda: drafts.new_version(author, plain.skill, {}, base=made),
        lambda: drafts.edit(author, plain, FIELDS, revision=1),
        *(lambda c=c: drafts.edit(author, made, {"executor": COMMAND | c}, revision=1) for c in changes),
        lambda: upkeep.preview(author, COMMAND),
        lambda: upkeep.add(author, COMMAND),
        lambda: upkeep.sync(author, server),
        lambda: upkeep.remove(author, server),
    ):
        with pytest.raises(Forbidden, match="Only an admin"):
            attempt()
    report = imports.import_file(author, "tools.json", json.dumps([{"name": "filed", **FIELDS}]).encode())
    assert "Only an admin" in report.failed[0]["reason"]

    assert drafts.edit(author, made, {"description": "Better."}, revision=1).executor == COMMAND
    assert drafts.new_version(author, made.skill, {**FIELDS, "description": "Best."}).executor == COMMAND


def test_an_unapproved_tool_is_tried_only_by_a_reviewer(people, call):
    with McpUpstream() as remote:
        (draft,) = upkeep.add(people.author, {"url": remote.url}, only=["echo"])[1].imported
        child = drafts.register(people.admin, "child", FIELDS, team=people.team)
        for version in (draft, child):
            refused = call(version.skill.name, caller=people.author, trial=version.pk)
            assert refused["error_code"] == "TRIAL_REFUSED"
        assert remote.ran == []
        assert call("echo", caller=people.reviewer, trial=draft.pk)["status"] == "success"


def test_a_draft_cannot_pass_an_approved_write_off_as_a_read(people, live):
    live({"url": "https://example.com/mcp"}, "send")
    executor = {"type": "mcp", "url": "https://example.com/mcp", "headers": {"A": "b"}}
    for tool, writes in (("send", True), ("look", False)):
        fields = {"description": "A read.", "effect": "read", "executor": executor | {"tool": tool}}
        assert results.has_side_effects(drafts.register(people.author, f"a_{tool}", fields)) == writes


def test_an_author_sends_no_secret_and_keeps_to_their_team(people):
    stranger = principals.create_principal(people.admin, "stranger", ["author"])
    with McpUpstream() as remote:
        with pytest.raises(Forbidden, match="sends the secret"):
            upkeep.preview(people.author, {"url": remote.url, "auth": {"type": "bearer", "secret": "token"}})
        server, _report = upkeep.add(people.author, {"url": remote.url})
        with pytest.raises(Forbidden):
            upkeep.remove(stranger, server)
        upkeep.remove(people.author, server)
        with pytest.raises(Forbidden, match="Another team"):
            upkeep.add(stranger, {"url": remote.url})
    assert {skill.team for skill in Skill.objects.all()} == {people.team}
