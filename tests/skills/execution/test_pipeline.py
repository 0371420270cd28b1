"""The steps of a call one at a time, for the orders of events that a running server seldom shows."""

from datetime import timedelta

import pytest
from cryptography.fernet import Fernet
from django.utils import timezone

from skills.access import grants
from skills.calls.models import Breaker, Call, Payload, Status, WorkingCopy
from skills.core.egress import AllowList
from skills.execution import answers, intake, records, sweep
from skills.execution.running import Run, claim
from skills.registry import upkeep
from skills.rollout import releases
from tests.support.calls import run_queued
from tests.support.upstream import Reply


@pytest.fixture
def queue(people, approved, upstream):
    def accept(effect="write", reply=None, **request):
        if not Call.objects.exists():
            parameters = {"additionalProperties": True, "type": "object"}
            version = approved(effect=effect, parameters=parameters, executor=upstream.executor(reply))
            grants.grant(people.admin, principal=people.agent, skill=version.skill)
        return intake.accept(people.agent, intake.Request("order.track", **request)).answer.body["call_id"]

    return accept


def sweep_when_overdue():
    """The calls that were enqueued again, and those that were ended."""
    WorkingCopy.objects.update(due=timezone.now())
    sweep.sweep((enqueued := []).append, (ended := []).append)
    return enqueued, ended


def claim_and_die():
    work = WorkingCopy.objects.get()
    assert claim([Run(work, work.call.caller)])
    return work


def test_a_repeated_message_runs_the_call_once(queue, upstream):
    call_id = queue()
    assert [run_queued(call_id), run_queued(call_id)] == [[call_id], []]
    assert len(upstream.requests) == 1


def test_a_lost_message_is_sent_again_but_not_too_soon(queue):
    call_id = queue()
    sweep.sweep(pytest.fail, pytest.fail)
    assert sweep_when_overdue() == ([call_id], [])


def test_a_call_that_was_queued_before_the_kill_switch_does_not_run(queue, people, upstream):
    call_id = queue()
    upkeep.set_enabled(people.operator, Call.objects.get().skill, False)

    assert run_queued(call_id)
    assert answers.stored(call_id).http_status == 404
    assert not upstream.requests


def test_a_queued_call_needs_a_grant_for_the_version_that_it_will_run(people, approved, upstream):
    skill = approved(executor=upstream.executor({})).skill
    releases.start(people.operator, approved(skill, effect="destructive"), 100)
    grants.grant(people.admin, principal=people.agent, all=True)
    named = grants.grant(people.admin, principal=people.agent, skill=skill)
    call_id = intake.accept(people.agent, intake.Request(skill.name)).answer.body["call_id"]
    grants.remove_grant(people.admin, named)

    assert run_queued(call_id)
    assert answers.stored(call_id).http_status == 404
    assert not upstream.requests


def test_a_call_queued_for_a_candidate_whose_breaker_then_opens_runs_on_stable(people, approved, upstream):
    skill = approved(executor=upstream.executor(["stable"])).skill
    rollout = releases.start(people.operator, approved(skill, executor=upstream.executor(["candidate"])), 100)
    grants.grant(people.admin, principal=people.agent, all=True)
    call_id = intake.accept(people.agent, intake.Request(skill.name)).answer.body["call_id"]
    Breaker.objects.create(version=rollout.candidate, open_until=timezone.now() + timedelta(minutes=1))

    assert run_queued(call_id)
    assert answers.stored(call_id).body["result"] == ["stable"]
    assert Call.objects.values_list("version__label", "share").get() == ("1", None)


def test_a_call_that_nobody_takes_expires(queue):
    call_id = queue()
    Call.objects.update(at=timezone.now() - timedelta(hours=2))
    assert sweep_when_overdue() == ([], [call_id])
    assert answers.stored(call_id).body["error_code"] == "EXPIRED"


def test_a_worker_that_lost_its_lease_cannot_change_the_outcome(queue):
    call_id = queue()
    work = claim_and_die()
    assert sweep_when_overdue() == ([], [call_id])

    work.call.status = Status.SUCCESS
    assert not records.finish(work, records.Ending({}))
    assert Call.objects.get().error_code == "OUTCOME_UNKNOWN"


def test_a_read_that_keeps_killing_workers_is_given_up(queue):
    call_id = queue("read")
    for _ in range(sweep.MAX_CLAIMS - 1):
        claim_and_die()
        assert sweep_when_overdue() == ([call_id], [])
    claim_and_die()
    assert sweep_when_overdue() == ([], [call_id])
    assert Call.objects.get().attempts == sweep.MAX_CLAIMS


def test_a_call_sealed_with_a_lost_key_still_ends(queue, settings):
    call_id = queue()
    claim_and_die()
    settings.ENCRYPTION_KEYS = (Fernet.generate_key().decode(),)
    assert sweep_when_overdue() == ([], [call_id])


def test_an_address_off_the_allow_list_fails_the_call_for_good(queue, settings, upstream):
    settings.EGRESS_ALLOW = AllowList.parse([])
    run_queued(call_id := queue())

    answer = answers.stored(call_id).body
    assert (answer["status"], answer["error_code"], answer["recoverable"]) == (
        "failed",
        "EGRESS_DENIED",
        False,
    )
    assert not upstream.requests


def test_the_caller_gets_all_and_the_log_keeps_a_part(queue):
    result = "x" * 50_000
    call_id = queue(reply=result, arguments={"password": "correct horse"})
    assert "correct horse" not in WorkingCopy.objects.get().arguments
    run_queued(call_id)

    assert answers.stored(call_id).body["result"] == result
    payload = Payload.objects.get()
    assert (payload.arguments, len(payload.result)) == (
        {"password": "[redacted]"},
        records.MAX_LOGGED_CHARACTERS,
    )


def test_only_spent_working_copies_are_erased(queue):
    done, waiting = queue(), queue()
    run_queued(done)
    sweep.erase_working_copies()
    assert answers.stored(done)

    WorkingCopy.objects.update(due=timezone.now())
    sweep.erase_working_copies()
    assert [str(work.pk) for work in WorkingCopy.objects.all()] == [waiting]
    assert Call.objects.count() == 2


def test_a_skill_that_has_used_up_its_inner_calls_still_falls_back(people, approved, upstream, monkeypatch):
    monkeypatch.setattr("skills.execution.running.MAX_INNER_CALLS", 0)
    approved("spare", effect="read", executor=upstream.executor({"from": "spare"}))
    policy = {"fallback": "spare", "retries": 0}
    approved("main", effect="read", executor=upstream.executor(Reply({}, 500)), policy=policy)
    grants.grant(people.admin, principal=people.agent, all=True)
    assert run_queued(call_id := intake.accept(people.agent, intake.Request("main")).answer.body["call_id"])
    assert answers.stored(call_id).body["result"] == {"from": "spare"}
