import csv
import io
from datetime import timedelta

import pytest
from django.utils import timezone

from analytics import flags
from analytics.models import Rollup
from analytics.review import calendar, decisions, dependants, exports, freezing, preparing, reviews
from analytics.review.models import Review
from skills.access import options
from skills.audit.models import AuditEntry
from skills.core.errors import Conflict, Forbidden, Invalid
from skills.rollout import releases
from tests.support.calls import log_calls


@pytest.fixture
def review(people):
    def open_one():
        asked = reviews.request(people.operator)
        preparing.tend()
        return reviews.get(people.viewer, asked.pk)

    return open_one


@pytest.fixture
def failing(people, approved):
    def make(name="failing", count=20, **fields):
        version = approved(name, **fields)
        log_calls(version, people.agent, "failed", count)
        return version

    return make


def let_the_period_pass():
    Rollup.objects.exclude(grain=Rollup.Grain.EVER).delete()


def outcomes(review):
    return {seen.finding.skill.name: seen.outcome for seen in reviews.follow_ups(review)}


def test_findings_are_frozen_and_ordered_by_the_calls_affected(people, failing, review):
    small, _large = failing("small", 10), failing("large", 30)
    first = review()
    log_calls(small, people.agent, "failed", 100)
    second = review()
    assert [(f.skill.name, f.evidence["failures"]) for f in first.findings.all()] == [
        ("large", 30),
        ("small", 10),
    ]
    assert [f.skill.name for f in second.findings.all()] == ["small", "large"]
    assert [one.state for one in Review.objects.all()] == ["open", "open"]


def test_a_crashed_preparation_is_taken_over_and_freezes_once(people, failing):
    failing()
    asked = reviews.request(people.reviewer)
    Review.objects.update(claimed_until=timezone.now() + timedelta(minutes=1))
    preparing.tend()
    assert Review.objects.get().state == "preparing"
    Review.objects.update(claimed_until=timezone.now())
    preparing.tend()
    freezing.freeze(asked.pk)
    assert (asked.findings.count(), AuditEntry.objects.filter(action="review.open").count()) == (1, 1)


def test_the_schedule_opens_one_review_after_downtime(people):
    reviews.request_due()
    assert not Review.objects.exists()
    zone = "Pacific/Kiritimati"
    today = calendar.today(options.change(people.admin, time_zone=zone))
    chosen = options.change(people.admin, review_anchor=str(today - timedelta(days=45)))
    Review.objects.create(
        due_on=today - timedelta(days=45), state="open", created_at=timezone.now() - timedelta(45)
    )
    for _ in range(2):
        reviews.request_due()
        preparing.tend()
    assert [((today - one.due_on).days, one.state) for one in Review.objects.all()] == [
        (3, "open"),
        (45, "closed"),
    ]
    assert calendar.next_due(chosen) == today + timedelta(days=11)


def test_a_review_is_due_by_the_day_in_the_teams_zone(people):
    # These two zones are 25 hours apart, so they never share a date.
    east = options.change(people.admin, time_zone="Pacific/Kiritimati")
    options.change(people.admin, review_anchor=str(calendar.today(east)), time_zone="Pacific/Pago_Pago")
    reviews.request_due()
    assert not Review.objects.exists()
    options.change(people.admin, time_zone=east.time_zone)
    reviews.request_due()
    assert Review.objects.get().due_on == calendar.today(east)


def test_the_next_review_says_what_became_of_each_decision(people, approved, failing, review):
    versions = {name: failing(name) for name in ("fixed", "unfixed", "quiet", "kept", "retired")}
    for finding in review().findings.all():
        if finding.skill.name == "retired":
            decisions.retire(people.admin, finding)
        elif finding.skill.name == "kept":
            decisions.decide(
                people.reviewer, finding, decision="keep", keep_until=timezone.localdate() + timedelta(30)
            )
        else:
            decisions.decide(people.reviewer, finding, decision="fix", owner=people.author)
    let_the_period_pass()
    better = approved(versions["fixed"].skill, description="Mended.")
    releases.publish(people.operator, better)
    log_calls(better, people.agent, "success", 40)
    for name in ("unfixed", "kept"):
        log_calls(versions[name], people.agent, "failed", 20)

    second = review()

    waiting = {"quiet": "too_few_calls", "kept": "kept"}
    assert outcomes(second) == {"fixed": "fixed", "unfixed": "not_fixed", "retired": "retired", **waiting}
    fixed = second.follow_ups.get(outcome="fixed")
    assert fixed.before_text == "0.0% of 20 calls succeeded."
    assert fixed.after_text.endswith("Version 2 alone: 100.0% of 40 calls succeeded.")
    assert [(f.skill.name, f.decision, f.owner) for f in second.findings.all()] == [
        ("unfixed", "", people.author)
    ]
    assert outcomes(review()) == waiting


def test_undecided_findings_carry_over_until_calls_show_them_fixed(people, failing, review):
    version = failing()
    first = review().findings.get()
    decisions.decide(people.reviewer, first, owner=people.author, note="Asked the vendor.")
    second = review().findings.get()
    assert (second.carried_over, second.stale, second.note) == (True, False, "Asked the vendor.")
    with pytest.raises(Conflict, match="continues in"):
        decisions.decide(people.reviewer, first, decision="fix")
    let_the_period_pass()
    third = review().findings.get()
    assert (third.stale, third.evidence) == (True, first.evidence)
    log_calls(version, people.agent, "success", 20)
    last = review()
    assert (last.finding_count, outcomes(last)) == (0, {"failing": "fixed"})


def test_keeping_lowers_the_flag_until_the_date(people, failing, review):
    failing()
    opened = review()
    finding, today = opened.findings.get(), timezone.localdate()
    for day in (None, today - timedelta(1)):
        with pytest.raises(Invalid, match="keep_until"):
            decisions.decide(people.reviewer, finding, decision="keep", keep_until=day)
    decisions.decide(people.reviewer, finding, decision="keep", keep_until=today + timedelta(1))
    assert flags.current_flags(people.viewer) == []
    opened.findings.update(keep_until=today - timedelta(1))
    assert review().findings.get().earlier == finding


def test_roles_and_closing_limit_who_acts(people, failing, review):
    failing()
    opened = review()
    finding = opened.findings.get()
    with pytest.raises(Forbidden):
        reviews.request(people.author)
    with pytest.raises(Forbidden):
        decisions.decide(people.operator, finding, decision="fix")
    with pytest.raises(Forbidden):
        decisions.retire(people.reviewer, finding)
    decisions.decide(people.reviewer, finding, decision="retire")
    reviews.close(people.reviewer, opened)
    with pytest.raises(Conflict, match="closed"):
        decisions.decide(people.reviewer, finding, decision="fix")
    decisions.retire(people.operator, finding)
    assert finding.skill.state == "archived"


def test_dependants_are_callers_workflows_at_any_depth_and_fallbacks(people, approved, failing):
    http = {"type": "http", "method": "GET", "url": "https://orders.example.com/track"}
    skill = failing(executor=http).skill
    for name, step in (("inner", "failing"), ("outer", "inner")):
        approved(name, executor={"type": "workflow", "steps": [{"id": "only", "skill": step}]})
    approved("cautious", executor=http, policy={"fallback": "failing"})
    approved("unrelated", executor=http)
    found = dependants.of(people.viewer, skill)
    assert [(caller["name"], caller["calls"]) for caller in found.callers] == [("agent", 20)]
    assert [[one.name for one in some] for some in (found.workflows, found.fallback_of)] == [
        ["inner", "outer"],
        ["cautious"],
    ]


def test_exports_keep_users_text_as_text(people, failing, review):
    failing("文案|<b>")
    opened = review()
    decisions.decide(people.reviewer, opened.findings.get(), decision="fix", note="=1+1\n# [x](y)")
    markdown = exports.as_markdown(opened).decode()
    assert r"| 文案\|\<b\> | Low success | 20 |" in markdown
    assert r"| =1+1 \# \[x\](y) |" in markdown
    (row,) = csv.DictReader(io.StringIO(exports.as_csv(opened).decode("utf-8-sig")))
    assert (row["skill"], row["decision"], row["note"]) == ("文案|<b>", "fix", "'=1+1\n# [x](y)")
