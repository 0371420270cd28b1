"""The pages that show the catalogue and its calls."""

import html
import re
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from analytics.rollups import counting
from skills import approval
from skills.access import grants, keys
from skills.calls.models import Payload
from skills.importers import imports
from skills.registry import drafts
from skills.registry.models import Skill
from skills.rollout import releases
from tests.support.calls import log_calls

LISTS = ["/", "/skills", "/analytics", "/calls", "/approvals", "/approvals/drafts", "/approvals/decided"]
LISTS += ["/rollouts", "/audit", "/access", "/access/grants", "/access/teams"]


def listed(client, query=""):
    return [row.skill.name for row in client.get(f"/skills?{query}").context["rows"]]


@pytest.fixture
def troubled(people, approved):
    failing, fine, idle = approved("failing"), approved("fine"), approved("idle")
    log_calls(failing, people.agent, "failed", 9)
    log_calls(failing, people.agent, "success", 3)
    log_calls(fine, people.agent, "success", 30)
    Skill.objects.filter(pk=idle.skill_id).update(went_live_at=timezone.now() - timedelta(days=40))


def test_the_list_filters_and_sorts_by_health(console, troubled):
    client = console("viewer")
    assert listed(client) == ["failing", "fine", "idle"]
    assert listed(client, "flag=any") == ["failing", "idle"]
    assert listed(client, "flag=unused") == ["idle"]
    assert listed(client, "sort=calls") == ["fine", "failing", "idle"]
    assert listed(client, "sort=-success") == ["idle", "fine", "failing"]


def test_a_flag_on_the_home_page_leads_to_the_calls_that_it_counts(console, troubled):
    client = console("viewer")
    home = client.get("/").text
    assert "Failed 9 of 12 calls" in home
    assert "Never called in its 40 days live" in home
    link = html.unescape(re.search(r'href="([^"]+)">Failing calls', home)[1])
    assert client.get(link).context["page"].paginator.count == 9


def test_each_bar_leads_to_as_many_calls_as_it_is_high(people, console, approved):
    version, client = approved(), console("viewer")
    client.cookies["skillyard_zone"] = "Asia%2FShanghai"
    for hours in range(0, 100, 7):
        log_calls(version, people.agent, "failed" if hours % 2 else "success", days_ago=hours / 24)
    (_, volume), *_ = client.get("/analytics?days=7").context["charts"]
    bars = [
        (y, link) for trace in volume["data"] for y, link in zip(trace["y"], trace["customdata"], strict=True)
    ]
    assert sum(y for y, _ in bars) == 15
    assert all(client.get(link).context["page"].paginator.count == y for y, link in bars)


@pytest.mark.parametrize(("role", "shown"), [("viewer", False), ("author", True), ("operator", True)])
def test_payloads_and_requests_are_only_for_those_who_may_read_them(people, console, approved, role, shown):
    private = {"query": "private-query", "message": "private-message", "error_code": "E"}
    (call,) = log_calls(approved(), people.agent, "failed", **private)
    Payload.objects.create(call=call, arguments={"a": "private-argument"}, detail="private-detail")
    pages = console(role).get("/calls").text + console(role).get(f"/calls/{call.pk}").text
    assert len(set(re.findall(r"private-\w+", pages))) == (4 if shown else 0)


def test_only_admins_see_grants_in_a_skills_history(people, console, approved):
    grants.grant(people.admin, principal=people.agent, skill=approved("a").skill)
    assert "Granted" in console("admin").get("/skills/a/history").text
    assert "Granted" not in console("viewer").get("/skills/a/history").text


def test_lists_take_a_fixed_number_of_queries(people, console, approved):
    def grow(name):
        version = approved(name)
        log_calls(version, people.agent, "failed", 6)
        releases.start(people.operator, approved(version.skill, description="Next."))
        grants.grant(people.admin, principal=people.agent, skill=version.skill)
        keys.create_key(people.admin, people.agent)
        drafts.new_version(people.author, version.skill, {})
        approval.submit(people.author, [drafts.new_version(people.author, version.skill, {}).pk])
        counting.catch_up()

    def queries(path):
        client.get(path)
        with CaptureQueriesContext(connection) as made:
            assert client.get(path).status_code == 200
        return len(made)

    client = console("admin")
    grow("first")
    few = {path: queries(path) for path in LISTS}
    for number in range(4):
        grow(f"more{number}")
    assert {path: queries(path) for path in LISTS} == few


@pytest.mark.parametrize("path", LISTS)
def test_a_mangled_address_never_breaks_a_page(console, troubled, path):
    query = "page=x&days=9999&sort=--&since=never&until=0001-01-01T00:00%2B14"
    query += "&rollout=1e99&status=?&state=?&q=%25_%27"
    assert console("admin").get(f"{path}?{query}").status_code == 200


@pytest.mark.parametrize("path", ["/nothing", "/skills/nothing", "/versions/99", f"/rollouts/{10**30}"])
def test_what_does_not_exist_gets_a_page_that_says_so(console, path):
    response = console("admin").get(path)
    assert (response.status_code, "Not found" in response.text) == (404, True)


def test_an_upload_with_nothing_ticked_imports_nothing(console):
    file = SimpleUploadedFile("t.json", b'[{"name": "a", "description": "d"}]')
    assert console("author").post("/import", {"file": file, "only": "[]"}).status_code == 200
    assert not Skill.objects.exists()


def test_an_import_can_be_watched_growing(console, people):
    client = console("author")
    before = client.get("/import/progress").json()["count"]
    imports.import_file(people.author, "t.json", b'[{"name": "a", "description": "d"}]')
    assert client.get("/import/progress").json()["count"] == before + 1
