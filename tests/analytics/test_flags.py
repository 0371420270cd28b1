from datetime import timedelta

import pytest
from django.utils import timezone

from analytics import flags
from analytics.misroutes import refreshing
from analytics.rollups import counting
from skills.access import options
from skills.core.errors import Invalid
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


def test_old_failures_and_calls_that_never_ran_are_not_low_success(people, approved):
    version = approved()
    log_calls(version, people.agent, "failed", 50, days_ago=15)
    log_calls(version, people.agent, "refused", 50)
    assert kinds(people) == []
    log_calls(version, people.agent, "invalid_params", 50)
    assert kinds(people) == ["bad_arguments"]


@pytest.mark.parametrize(
    ("live_days", "called_days_ago", "unused"),
    [(29, None, False), (31, None, True), (90, 29, False), (90, 31, True), (0, 31, True)],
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


def test_exactly_the_planted_skills_are_flagged(people, approved):
    def plant(name, *groups, description=None):
        version = approved(name, description=description or f"The skill {name}.")
        for status, count, fields in groups:
            log_calls(version, people.agent, status, count, **fields)
        return version

    def asked(*texts):
        return [("success", 1, {"query": f"{text} {n}"}) for text in texts for n in range(10)]

    weather = ["weather forecast for tomorrow", "will it rain, weather today", "temperature forecast"]
    shipping = ["where is my parcel", "track the parcel delivery", "parcel delivery status"]
    plant("failing", ("success", 75, {}), ("failed", 25, {"error_code": "TIMEOUT"}))
    plant("just_succeeding", ("success", 60, {}), ("no_data", 20, {}), ("failed", 20, {}))
    plant("one_of_two", ("success", 1, {}), ("failed", 1, {}))
    plant("failing_in_trials", ("success", 10, {}), ("failed", 30, {"source": "playground"}))
    plant("idle", ("success", 5, {"days_ago": 31}))
    plant("resting", ("success", 5, {"days_ago": 29}))
    plant("slow", ("success", 90, {}), ("success", 10, {"latency_ms": 6000}))
    plant("just_fast", ("success", 100, {"latency_ms": 4990}))
    plant("stragglers", ("success", 95, {}), ("success", 5, {"latency_ms": 60_000}))
    plant("two_cold_starts", ("success", 18, {}), ("success", 2, {"latency_ms": 60_000}))
    errors = {"errors": [{"field": "order_id", "reason": "Required."}]}
    plant("puzzling", ("success", 70, {}), ("invalid_params", 30, errors))
    plant("just_clear", ("success", 80, {}), ("invalid_params", 20, errors))
    forecast = plant(
        "forecast", *asked(*weather, *weather), description="Weather forecast, rain, temperature."
    )
    plant("confused", *asked(*shipping, *weather[:2]), description="Track a parcel and its delivery.")
    plant("rarely_corrected", ("success", 90, {}), ("success", 10, {"expected_skill": forecast.skill}))
    counting.catch_up()
    refreshing.refresh()

    found = {(flag.skill.name, flag.kind): flag for flag in flags.current_flags(people.viewer)}

    assert list(found) == [
        ("puzzling", "bad_arguments"),
        ("failing", "low_success"),
        ("confused", "misrouted"),
        ("slow", "slow"),
        ("idle", "unused"),
    ]
    assert found["failing", "low_success"].details == ["Top errors: TIMEOUT (25)."]
    assert found["puzzling", "bad_arguments"].details == ["Invalid fields: order_id (30)."]
    assert found["slow", "slow"].evidence["p95_ms"] == pytest.approx(6000, rel=0.05)
    assert "forecast" in found["confused", "misrouted"].remedy


def test_an_unused_skill_names_the_rival_that_takes_its_requests(people, approved):
    idle, rival = approved("idle"), approved("rival")
    log_calls(idle, people.agent, days_ago=40)
    log_calls(rival, people.agent, count=2, expected_skill=idle.skill)
    counting.catch_up()
    refreshing.refresh()
    (flag,) = flags.current_flags(people.viewer)
    assert (flag.kind, flag.evidence["rival"]) == ("unused", "rival")


@pytest.mark.parametrize(
    ("setting", "kind"),
    [
        ({"min_success_percent": 95}, "low_success"),
        ({"unused_days": 2}, "unused"),
        ({"slow_ms": 20}, "slow"),
        ({"bad_arguments_percent": 5}, "bad_arguments"),
    ],
)
def test_an_admin_moves_a_threshold(people, approved, setting, kind):
    version = approved()
    for status, count in (("success", 80), ("failed", 10), ("invalid_params", 10)):
        log_calls(version, people.agent, status, count, days_ago=3)
    assert kinds(people) == []
    options.change(people.admin, **setting)
    assert kinds(people) == [kind]


def test_settings_out_of_range_are_all_named(people):
    wrong = {
        "slow_ms": 0,
        "call_days": 0,
        "min_success_percent": 101,
        "time_zone": "Mars",
        "review_anchor": "soon",
    }
    with pytest.raises(Invalid) as refusal:
        options.change(people.admin, **wrong)
    assert [problem["field"] for problem in refusal.value.problems] == list(wrong)


def test_misroutes_that_scatter_over_many_rivals_all_count_as_affected(people, approved, monkeypatch):
    version = approved()
    scattered = flags.misroutes.Misrouted(suspected=30, requests=60, clear=3, strong=30, calls=60)
    monkeypatch.setattr(flags.misroutes, "by_skill", lambda start, end: {version.skill_id: scattered})
    (flag,) = flags.current_flags(people.viewer)
    assert (flag.calls_affected, flag.evidence["misrouted"]) == (30, 30)
