"""Search, bulk changes, explanations of access, error pages and the home page's warnings."""

import pytest
from django.test import Client

from analytics import causes
from skills import access_check, bulk, search
from skills.access import grants, principals
from skills.audit.models import AuditEntry
from skills.calls.models import Call
from skills.core.errors import Forbidden
from skills.importers.servers.models import Server, Vanished
from skills.registry import upkeep
from skills.registry.models import Skill
from skills.rollout import serving


def failed_call(skill, caller, **fields):
    return Call.objects.create(skill=skill, skill_name=skill.name, caller=caller, status="failed", **fields)


def test_search_finds_chinese_without_spaces_and_keeps_principals_for_admins(people, approved, console):
    weather = approved("天气查询", description="查询一个城市的天气。").skill
    call = failed_call(approved().skill, people.agent, session="chat-17")
    assert search.find(people.viewer, "明天的天气怎么样").skills == [weather]
    assert search.find(people.viewer, "TRACK order").skills == [call.skill]
    assert search.find(people.viewer, "chat-").sessions == ["chat-17"]
    assert search.find(people.admin, "agen").principals == [people.agent]
    assert search.find(people.viewer, "agen").principals == []
    assert console("viewer").get("/search", {"q": call.pk}).url == f"/calls/{call.pk}"
    for odd in ("", "\x00", "%", "？", "x" * 5000):
        assert console("viewer").get("/search", {"q": odd}).status_code == 200


def test_a_bulk_change_that_one_skill_refuses_changes_none(people, approved):
    own, other = approved("a").skill, approved("b").skill
    bulk.apply(people.admin, bulk.Change.SET_TEAM, [other], team=None)
    entries = AuditEntry.objects.count()
    with pytest.raises(Forbidden):
        bulk.apply(people.author, bulk.Change.ADD_TAGS, [own, other], tags=["new"])
    assert [skill.tags for skill in Skill.objects.all()] == [[], []]
    assert AuditEntry.objects.count() == entries


def test_a_bulk_change_waits_for_confirmation(approved, console):
    sent = {"change": "archive", "ids": [approved(name).skill_id for name in "ab"]}
    assert "2 skills" in console("operator").post("/bulk/skills", sent).text
    assert Skill.objects.filter(archived_at=None).count() == 2
    console("operator").post("/bulk/skills", {**sent, "confirmed": ""})
    assert not Skill.objects.filter(archived_at=None).exists()


@pytest.mark.parametrize(
    ("effect", "terms", "reason"),
    [
        ("read", {"all": True}, "The role Agent has a grant for all skills."),
        ("write", {"domain": "order", "max_effect": "read"}, "that grant is read-only"),
        ("destructive", {"domain": "order"}, "needs a grant that names it"),
        ("write", {"domain": "stock"}, "covers it or its domain, order"),
    ],
)
def test_the_explanation_agrees_with_what_is_served(people, approved, effect, terms, reason):
    skill = approved(domain="order", effect=effect).skill
    grants.grant(people.admin, role="agent", **terms)
    upkeep.reload(skill)
    answer = access_check.explain(people.admin, people.agent, skill)
    assert answer.allowed == bool(serving.versions_for(people.agent))
    assert reason in answer.reasons[0]

    upkeep.set_enabled(people.admin, skill, False)
    gone = principals.update_principal(people.admin, people.agent, is_active=False)
    answer = access_check.explain(people.admin, gone, skill)
    assert not answer.allowed
    assert ("deactivated" in answer.reasons[0], "disabled" in answer.reasons[1]) == (True, True)


def test_a_cause_shows_its_message_only_to_those_who_may_read_payloads(people, approved):
    failed_call(approved().skill, people.agent, error_code="TIMEOUT", message="Private.")
    for actor, message in ((people.operator, "Private."), (people.viewer, "")):
        assert [cause.message for cause in causes.commonest(actor, Call.objects.all())] == [message]


def test_the_home_page_shows_failed_syncs_and_vanished_tools(approved, console):
    server = Server.objects.create(
        address="https://mcp.example.com", executor={}, last_error="It answered 502."
    )
    Vanished.objects.create(server=server, skill=approved().skill)
    text = console("viewer").get("/").text
    assert ("It answered 502." in text, "no longer lists it" in text) == (True, True)


def test_error_pages_keep_the_navigation_only_for_those_who_are_signed_in(console):
    refused = console("viewer").get("/audit")
    assert (refused.status_code, "signed in as viewer" in refused.text) == (403, True)
    assert "search-box" in console("viewer").get("/nowhere").text
    assert "search-box" not in Client().get("/nowhere").text


def test_a_crash_gets_a_page_that_hides_its_cause(console, monkeypatch):
    monkeypatch.setattr(search, "find", lambda *_: 1 / 0)
    client = console("viewer")
    client.raise_request_exception = False
    crashed = client.get("/search")
    assert (crashed.status_code, "Error 500" in crashed.text, "division" in crashed.text) == (
        500,
        True,
        False,
    )
