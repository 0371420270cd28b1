import csv
import html
import io
import random
import re
from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from analytics import charts, gaps, reports, retention
from analytics.rollups import counting, reading
from analytics.rollups.tally import STATUSES
from skills.access import options
from skills.calls.models import RAN, Call, Payload, Route
from skills.core import spreadsheets
from skills.importers.history import intake
from skills.importers.history.fields import Reported
from tests.support.calls import log_calls


@pytest.fixture
def viewer(people, client):
    client.force_login(people.viewer, "django.contrib.auth.backends.ModelBackend")
    return client


@pytest.mark.parametrize("seed", range(3))
def test_rollups_equal_a_recount_with_late_and_repeated_imports_and_after_retention(
    people, approved, monkeypatch, seed
):
    monkeypatch.setattr(counting, "BATCH", 17)
    options.change(people.admin, call_days=20)
    chance, now = random.Random(seed), timezone.now()
    versions = [approved(name, domain=name[0]) for name in ("a1", "a2", "b1")]
    history = [
        {
            "version": chance.choice(versions),
            "caller": chance.choice([people.admin, people.operator]),
            "status": chance.choice(STATUSES),
            "at": now - timedelta(days=chance.uniform(0, 40)),
            "id": str(number),
        }
        for number in range(120)
    ]
    arrivals, seen = history + chance.choices(history, k=120), set()
    for call in chance.sample(arrivals, len(arrivals)):
        version = call["version"]
        told = Reported("", call["id"], call["at"], version.skill.name, call["status"], version.label, 5)
        report = intake.import_calls(call["caller"], [told])
        assert (report.imported, report.duplicates) == ((0, 1) if call["id"] in seen else (1, 0))
        seen.add(call["id"])
        if chance.random() < 0.1:
            chance.choice([counting.catch_up, retention.run])()
    counting.catch_up()
    retention.run()
    assert 0 < Call.objects.count() < len(history)

    keys = {
        "skill": lambda call: call["version"].skill_id,
        "version": lambda call: call["version"].pk,
        "domain": lambda call: counting.domain_key(call["version"].domain),
        "caller": lambda call: call["caller"].pk,
        "all": lambda call: 0,
    }
    for period in (None, reading.Period.last(9), reading.Period.last(15).before):
        within = [call for call in history if not period or period.start <= call["at"] < period.end]
        for scope, key_of in keys.items():
            for key, tally in reading.tallies(scope, set(map(key_of, history)), period).items():
                own = [call for call in within if key_of(call) == key]
                assert +tally.counts == Counter(call["status"] for call in own)
                assert tally.latency.total() == sum(call["status"] in RAN for call in own)


def test_payloads_requests_and_calls_each_have_their_own_retention(people, approved):
    options.change(people.admin, payload_days=1, request_days=3, call_days=5)
    version = approved()
    for days in (0, 2, 4, 6):
        (call,) = log_calls(version, people.agent, days_ago=days, query="Where?", message="Quotes it.")
        Payload.objects.create(call=call)
        Route.objects.create(at=call.at, caller=people.agent, query="Where?", matched=True, skill_ids=[])
    counting.catch_up()
    retention.run()

    kept = [(call.query, call.message, hasattr(call, "payload")) for call in Call.objects.all()]
    assert kept == [("Where?", "Quotes it.", True), ("Where?", "", False), ("", "", False)]
    assert (Route.objects.count(), reading.tally("all", 0).total) == (2, 4)


def test_hesitation_is_counted_once_whichever_call_arrives_first(people, approved):
    first, second = approved("first"), approved("second")
    for version, days_ago, query in (
        (second, 1, "Where?"),
        (first, 2, "where? "),
        (second, 0, "Where?"),
        (first, 0, "Else"),
    ):
        log_calls(version, people.agent, days_ago=days_ago, session="s", query=query)
        counting.catch_up()
    assert [reading.tally("skill", v.skill_id).details["hesitated"] for v in (first, second)] == [1, 0]


def test_a_long_session_is_not_read_whole_for_each_batch(people, approved, monkeypatch):
    monkeypatch.setattr(counting, "BATCH", 10)
    monkeypatch.setattr(counting, "_NEARBY", 25)
    versions, start = [approved("first"), approved("second")], timezone.now() - timedelta(days=1)
    for n in range(301):
        at = start + timedelta(seconds=n)
        log_calls(versions[n % 2], people.agent, at=at, session="s", query=f"Request {(n + 1) // 2}")
    sizes, read = [], counting._rows

    def measured(*args, **kwargs):
        sizes.append(len(rows := read(*args, **kwargs)))
        return rows

    monkeypatch.setattr(counting, "_rows", measured)
    counting.catch_up()
    assert [reading.tally("skill", v.skill_id).details["hesitated"] for v in versions] == [0, 150]
    assert max(sizes) == 25


def test_each_listed_count_leads_to_that_many_calls(people, approved, viewer):
    version = approved(domain="订单")
    log_calls(version, people.agent, "failed", 2, error_class="environment", error_code="TIMEOUT", attempts=3)
    for index in range(3):
        log_calls(
            version, people.agent, "invalid_params", errors=[{"field": f"lines[{index}].n", "reason": "No."}]
        )
    log_calls(version, people.agent, "no_data", 4, repairs=[{"field": "城市", "kind": "name", "note": ""}])
    log_calls(version, people.agent, count=5, days_ago=20)

    for query in ("", "domain=订单", "caller=agent", "skill=order.track&version=1"):
        page = viewer.get("/analytics", dict(pair.split("=") for pair in query.split("&") if pair))
        lines = [line for _title, some in page.context["lists"] for line in some]
        assert [count for _label, count, _link in lines] == [4, 2, 4, 0, 2, 2, 3, 4]
        assert all(viewer.get(link).context["page"].paginator.count == count for _label, count, link in lines)
        assert "Period before: 5" in page.text


@pytest.mark.parametrize(
    ("by", "name"), [("skill", "=发票"), ("domain", "@shop"), ("version", "=发票 v1"), ("caller", "agent")]
)
def test_a_breakdown_exports_as_csv_that_cannot_run(people, approved, viewer, by, name):
    log_calls(approved("=发票", domain="@shop"), people.agent, count=3, days_ago=40)
    dates = {
        "from": timezone.localdate() - timedelta(days=41),
        "to": timezone.localdate() - timedelta(days=39),
    }
    link = re.search(r'href="(/analytics/export[^"]*)"', viewer.get("/analytics", {"by": by, **dates}).text)[
        1
    ]
    data = viewer.get(html.unescape(link)).content
    (row,) = csv.DictReader(io.StringIO(data.decode("utf-8-sig")))
    assert data.startswith(b"\xef\xbb\xbf")
    assert (row["name"].removeprefix("'"), row["calls"], row["name"][0] in "=@") == (name, "3", False)


def test_an_export_has_the_order_of_the_table(people, approved, viewer):
    log_calls(approved("busy"), people.agent, count=3)
    log_calls(approved("failing"), people.agent, "failed")
    data = viewer.get("/analytics/export", {"sort": "failures"}).content.decode("utf-8-sig")
    assert [row["name"] for row in csv.DictReader(io.StringIO(data))] == ["failing", "busy"]


def test_numbers_stay_numbers_in_a_spreadsheet():
    assert spreadsheets.to_csv([[-1, "-1", " =A1"]]).decode("utf-8-sig") == '-1,"\'-1","\' =A1"\r\n'


def test_a_skill_that_was_never_called_is_in_the_table(people, approved):
    approved()
    whole, period = reports.subject(people.viewer), reading.Period.last(1)
    assert [part.label for part in reports.parts(whole, "skill", period)] == ["order.track"]


def test_unmatched_requests_are_grouped_and_shown_only_to_those_who_may_read_them(people):
    for query in (
        "Book a flight to Oslo",
        "book flights",
        "帮我订机票",
        "我要订机票",
        "Can you book my flight?",
        "Sing",
    ):
        Route.objects.create(caller=people.agent, query=query, matched=False, skill_ids=[])
    period = reading.Period.last(1)
    assert [(gap.count, len(gap.samples)) for gap in gaps.find(people.operator, period)] == [
        (3, 3),
        (2, 2),
        (1, 1),
    ]
    assert [gap.samples for gap in gaps.find(people.viewer, period)] == [[]] * 3


def test_the_success_chart_draws_the_threshold_that_is_set(people):
    options.change(people.admin, min_success_percent=95)
    assert charts.success({})["layout"]["shapes"][0]["y0"] == 0.95
