import random
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from analytics.canary import cautions, judge, ledger, standing
from analytics.canary.evidence import FAILURES, Evidence, Observation, Unit
from skills.access import grants, policy, principals
from skills.access.generation import snapshot
from skills.audit.models import AuditEntry
from skills.calls.models import Breaker
from skills.rollout import releases, serving
from tests.support.calls import log_calls
from tests.support.strategies import quick


@pytest.fixture
def rollout(people, approved, request):
    grants.grant(people.admin, role="agent", all=True)
    candidate = approved(approved().skill, **getattr(request, "param", {"policy": {"retries": 1}}))
    return releases.start(people.operator, candidate, step_seconds=0)


@pytest.fixture
def traffic(people, rollout):
    """Log calls split as the rollout says, let the judge look, and give the rollout's state and share."""
    chance = random.Random(1)

    def run(count, stable=None, candidate=None, **both):
        for _ in range(count):
            is_candidate = chance.random() * 100 < rollout.percent
            version, own = (rollout.candidate, candidate) if is_candidate else (rollout.stable, stable)
            log_calls(version, people.agent, rollout=rollout, share=rollout.percent, **both | (own or {}))
        judge.run()
        rollout.refresh_from_db()
        return rollout.state, rollout.percent

    return run


@quick
@given(st.floats(0.01, 0.99), st.booleans())
def test_a_bet_is_fair_when_the_versions_are_equal(share, failed):
    expected = [0, 0]
    for side, probability in ((True, share), (False, 1 - share)):
        (evidence := Evidence()).add(Unit(side, share), Observation(side, share, False, failed, None))
        expected[0] += probability * evidence.stake(FAILURES)
        expected[1] += probability * evidence.collapse_stake()
    assert expected == pytest.approx([1, 1])


def test_no_calls_and_then_two_hold_and_say_how_many_are_needed(rollout, traffic):
    for count in (0, 2):
        assert traffic(count, status="failed") == ("running", 20)
        assert "too little data. Promotion needs about" in standing.of(rollout).sentence


def test_an_equal_version_climbs_and_is_promoted_with_its_numbers_audited(rollout, traffic):
    assert [traffic(200), traffic(400)] == [("running", 50), ("promoted", 50)]
    rollout.skill.refresh_from_db()
    assert rollout.skill.live == rollout.candidate
    entries = AuditEntry.objects.filter(actor="(judge)", action__startswith="rollout")
    assert [sum(entry.after["sessions"]) for entry in entries] == [600, 200]


@pytest.mark.parametrize(
    ("minutes", "said"), [(10, "10 more min"), (300, "5 more hours"), (15_840, "11 more days")]
)
def test_a_step_lasts_its_minimum_time(people, rollout, traffic, minutes, said):
    releases.adjust(people.operator, rollout, step_seconds=60 * minutes)
    assert traffic(200) == ("running", 20)
    assert said in standing.of(rollout).sentence


@pytest.mark.parametrize(
    ("harm", "said"),
    [
        ({"status": "failed"}, "failed"),
        ({"status": "invalid_params"}, "invalid"),
        ({"latency_ms": 900}, "took over"),
    ],
)
def test_each_guardrail_rolls_back_even_while_paused(people, rollout, traffic, harm, said):
    releases.adjust(people.operator, rollout, state="paused")
    assert traffic(200) == ("paused", 20)
    assert traffic(100, candidate=harm)[0] == "rolled_back"
    assert said in rollout.reason


def test_a_shared_outage_is_not_the_candidates_fault(traffic):
    assert traffic(300, status="failed")[0] == "running"


def test_one_session_that_fails_a_hundred_times_counts_once_across_looks(people, rollout, traffic):
    for _ in range(10):
        log_calls(rollout.candidate, people.agent, "failed", 10, rollout=rollout, share=20, session="stuck")
        assert traffic(0) == ("running", 20)
    assert ledger.read(rollout).units == [0, 1]


def test_without_auto_the_judge_only_advises(people, rollout, traffic):
    releases.adjust(people.operator, rollout, auto=False)
    assert traffic(100, candidate={"status": "failed"}) == ("running", 20)
    assert "worse than chance" in standing.of(rollout).sentence


def test_a_judge_that_looked_at_the_same_time_does_not_act_again(rollout, traffic, monkeypatch):
    look = standing.of_each

    def look_and_lose_the_race(rollouts):
        seen = look(rollouts)
        monkeypatch.setattr(standing, "of_each", look)
        judge.run()
        return seen

    monkeypatch.setattr(standing, "of_each", look_and_lose_the_race)
    assert traffic(200) == ("running", 50)
    assert AuditEntry.objects.filter(actor="(judge)").count() == 1


def test_reported_calls_with_their_own_split_do_not_frame_the_candidate(people, rollout, traffic):
    for version in (rollout.candidate, rollout.stable):
        for status, count in (("failed", 30), ("success", 270)):
            log_calls(version, people.agent, status, count, rollout=rollout, share=20, source="import")
    assert traffic(0)[0] == "running"


def choices(actor, sessions):
    offer = serving.find("order.track", snapshot())
    picked = (offer.choose(actor, policy.reach(actor), session) for session in sessions)
    return {(version.label, counted is not None) for version, counted in picked}


def test_an_open_breaker_diverts_sessions_and_nothing_counts_until_a_probe_is_due(people, rollout):
    sessions = [str(number) for number in range(100)]
    assert choices(people.agent, sessions) == {("1", True), ("2", True)}
    Breaker.objects.create(version=rollout.candidate, open_until=timezone.now() + timedelta(minutes=1))
    assert choices(people.agent, sessions) == {("1", False)}
    Breaker.objects.update(open_until=timezone.now())
    assert choices(people.agent, sessions) == {("1", True), ("2", True)}


@pytest.mark.parametrize(("status", "state"), [("success", "rolled_back"), ("failed", "running")])
def test_a_candidate_that_never_worked_does_not_hide_behind_its_breaker(
    people, rollout, traffic, status, state
):
    log_calls(rollout.candidate, people.agent, "failed", 5, rollout=rollout, share=80)
    Breaker.objects.create(version=rollout.candidate, open_until=timezone.now() + timedelta(minutes=1))
    log_calls(rollout.stable, people.agent, status, 5)
    assert traffic(0)[0] == state


def test_the_judge_does_not_restart_traffic_that_a_person_stopped(people, rollout, traffic):
    traffic(200)
    releases.adjust(people.operator, rollout, percent=0)
    assert traffic(0) == ("running", 0)


@pytest.mark.parametrize("rollout", [{"description": "Next."}], indirect=True)
def test_without_a_session_a_changed_declaration_is_split_by_principal(people, rollout):
    agents = [principals.create_principal(people.admin, f"bot{number}", ["agent"]) for number in range(60)]
    seen = [choices(agent, [""] * 5) for agent in agents]
    assert {len(own) for own in seen} == {1}
    assert set.union(*seen) == {("1", True), ("2", True)}
    log_calls(rollout.stable, people.agent)
    assert "too few principals" in cautions.of(rollout.stable, rollout.candidate)[0]


def test_a_pinned_principal_gets_the_candidate_and_is_not_counted(people, rollout):
    releases.adjust(people.operator, rollout, pinned=[people.agent], percent=0)
    assert choices(people.agent, ["", "a", "b"]) == {("2", False)}


@pytest.mark.parametrize(
    ("after", "said"),
    [
        ({"properties": {"n": {"type": "number"}, "extra": {}}}, None),
        ({"properties": {"n": {"type": "integer"}}, "required": ["n"]}, "n is now required"),
        ({"properties": {"m": {}}}, "n is gone"),
        ({"properties": {"n": {"type": "string"}}}, "n has another type"),
        ({"properties": {"n": {"type": "integer", "enum": [1]}}}, "n allows fewer values"),
    ],
)
def test_schemas_that_are_not_compatible_get_a_warning(approved, after, said):
    stable = approved(parameters={"properties": {"n": {"type": "integer"}}})
    found = cautions.of(stable, approved(stable.skill, parameters=after))
    assert said in found[0] if said else not found
