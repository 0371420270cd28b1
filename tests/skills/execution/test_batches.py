"""Calls that share a message or a commit, and must still each have their own fate."""

import json
import random
from collections import Counter, defaultdict
from contextlib import suppress
from unittest.mock import Mock

import pytest
from django.db import OperationalError

from console.runtime.logs import JsonFormatter
from skills.access import grants, keys
from skills.calls.models import Breaker, Call, Payload, WorkingCopy
from skills.core import commits
from skills.execution import answers, breaker, crew, intake, records, worker
from skills.execution.outlook import outlook
from skills.execution.places import Places
from tests.support.calls import run_queued
from tests.support.upstream import Reply


@pytest.fixture
def skill(people, approved, upstream):
    def make(name, reply=lambda request: request.json, **policy):
        parameters = {"type": "object", "properties": {"n": {"type": "integer"}, "text": {"type": "string"}}}
        version = approved(name, parameters=parameters, executor=upstream.executor(reply), policy=policy)
        grants.grant(people.admin, principal=people.agent, skill=version.skill)
        return name

    return make


def accept(actor, *requests):
    return intake.accept_all([intake.Asked(actor, request, outlook()) for request in requests])


def ids(tickets):
    return [ticket.answer.body["call_id"] for ticket in tickets]


def test_each_call_of_a_batch_meets_its_own_checks(people, skill):
    free, single = skill("free"), skill("single", concurrency_limit=1)
    tickets = accept(
        people.agent,
        intake.Request(free, {"n": 1}),
        intake.Request(free, {"n": "many"}),
        intake.Request("missing"),
        *[intake.Request(single)] * 2,
        *[intake.Request(free, {"n": 2}, idempotency_key="once")] * 2,
    )
    assert [ticket.answer.http_status for ticket in tickets] == [202, 422, 404, 202, 429, 202, 202]
    assert [bool(ticket.work) for ticket in tickets] == [True, False, False, True, False, True, False]
    assert {str(pk) for pk in Call.objects.values_list("pk", flat=True)} == set(ids(tickets))


@pytest.mark.parametrize("seed", range(8))
def test_batches_let_in_as_many_as_the_limits_allow_and_each_key_once(people, skill, seed):
    chance = random.Random(seed)
    slots, rate = chance.randint(1, 8), chance.randint(1, 4)
    limited = keys.create_key(people.admin, people.agent, rate_limit=rate)[0]
    free, narrow = skill("free"), skill("narrow", concurrency_limit=slots)
    kinds = {
        "slots": lambda: intake.Request(narrow),
        "rate": lambda: intake.Request(free, key=limited),
        "replay": lambda: intake.Request(free, idempotency_key=chance.choice("abcdefgh")),
    }
    asked, new, by_key = Counter(), Counter(), defaultdict(set)
    for _ in range(4):
        chosen = chance.choices(list(kinds), k=chance.randint(2, 12))
        requests = [kinds[kind]() for kind in chosen]
        for kind, request, ticket in zip(chosen, requests, accept(people.agent, *requests), strict=True):
            asked[kind] += 1
            new[kind] += bool(ticket.work)
            assert ticket.answer.http_status == (202 if ticket.work or kind == "replay" else 429)
            if kind == "replay":
                by_key[request.idempotency_key].add(ticket.answer.body["call_id"])

    assert (new["slots"], new["rate"]) == (min(asked["slots"], slots), min(asked["rate"], rate))
    assert [len(call_ids) for call_ids in by_key.values()] == [1] * new["replay"]
    assert WorkingCopy.objects.count() == new.total()


def test_calls_with_limits_and_idempotency_keys_share_a_commit(people, skill, monkeypatch):
    key = keys.create_key(people.admin, people.agent, rate_limit=3)[0]
    name = skill("narrow", concurrency_limit=5)
    monkeypatch.setattr(commits, "commit", commit := Mock(wraps=commits.commit))
    tickets = accept(people.agent, *(intake.Request(name, key=key, idempotency_key=each) for each in "abc"))
    assert ([bool(ticket.work) for ticket in tickets], commit.call_count) == ([True] * 3, 1)
    assert accept(people.agent, intake.Request(name, key=key))[0].answer.body["error_code"] == "RATE_LIMITED"


def test_a_call_that_cannot_be_written_fails_alone(people, skill):
    name = skill("free")
    tickets = accept(people.agent, *(intake.Request(name, session=text) for text in ("a", "\ud800", "b")))
    assert isinstance(tickets.pop(1), UnicodeError)
    assert sorted(run_queued(*ids(tickets))) == sorted(ids(tickets))


@pytest.mark.parametrize("seed", range(3))
def test_overlapping_messages_run_each_call_once_and_give_it_its_own_result(people, skill, upstream, seed):
    name, chance = skill("echo"), random.Random(seed)
    sent = [{"n": n, "text": "".join(chance.choices("\\\"'%s{},\n\x00退货😀", k=12))} for n in range(20)]
    call_ids = ids(accept(people.agent, *(intake.Request(name, arguments) for arguments in sent)))
    taken = [worker.take(chance.sample(call_ids, 9)) for _ in range(3)]
    closings = [execute() for each in taken for execute in each.values()]
    assert len(records.finish_all(closings[::2])) + len(records.finish_all(closings)) == len(closings)
    assert len(run_queued(*call_ids)) == len(sent) - len(closings)

    assert sorted(request.json["n"] for request in upstream.requests) == list(range(20))
    assert [answer.body["result"] for answer in answers.all_stored(call_ids)] == sent
    assert [Payload.objects.get(pk=pk).result for pk in call_ids] == sent


def test_a_slow_call_does_not_hold_up_the_others_of_its_message(people, skill, upstream):
    names = skill("slow", upstream.held), skill("quick")
    slow, quick = ids(accept(people.agent, *map(intake.Request, names)))
    heard = []

    def announce(ended):
        heard.append(tuple(ended))
        upstream.released.set()

    crew.run([slow, quick], announce, lambda: False)
    assert heard == [(quick,), (slow,)]


def test_on_a_full_worker_a_call_behind_a_slow_one_keeps_its_turn(people, skill, upstream, monkeypatch):
    monkeypatch.setattr(crew, "_places", places := Places(2))
    earlier, later = places.ask(), []

    def slow(request):
        later.append(places.ask())
        places.leave(earlier)
        return upstream.held(request)

    def behind(request):
        is_overtaken = later[0].done()
        upstream.released.set()
        return {"overtaken": is_overtaken}

    call_ids = ids(accept(people.agent, *map(intake.Request, (skill("slow", slow), skill("behind", behind)))))
    run_queued(*call_ids)
    results = [answer.body["result"] for answer in answers.all_stored(call_ids)]
    assert results == [{"released": True}, {"overtaken": False}]


@pytest.mark.parametrize("seed", range(5))
def test_the_places_are_always_held_by_the_first_who_asked(seed):
    places, chance, asked = Places(3), random.Random(seed), []
    for _ in range(300):
        if asked and chance.random() < 0.48:
            places.leave(asked.pop(chance.randrange(len(asked))))
        else:
            asked.append(places.ask())
        assert [place for place in asked if place.done()] == asked[:3]


@pytest.mark.parametrize("fault", [None, OperationalError, KeyError])
def test_a_message_leaves_no_place_taken(people, skill, monkeypatch, fault):
    monkeypatch.setattr(crew, "_places", places := Places(2))
    call_ids = ids(accept(people.agent, *[intake.Request(skill("echo"))] * 5))
    run_queued(call_ids[0])
    run_queued(*call_ids, is_stopping=True)
    monkeypatch.setattr(worker, "take", Mock(wraps=worker.take, side_effect=fault))
    with suppress(KeyError):
        assert len(run_queued(*call_ids, *call_ids)) == (0 if fault else 4)
    assert [places.ask().done() for _ in range(3)] == [True, True, False]


def test_a_call_that_cannot_be_read_is_left_to_the_sweep(people, skill):
    broken, *others = call_ids = ids(accept(people.agent, *[intake.Request(skill("echo"))] * 3))
    WorkingCopy.objects.filter(pk=broken).update(arguments="not sealed")
    assert sorted(run_queued(*call_ids)) == sorted(others)
    assert WorkingCopy.objects.get(pk=broken).stage == "queued"


def test_a_worker_that_is_stopping_leaves_calls_in_the_queue(people, skill):
    call_ids = ids(accept(people.agent, *[intake.Request(skill("echo"))] * 2))
    assert run_queued(*call_ids, is_stopping=True) == []
    assert len(run_queued(*call_ids)) == 2


def test_the_breaker_counts_the_calls_of_one_commit_in_order(people, skill):
    name = skill("flaky", lambda request: Reply({}, request.json["n"]), breaker_failures=3, retries=0)
    call_ids = ids(accept(people.agent, *(intake.Request(name, {"n": n}) for n in (500, 500, 200, 500))))
    taken = worker.take(call_ids)
    records.finish_all([taken[call_id]() for call_id in call_ids])
    assert list(Breaker.objects.values_list("failures", "open_until")) == [(1, None)]


def test_a_batch_does_not_overfill_the_queue(people, skill, settings):
    settings.MAX_QUEUE = 3
    tickets = accept(people.agent, *[intake.Request(skill("echo"))] * 5)
    assert [ticket.answer.http_status for ticket in tickets] == [202, 202, 202, 429, 429]


def test_a_key_sent_twice_for_the_last_place_in_the_queue_is_replayed(people, skill, settings):
    settings.MAX_QUEUE = 1
    tickets = accept(people.agent, *[intake.Request(skill("echo"), idempotency_key="once")] * 2)
    assert [ticket.answer.http_status for ticket in tickets] == [202, 202]
    assert len(set(ids(tickets))) == 1


def test_calls_past_their_rate_take_no_place_in_the_queue(people, skill, settings):
    settings.MAX_QUEUE = 3
    name, key = skill("echo"), keys.create_key(people.admin, people.agent, rate_limit=1)[0]
    tickets = accept(people.agent, *[intake.Request(name, key=key)] * 4, *[intake.Request(name)] * 3)
    codes = [ticket.answer.body.get("error_code") for ticket in tickets]
    assert codes == [None, *["RATE_LIMITED"] * 3, None, None, "QUEUE_FULL"]


def test_an_announcement_that_fails_costs_no_other_call_its_record(people, skill, upstream):
    names = skill("slow", upstream.held), skill("quick")
    call_ids = ids(accept(people.agent, *map(intake.Request, names)))

    def announce(ended):
        upstream.released.set()
        raise OSError("Too many open files")

    crew.run(call_ids, announce, lambda: False)
    assert [answer.body["result"] for answer in answers.all_stored(call_ids)] == [{"released": True}, {}]


def test_calls_on_record_are_announced_although_the_database_then_fails(people, skill, monkeypatch):
    call_ids = ids(accept(people.agent, *[intake.Request(skill("echo"))] * 2))
    monkeypatch.setattr(breaker, "settle", Mock(side_effect=OperationalError))
    assert sorted(run_queued(*call_ids)) == sorted(call_ids)


def test_a_log_line_about_one_call_of_a_message_has_its_id(people, skill, monkeypatch, caplog):
    call_ids = ids(accept(people.agent, *[intake.Request(skill("echo"))] * 3))
    WorkingCopy.objects.filter(pk=call_ids[0]).update(arguments="not sealed")
    monkeypatch.setattr(records, "finish_all", Mock(side_effect=OperationalError))
    run_queued(*call_ids)
    lines = [json.loads(JsonFormatter().format(record)) for record in caplog.records]
    assert sorted(line.get("call_id", "") for line in lines) == sorted(call_ids)
