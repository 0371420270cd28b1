import random
from collections import Counter
from datetime import UTC, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.rollups import counting, reading
from analytics.rollups.tally import STATUSES, Tally
from skills.calls.models import Call
from tests.support.calls import log_calls

START = datetime(2026, 3, 1, tzinfo=UTC)


def test_any_period_has_the_same_counts_as_the_log(people, approved, monkeypatch):
    monkeypatch.setattr(counting, "BATCH", 70)
    version, chance = approved(), random.Random(1)
    calls = []
    for _ in range(300):
        at = START + timedelta(hours=chance.uniform(0, 120))
        calls += log_calls(version, people.agent, chance.choice(STATUSES), at=at)
        if chance.random() < 0.02:
            counting.catch_up()
    counting.catch_up()
    for _ in range(40):
        period = reading.Period.covering(
            *sorted(START + timedelta(hours=chance.uniform(-5, 125)) for _ in "ab")
        )
        expected = Counter(call.status for call in calls if period.start <= call.at < period.end)
        assert +reading.tally("skill", version.skill_id, period).counts == expected
        assert +reading.counts("skill", period)[version.skill_id].counts == expected
        assert sum(slot.total for slot in reading.series("all", 0, period).values()) == expected.total()


def test_a_call_is_counted_once_when_it_has_ended_and_stays_counted(people, approved):
    log_calls(approved(), people.agent, "pending")
    counting.catch_up()
    assert reading.tally("all", 0).total == 0
    Call.objects.update(status="success")
    counting.catch_up()
    counting.catch_up()
    Call.objects.all().delete()
    assert reading.tally("all", 0).total == 1


def test_success_is_over_the_calls_that_ran(people, approved):
    version = approved()
    for status in STATUSES:
        log_calls(version, people.agent, status)
    log_calls(version, people.agent, "failed", source="playground")
    counting.catch_up()
    tally = reading.tally("version", version.pk)
    assert (tally.succeeded, tally.ran, tally.total) == (2, 4, 6)


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.floats(0.25, 600_000), min_size=1), st.sampled_from([0.5, 0.95]))
def test_a_percentile_is_within_five_percent(latencies, share):
    tally = Tally()
    for ms in latencies:
        tally.add_call(START, "success", ms)
    exact = next(ms for rank, ms in enumerate(sorted(latencies), 1) if rank >= share * len(latencies))
    assert abs(tally.percentile(share) / exact - 1) < 0.05
    assert tally.percentile(share) <= max(latencies)


def test_a_skill_that_goes_live_takes_the_calls_reported_under_its_name(people, approved, monkeypatch):
    monkeypatch.setattr(counting, "BATCH", 2)

    def report(*names):
        for name in names:
            Call.objects.create(skill_name=name, caller=people.operator, source="import", status="success")

    report("order.late", "order.late", "order.late", "order__late", "other")
    counting.catch_up()
    report("order.late")
    version = approved("order.late", domain="order")
    for _ in range(2):
        counting.adopt()
        counting.catch_up()
    scopes = [("skill", version.skill_id), ("domain", counting.domain_key("order")), ("all", 0)]
    assert [reading.tally(*scope).total for scope in scopes] == [5, 5, 6]
    assert list(Call.objects.filter(skill=None).values_list("skill_name", flat=True)) == ["other"]
