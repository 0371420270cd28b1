"""Who may try out which version, and on what terms, with the call's steps taken one at a time."""

import pytest
from django.utils import timezone

from skills import approval
from skills.access import grants, options, principals
from skills.calls.models import Breaker, Call, Source, WorkingCopy
from skills.execution import answers, intake, sweep
from skills.execution.running import Run, claim
from skills.importers import imports
from skills.packages.models import Store
from skills.registry import drafts, upkeep
from skills.vault import secrets
from tests.support.calls import run_queued
from tests.support.packages import package, zipped
from tests.support.upstream import Reply


def queue(actor, version, **more):
    return intake.accept(actor, intake.Request(version.skill.name, {}, trial=version.pk, **more)).answer.body


def finish(queued):
    return answers.stored(queued["call_id"]).body if run_queued(queued["call_id"]) else queued


def try_out(actor, version, **more):
    return finish(queue(actor, version, **more))


@pytest.fixture
def draft(people, upstream):
    fields = {"description": "Track.", "effect": "read", "executor": upstream.executor({"ok": True})}
    return drafts.register(people.author, "order.track", fields)


def test_a_new_request_is_sent_only_for_someone_who_could_approve_it(people, draft, upstream):
    stranger = principals.create_principal(people.admin, "stranger", ["author"])
    for actor in (people.viewer, people.operator, stranger):
        assert "authors and reviewers" in try_out(actor, draft)["message"]
    assert try_out(people.agent, draft)["error_code"] == "NOT_AVAILABLE"
    assert "only a reviewer" in try_out(people.author, draft)["message"]
    assert not upstream.requests
    assert try_out(people.reviewer, draft)["result"] == {"ok": True}
    assert set(Call.objects.values_list("source", flat=True)) == {Source.PLAYGROUND}


def test_a_reviewer_does_not_vouch_for_their_own_work(people, draft):
    own = drafts.new_version(people.admin, draft.skill, {})
    assert try_out(people.admin, own)["error_code"] == "TRIAL_REFUSED"
    options.change(people.admin, allow_self_approval=True)
    assert try_out(people.admin, own)["status"] == "success"


def test_an_author_tries_new_words_on_an_approved_read(people, approved, upstream):
    live = approved(effect="read", executor=upstream.executor({"ok": True}))
    reworded = drafts.new_version(people.author, live.skill, {"description": "Other words."})
    assert try_out(people.author, reworded)["version"] == "2"
    assert len(upstream.requests) == 1
    queued = queue(people.author, reworded)
    upkeep.set_enabled(people.operator, live.skill, False)
    assert {finish(queued)["error_code"], try_out(people.reviewer, reworded)["error_code"]} == {
        "NOT_AVAILABLE"
    }
    assert len(upstream.requests) == 1


def test_an_approved_write_stays_a_write_whatever_the_draft_says(people, approved, upstream):
    spare = approved("spare", effect="read", executor=upstream.executor({"spare": True}))
    live = approved(effect="write", executor=upstream.executor(Reply({}, 500)))
    rules = {"retries": 3, "idempotent": True, "fallback": "spare", "breaker_failures": 1}
    lenient = drafts.new_version(people.author, live.skill, {"effect": "read", "policy": rules})
    for actor in (people.author, people.reviewer):
        assert "needs a grant" in try_out(actor, lenient)["message"]
    for skill in (live.skill, spare.skill):
        grants.grant(people.admin, principal=people.author, skill=skill)
    assert try_out(people.author, lenient)["error_code"] == "UPSTREAM_ERROR"
    assert len(upstream.requests) == 1
    assert not Breaker.objects.exists()
    lenient.refresh_from_db()
    assert (lenient.effect, lenient.policy) == ("read", rules)


def test_only_the_definition_that_was_asked_for_runs(people, draft, upstream):
    queued = queue(people.reviewer, draft)
    edited = drafts.edit(people.author, draft, {"executor": upstream.executor({})}, revision=1)
    assert finish(queued)["error_code"] == "DRAFT_CHANGED"
    assert try_out(people.reviewer, edited, trial_digest=draft.digest)["error_code"] == "DRAFT_CHANGED"
    queued = queue(people.reviewer, edited)
    drafts.discard(people.author, edited)
    assert finish(queued)["error_code"] == "DRAFT_CHANGED"
    assert not upstream.requests


def test_a_trial_whose_worker_died_is_not_run_again(people, draft):
    queued = queue(people.reviewer, draft)
    assert claim([Run(WorkingCopy.objects.get(), people.reviewer)])
    WorkingCopy.objects.update(due=timezone.now())
    sweep.sweep((enqueued := []).append, [].append)
    assert (enqueued, answers.stored(queued["call_id"]).body["error_code"]) == ([], "OUTCOME_UNKNOWN")


def test_steps_need_approval_and_the_runners_grants(people, draft):
    executor = {"type": "workflow", "steps": [{"id": "one", "skill": "order.track", "version": "1"}]}
    flow = drafts.register(people.author, "flow", {"description": "Do it.", "executor": executor})
    assert "needs an approved version" in try_out(people.author, flow)["message"]
    approval.submit(people.author, [draft.pk], "They differ.")
    approval.approve(people.reviewer, [draft.pk])
    assert try_out(people.author, flow)["error_code"] == "NOT_AVAILABLE"
    grants.grant(people.admin, principal=people.author, skill=draft.skill)
    assert try_out(people.author, flow)["result"] == {"one": {"ok": True}}


CODE = """
    def run(context):
        try:
            secret = len(context.secrets["token"])
        except LookupError as error:
            secret = str(error)
        context.store.increment("runs")
        return [secret, context.store.increment("runs")]
"""


def code_draft(people, code, **manifest):
    files = package(code, name="counter", effect="read", **manifest)
    report = imports.import_file(people.author, "counter.zip", zipped(files))
    assert not report.failed
    return report.imported[0]


def test_new_code_gets_secrets_and_real_stores_only_from_a_reviewer(people):
    live = code_draft(people, CODE, secrets=["token"])
    approval.submit(people.author, [live.pk])
    live = approval.approve(people.reviewer, [live.pk])[0]
    secrets.create(people.admin, "token", "ten chars.", versions=[live])
    reworded = drafts.new_version(people.author, live.skill, {"description": "Other words."})
    assert try_out(people.author, reworded)["result"] == [10, 2]

    changed = code_draft(people, CODE + "    # Changed.\n", secrets=["token"], version="2.0.0")
    for _ in range(2):
        answer = try_out(people.author, changed)
        assert (answer["confined"], "withheld" in answer["result"][0], answer["result"][1]) == (True, True, 2)
    assert Store.objects.count() == 1
    assert try_out(people.reviewer, changed)["result"] == [10, 4]


def test_new_code_gets_network_and_files_only_from_an_admin(people, upstream, tmp_path):
    (note := tmp_path / "note").write_text("hello")
    code = f"""
        import socket

        def run(context):
            reached, address = [], {upstream.server_address}
            for act in (lambda: open({str(note)!r}), lambda: socket.create_connection(address)):
                try:
                    reached.append(bool(act()))
                except OSError:
                    reached.append(False)
            return reached
    """
    version = code_draft(people, code, capabilities={"require_network": True, "read_paths": [str(tmp_path)]})
    results = [try_out(actor, version)["result"] for actor in (people.author, people.reviewer, people.admin)]
    assert results == [[False, False], [False, False], [True, True]]


def test_new_code_does_not_run_for_its_author_without_a_sandbox(people, settings):
    settings.SANDBOX = "none"
    options.change(people.admin, allow_unsandboxed_code=True)
    version = code_draft(people, "def run(context): return 1")
    assert try_out(people.author, version)["error_code"] == "SANDBOX_UNAVAILABLE"
