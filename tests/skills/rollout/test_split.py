import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skills.access import grants
from skills.core.errors import Conflict
from skills.registry.models import Skill
from skills.rollout import releases, serving
from skills.rollout.models import Rollout


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 2**62), st.text())
def test_raising_the_percentage_moves_no_session_back(pk, session):
    taken = [Rollout(pk=pk, percent=percent).takes(session) for percent in range(101)]

    assert taken == sorted(taken)
    assert (taken[0], taken[100]) == (False, True)


def test_each_rollout_takes_its_share_and_other_sessions():
    first, second = ({n for n in range(10_000) if Rollout(pk=pk, percent=20).takes(str(n))} for pk in (1, 2))

    assert 1880 < len(first) < 2120
    assert len(first & second) < 500


@pytest.fixture
def rollout(people, approved):
    grants.grant(people.admin, role="agent", all=True)
    return releases.start(people.operator, approved(approved(effect="read").skill, effect="write"), 50)


def served(actor):
    return [serving.versions_for(actor, f"session {number}")[0].label for number in range(40)]


def test_a_session_stays_on_its_version_also_while_paused(people, rollout):
    before = served(people.agent)
    releases.adjust(people.operator, rollout, state="paused")

    assert set(before) == {"1", "2"}
    assert served(people.agent) == before


@pytest.mark.parametrize(("end", "label"), [(releases.promote, "2"), (releases.roll_back, "1")])
def test_the_end_reaches_the_next_call_and_is_final(people, rollout, end, label):
    served(people.agent)
    stale = Rollout.objects.get()
    end(people.operator, rollout)

    with pytest.raises(Conflict):
        releases.promote(people.operator, stale)
    assert set(served(people.agent)) == {label}


def test_a_caller_whose_grant_misses_the_candidate_stays_on_the_stable_version(people, rollout):
    grants.grant(people.admin, role="viewer", all=True, max_effect="read")

    assert set(served(people.viewer)) == {"1"}


@pytest.mark.parametrize(("side", "state"), [("candidate", "promoted"), ("stable", "rolled_back")])
def test_publishing_ends_the_rollout(people, rollout, side, state):
    releases.publish(people.operator, getattr(rollout, side))

    assert (Rollout.objects.get().state, Skill.objects.get().live) == (state, getattr(rollout, side))


def test_archiving_rolls_back(people, rollout):
    releases.archive(people.operator, rollout.skill)

    assert Rollout.objects.get().state == "rolled_back"
    assert serving.versions_for(people.agent) == []
