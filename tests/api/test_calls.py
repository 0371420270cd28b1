from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from skills.calls.models import WorkingCopy
from skills.registry.models import Skill
from tests.support.upstream import Reply

RESULT = {"where": "Hangzhou", "token": "t-1"}
PARAMETERS = {"properties": {"order": {"type": "string"}}}


@pytest.fixture(autouse=True)
def skill(api, approved, upstream):
    api.admin.create("/grants", {"principal": "agent", "all": True})
    return approved(executor=upstream.executor(RESULT), parameters=PARAMETERS).skill


def test_the_caller_polls_and_gets_the_result(api, call):
    pending = api.agent.get(f"/calls/{call(run=False)}")
    assert (pending["status"], pending["result"]) == ("pending", None)

    path = f"/calls/{call(arguments={'order': 'A1'}, session='s', query='Where?')}"
    expected = {
        "skill": "order.track",
        "version": "1",
        "status": "success",
        "caller": "agent",
        "session": "s",
    }
    logged = {**RESULT, "token": "[redacted]"}
    assert api.agent.get(path).items() >= {**expected, "result": logged, "query": "Where?"}.items()
    assert api.operator.get(path)["result"] == logged
    WorkingCopy.objects.all().delete()
    assert api.agent.get(path)["result"] == logged


def test_payloads_are_for_those_who_may_read_them(api, call):
    paths = [
        "/calls",
        f"/calls/{call(arguments={'order': 'PRIVATE'}, query='PRIVATE')}",
        f"/calls/{call(arguments={'PRIVATE': 1})}",
    ]

    for path in paths:
        for reader in (api.admin, api.reviewer, api.operator, api.author, api.agent):
            assert "PRIVATE" in str(reader.get(path))
    for reader in (api.viewer, api.joining("outsider", ["author"])):
        shown = str([reader.get(path) for path in paths])
        assert "PRIVATE" not in shown
        assert "Hangzhou" not in shown
        assert reader.column("/calls", "payload_hidden") == [True, True]


def test_an_agent_sees_only_its_own_calls(api, call):
    call_id = call()
    other = api.joining("other", ["agent"])

    assert other.get("/calls")["count"] == 0
    assert other.get(f"/calls/{call_id}", 404) == other.get(f"/calls/{uuid4()}", 404)


def test_a_refusal_tells_the_cause_to_staff_but_not_to_the_agent(api, call):
    api.operator.post("/skills/order.track/disable")
    path = f"/calls/{call()}"

    shown = api.agent.get(path)
    assert (shown["status"], shown["error_code"], shown["detail"]) == ("failed", "NOT_AVAILABLE", None)
    assert "disabled" in api.operator.get(path)["detail"]


def test_the_log_is_filtered(api, call, skill):
    good, bad, refused = call(session="a"), call(arguments={"order": 1}), call("nothing")

    expected = {
        "": [refused, bad, good],
        f"skill={skill.alias}": [bad, good],
        "version=1": [bad, good],
        "status=success": [good],
        "status=failed": [refused],
        "session=a": [good],
    }
    for query, ids in expected.items():
        assert api.viewer.column(f"/calls?{query}", "call_id") == ids
    assert api.viewer.faults("GET", "/calls?status=fine&since=soon") == {"status", "since"}


def test_figures_count_refusals_and_bad_arguments_apart(api, call):
    call(), call(), call(arguments={"order": 1}), call("nothing")

    everything = api.viewer.get("/figures")
    one = api.viewer.get("/skills/order.track/figures?days=1")

    expected = {"calls": 2, "success_rate": 1, "invalid_params": 1}
    assert everything["total"].items() >= {**expected, "refused": 1}.items()
    assert one["total"].items() >= {**expected, "refused": 0}.items()
    assert sum(slot["figures"]["calls"] for slot in one["series"]) == 2
    assert one["versions"] == [{"version": "1", "figures": one["total"]}]
    assert api.viewer.faults("GET", "/figures?days=0") == {"days"}


def test_flags_name_failing_and_unused_skills(api, approved, call, upstream):
    approved("broken", executor=upstream.executor(Reply({}, 404)))
    approved("idle")
    Skill.objects.filter(name="idle").update(went_live_at=timezone.now() - timedelta(days=31))
    for _ in range(6):
        call("broken"), call()

    flags = api.viewer.get("/flags")["results"]

    assert [(flag["skill"], flag["kind"]) for flag in flags] == [
        ("broken", "low_success"),
        ("idle", "unused"),
    ]
    assert flags[0]["evidence"]["failures"] == 6
