from datetime import timedelta

import pytest
from django.utils import timezone

from analytics import flags
from analytics.rollups import counting
from skills.registry.models import Skill
from skills.rollout import releases
from tests.support.calls import log_calls


def kinds(people):
    counting.catch_up()
    return [flag.kind for flag in flags.current_flags(people.viewer)]


@pytest.mark.parametrize(
    ("good", "bad", "flagged"),
    [(80, 20, False), (79, 21, True), (0, 2, False), (0, 5, True), (3, 2, False), (5, 5, True)],
)
def test_low_success_needs_a_rate_under_80_percent_and_enough_calls(people, approved, good, bad, flagged):
    version = approved()
    log_calls(version, people.agent, "success", good)
    log_calls(version, people.agent, "failed", bad)
    assert kinds(people) == ["low_success"] * flagged


def test_old_failures_and_calls_that_never_ran_raise_no_flag(people, approved):
    version = approved()
    log_calls(version, people.agent, "failed", 50, days_ago=15)
    log_calls(version, people.agent, "invalid_params", 50)
    log_calls(version, people.agent, "refused", 50)
    assert kinds(people) == []


@pytest.mark.parametrize(
    ("live_days", "called_days_ago", "unused"),
    [(29, None, False), (31, None, True), (90, 29, False), (90, 31, True)],
)
def test_unused_counts_from_the_last_call_or_from_going_live(
    people, approved, live_days, called_days_ago, unused
):
    version = approved()
    Skill.objects.update(went_live_at=timezone.now() - timedelta(days=live_days))
    if called_days_ago:
        log_calls(version, people.agent, days_ago=called_days_ago)
    assert kinds(people) == ["unused"] * unused


def test_archiving_clears_a_flag(people, approved):
    version = approved()
    log_calls(version, people.agent, "failed", 20)
    assert kinds(people) == ["low_success"]
    releases.archive(people.operator, version.skill)
    assert kinds(people) == []
