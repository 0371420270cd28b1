from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from django.utils import timezone

from analytics.misroutes import evidence, reading, refreshing, suspicion, triage
from analytics.misroutes.models import Misroute
from skills.access import keys
from skills.calls.models import Call
from skills.core.errors import Forbidden
from skills.routing import learning
from tests.support.calls import log_calls

CITIES = ["Oslo", "Lima", "Cairo", "Perth", "Quito", "Hanoi", "Turin", "Accra"]
STRAY = "forecast rain and temperature for Bergen"


@pytest.fixture
def log(people, approved):
    track = approved("order.track", description="Look up the delivery status of a parcel.")
    weather = approved("weather", description="Forecast rain and temperature in a city.")

    def call(version, query, **fields):
        return log_calls(version, people.agent, query=query, **fields)[0]

    for city in CITIES:
        call(track, f"delivery status of my parcel to {city}")
        call(weather, f"forecast rain and temperature in {city}")
    return SimpleNamespace(track=track, weather=weather, call=call)


def found():
    refreshing.refresh()
    return [(row.call_id, row.kind, row.suggested.name) for row in Misroute.objects.all()]


def fortnight():
    refreshing.refresh()
    return evidence.by_skill(timezone.now() - timedelta(days=14), timezone.now())


def test_the_three_kinds_are_told_apart_and_the_playground_is_left_out(log, people):
    suspected = log.call(log.track, STRAY)
    log.call(log.track, STRAY, source="playground")
    confirmed = log.call(log.track, "")
    learning.give_feedback(people.agent, confirmed, log.weather.skill)
    dropped = log.call(log.track, "umbrella?", status="no_data", session="s")
    log.call(log.weather, "Umbrella? ", session="s")

    assert [row for row in found() if row[2] == "weather"] == [
        (confirmed.pk, "confirmed", "weather"),
        (dropped.pk, "behavioural", "weather"),
        (suspected.pk, "suspected", "weather"),
    ]


@pytest.mark.parametrize(
    "first",
    [
        {"status": "success"},
        {"status": "refused"},
        {"status": "failed", "error_class": "environment"},
        {"status": "no_data", "session": "another"},
        {"status": "no_data", "days_ago": 1},
    ],
)
def test_two_answers_an_outage_or_another_occasion_are_not_behavioural_evidence(log, first):
    log.call(log.track, "umbrella?", **{"session": "s", **first})
    log.call(log.weather, "umbrella?", session="s")

    assert "behavioural" not in [kind for _call, kind, _skill in found()]


def test_copies_of_a_request_do_not_vouch_for_each_other(log):
    log.call(log.track, STRAY, count=40)

    assert [skill for _call, _kind, skill in found()] == ["weather"] * 40


def test_a_confused_skill_is_flagged_and_its_idle_rival_knows_who_takes_its_requests(log, approved):
    idle = approved("refund", description="Refund the money for a returned purchase.")
    for thing in ("shoes", "lamp", "kettle", "novel", "chair", "phone"):
        log.call(log.track, f"refund the money for a returned {thing}")
    log.call(log.track, "refund the money for a returned sofa", days_ago=20)

    skills = fortnight()

    track = skills[log.track.skill_id]
    assert (track.suspected, track.requests, track.rival_id) == (6, 14, idle.skill_id)
    assert (track.is_flagged(), track.is_flagged(0.5)) == (True, False)
    assert not skills[log.weather.skill_id].is_flagged()
    assert skills[idle.skill_id].taken_by_id == log.track.skill_id


def test_one_stray_flags_nothing(log):
    log.call(log.track, STRAY)

    assert not fortnight()[log.track.skill_id].is_flagged()


def test_answers_teach_the_router_and_outlast_the_next_pass(log, people):
    wrong, right = log.call(log.track, STRAY), log.call(log.track, "rain and temperature forecast for my box")
    assert len(found()) == 2

    triage.confirm(people.reviewer, wrong.pk)
    triage.dismiss(people.reviewer, right.pk)

    assert not triage.queue(people.reviewer, reading.misroutes(people.reviewer))
    assert found() == [(wrong.pk, "confirmed", "weather")]
    taught = {skill: [lesson.text for lesson in own] for skill, own in learning.lessons().items()}
    assert taught == {log.weather.skill_id: [STRAY], log.track.skill_id: [right.query]}


def test_a_viewer_gets_counts_but_no_texts_and_cannot_answer(log, people, client):
    stray = log.call(log.track, STRAY, external_id="x1")
    found()
    key = keys.create_key(people.admin, people.viewer)[1]
    client.force_login(people.viewer)

    [row] = client.get("/api/v1/misroutes", headers={"Authorization": f"Bearer {key}"}).json()["results"]

    assert (row["external_id"], row["suggested_skill"], row["query"]) == ("x1", "weather", None)
    for address in ("/misroutes/calls", f"/misroutes/pairs/{log.track.skill.alias}/weather"):
        page = client.get(address).text
        assert ("You may not read this request." in page, "Bergen" in page) == (True, False)
    with pytest.raises(Forbidden):
        triage.confirm(people.viewer, stray.pk)


def test_a_misroute_goes_with_its_call(log):
    stray = log.call(log.track, STRAY)
    assert found()

    Call.objects.filter(pk=stray.pk).delete()

    assert not Misroute.objects.exists()


def test_without_request_texts_the_page_says_how_to_send_them(people, approved, client):
    log_calls(approved(), people.agent)
    refreshing.refresh()
    client.force_login(people.viewer)

    assert "No request texts have arrived" in client.get("/misroutes").text


def test_in_a_large_log_vectors_reveal_strays_that_descriptions_would_not():
    chance = np.random.default_rng(0)
    centres = chance.standard_normal((5, 32))
    right = np.arange(600) % 5
    points = np.vstack(
        [chance.standard_normal((5, 32)), centres[right] + chance.standard_normal((600, 32)) / 2]
    )
    vectors = {str(n - 5): point / np.linalg.norm(point) for n, point in enumerate(points)}
    sent = [(str(n), (skill + (n < 30)) % 5) for n, skill in enumerate(right)]

    judged = suspicion.judge({skill: str(skill - 5) for skill in range(5)}, sent, vectors)

    assert [(n, one.rival) for n, one in enumerate(judged) if one.margin > 0] == list(enumerate(right[:30]))
