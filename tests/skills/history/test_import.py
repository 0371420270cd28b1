from datetime import UTC, datetime, timedelta

import pytest

from skills.access import grants
from skills.audit.models import AuditEntry
from skills.calls.models import Call
from skills.importers.history import intake
from skills.rollout import releases
from skills.rollout.models import Rollout
from skills.routing import learning
from skills.routing.models import Example


def counts(report):
    return report["imported"], report["duplicates"], report["failed"]


def test_an_id_is_stored_once_for_each_importer(send, row, approved):
    version = approved()
    first = row(7, version=1, latency_ms=12.5, session="s", query="Where? password=hunter22")
    assert counts(send([first, row("7"), row("b", skill=version.skill.alias)])) == (2, 1, 0)
    assert counts(send([first])) == (0, 1, 0)
    call = Call.objects.get(external_id="7")
    assert (call.version, call.latency_ms, call.session, call.counted) == (version, 12.5, "s", False)
    assert call.query == "Where? password=[redacted]"
    assert counts(send([first], "admin")) == (1, 0, 0)
    assert version.skill.calls.count() == 3
    assert AuditEntry.objects.filter(action="calls.import").count() == 2


def test_ids_repeat_across_batches(send, row):
    size = intake.BATCH + 10
    assert counts(send([row(n % size) for n in range(size + 20)])) == (size, 20, 0)


def test_a_bad_call_costs_only_itself(send, row):
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    bad = [
        row(1, at=tomorrow),
        row(2, status="pending"),
        row(None),
        row(4, latency_ms=-1),
        row(5, skill="a\x00b"),
        row(6, query=["x"]),
        row(7, status="\ud800"),
    ]
    report = send([*bad, 3, row(0, query="a\x00\ud800", session="\x00", expected_skill="\ud800")])
    assert counts(report) == (1, 0, 8)
    named = [error["reason"].partition(":")[0] for error in report["errors"][:7]]
    assert named == ["at", "status", "id", "latency_ms", "skill", "query", "status"]
    assert report["errors"][1]["place"] == "entry 2"


def test_the_body_must_be_an_array(send, row):
    assert send(row(1), status=400)["errors"][0]["field"] == "body"
    assert counts(send([])) == (0, 0, 0)


def test_an_agent_cannot_tell_a_hidden_skill_from_none(send, row, approved, people):
    grants.grant(people.admin, principal=people.agent, skill=approved().skill)
    calls = [row(1, expected_skill="payroll"), row(2, skill="payroll")]
    before = send(calls, "agent")
    Call.objects.all().delete()
    approved("payroll")
    assert send(calls, "agent") == before
    assert counts(before) == (1, 0, 1)
    send(calls, "viewer", status=403)


def test_unknown_names_and_versions_are_kept(send, row, approved, client_of):
    approved()
    report = send([row(1, skill="天气"), row(2, skill="天气", status="failed"), row(3, version="9")])
    assert (counts(report), report["unregistered"]) == ((3, 0, 0), ["天气"])
    assert "no version 9" in report["warnings"][0]
    (listed,) = client_of("viewer").get("/api/v1/calls/unregistered").json()["results"]
    assert (listed["name"], listed["calls"], listed["succeeded"]) == ("天气", 2, 1)


def test_calls_made_during_a_rollout_count_for_it(send, row, approved, people):
    candidate = approved(approved().skill, description="Track a parcel.")
    rollout = releases.start(people.operator, candidate, 30)
    earlier = (datetime.now(UTC) - timedelta(hours=1)).isoformat()
    send([row(1, version="1"), row(2, version="2"), row(3), row(4, version="2", at=earlier)])
    Rollout.objects.update(pinned=[people.operator.pk])
    send([row(5, version="2")])
    counting = Call.objects.filter(rollout=rollout, share=30)
    assert sorted(counting.values_list("external_id", flat=True)) == ["1", "2"]


@pytest.mark.parametrize(
    ("role", "most", "weight"),
    [
        ("operator", learning.MOST_PER_SKILL, 1),
        ("agent", learning.MOST_UNCONFIRMED, learning.UNCONFIRMED_WEIGHT),
    ],
)
def test_the_expected_skill_is_feedback(send, row, approved, people, role, most, weight):
    approved()
    refund = approved("order.refund").skill
    grants.grant(people.admin, principal=people.agent, all=True)
    for start in (0, 150):
        calls = [row(n, query=f"refund {n}", expected_skill=refund.name) for n in range(start, start + 150)]
        send(calls, role)
    lessons = learning.lessons()[refund.pk]
    assert Call.objects.filter(expected_skill=refund).count() == 300
    assert (len(lessons), lessons[0].text, lessons[0].weight) == (most, "refund 299", weight)


def test_an_agent_does_not_overrule_a_person(send, row, approved, people):
    track, refund = approved().skill, approved("order.refund").skill
    grants.grant(people.admin, principal=people.agent, all=True)
    learning.teach(people.reviewer, track, ["Where is it?"])
    told = [("where is it?", refund), ("money back", track), ("Money back", refund)]
    send([row(n, query=text, expected_skill=skill.name) for n, (text, skill) in enumerate(told)], "agent")
    assert set(Example.objects.values_list("text", "skill")) == {
        ("Where is it?", track.pk),
        ("Money back", refund.pk),
    }
