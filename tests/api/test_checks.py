import json

import pytest

from skills.calls.models import Call, Route, Source
from skills.checks.results import contains

TRACK = "Look up the delivery status of a parcel."
REFUND = "Refund the payment for a damaged product."
LATE, MONEY = "delivery status of my parcel", "refund my payment"


@pytest.fixture
def shop(approved):
    approved("weather.forecast", description="Forecast rain and temperature in a city.")
    approved("payroll.run", description="Pay the monthly salaries of employees.")
    return approved("order.track", description=TRACK), approved("order.refund", description=REFUND)


def register(api, name, description, **fields):
    return api.author.create("/skills", {"name": name, "description": description, **fields})["id"]


def revise(api, skill="order.track", **fields):
    return api.author.create(f"/skills/{skill}/versions", fields)["id"]


def submit(api, *ids, status=200, **fields):
    return api.author.post("/versions/submit", {"ids": ids, **fields}, status)


def log(people, version, query, source=Source.REST):
    Call.objects.create(skill=version.skill, caller=people.agent, query=query, source=source)


def moves(groups):
    return [(group["skill"], group["count"], group["requests"]) for group in groups]


def test_a_version_shows_lint_and_three_neighbours_and_a_list_does_not(api, shop):
    version = api.viewer.get(f"/versions/{register(api, 'ParcelTool', TRACK)}")
    assert {"name", "no_trigger"} < {remark["rule"] for remark in version["lint"]}
    assert [n["overlaps"] for n in version["neighbours"]] == [True, False, False]
    assert version["overlaps"] == [version["neighbours"][0]["skill"]] == ["order.track"]
    assert "No request texts have arrived" in version["impact"]["note"]
    assert "lint" not in api.viewer.get("/versions")["results"][0]


def test_an_overlap_needs_a_reason_and_holds_back_its_whole_batch(api, shop):
    twin, unrelated = register(api, "parcel.track", TRACK), register(api, "song.play", "Play jazz music.")
    (problem,) = submit(api, twin, unrelated, comment=" ", status=400)["errors"]
    assert (problem["field"], "order.track" in problem["reason"]) == ("comment", True)
    assert api.author.get("/versions?state=pending")["count"] == 0
    submit(api, unrelated)
    submit(api, twin, comment="This one is for the other carrier.")


def test_no_reason_is_needed_beside_drafts_or_for_unchanged_text(api, shop, approved):
    first, second, third = (register(api, f"song.play{n}", "Play jazz music on a speaker.") for n in "123")
    submit(api, first, second)
    submit(api, third, status=400)
    approved("parcel.track", description=TRACK)
    submit(api, revise(api, policy={"retries": 0}))


def test_impact_names_who_loses_and_shows_texts_only_to_those_who_may_read(api, people, shop):
    track, refund = shop
    for version, query in ((track, LATE), (track, LATE), (refund, MONEY)):
        log(people, version, query)
    log(people, track, "parcel of the playground", Source.PLAYGROUND)
    Route.objects.create(caller=people.agent, query="parcel delivery", matched=True, skill_ids=[])
    pk = revise(api, description="Refund my payment.", examples=[MONEY, "payment refund"])

    impact = api.reviewer.get(f"/versions/{pk}")["impact"]
    assert impact["logged"] == 3
    assert moves(impact["won"]) == [("order.refund", 1, [MONEY])]
    assert moves(impact["lost"]) == [(None, 2, ["parcel delivery", LATE])]
    assert moves(api.author.get(f"/versions/{pk}")["impact"]["lost"]) == [(None, 2, [LATE])]
    for client in (api.viewer, api.joining("outsider", ["author"])):
        impact = client.get(f"/versions/{pk}")["impact"]
        assert (impact["won_count"], impact["lost_count"], LATE in json.dumps(impact)) == (1, 2, False)


def test_a_preview_shows_the_cases_of_other_skills_that_it_would_break(api, shop):
    api.author.create("/skills/order.refund/cases", {"request": MONEY})
    thief = {"name": "payment.refund", "description": "Refund my payment.", "examples": [MONEY]}
    assert moves(api.author.post("/checks", thief)["impact"]["broken"]) == [("order.refund", 1, [MONEY])]
    api.author.get("/skills/payment.refund", 404)
    api.viewer.post("/checks", thief, 403)
    api.joining("outsider", ["author"]).post("/checks", {"name": "order.track"}, 403)


def test_cases_run_on_submit_and_their_results_outlive_them(api, shop):
    path = "/skills/order.track/cases"
    case = api.author.create(path, {"request": LATE})
    api.author.create(path, {"request": MONEY, "should_reach": False})
    api.author.create(path, {"request": "rain in my city"})
    submit(api, pk := revise(api))
    api.author.delete(f"{path}/{case['id']}")

    kept = api.reviewer.get(f"/versions/{pk}")["cases"]
    assert [result["verdict"] for result in kept] == ["passed", "passed", "failed"]
    assert (kept[0]["request"], kept[2]["reached"]) == (LATE, "weather.forecast")
    assert api.viewer.column(path, "request") == [None, None]
    history = api.viewer.get("/skills/order.track/history")
    assert (history["results"][0]["action"], LATE in json.dumps(history)) == ("case.remove", False)


def test_a_case_that_cannot_hold_is_refused(api, shop):
    path = "/skills/order.track/cases"
    api.author.create(path, {"request": LATE})
    assert api.author.faults("POST", path, {"request": LATE, "should_reach": False}) == {"request"}
    assert api.author.faults("POST", path, {"request": "a", "expected_status": "failed"}) == {"arguments"}
    api.joining("outsider", ["author"]).post(path, {"request": "a"}, 403)


def test_blocking_checks_refuse_even_with_a_reason(api, shop):
    assert api.admin.faults("PATCH", "/settings", {"blocking_checks": ["typo"]}) == {"blocking_checks[0]"}
    api.author.create("/skills/order.refund/cases", {"request": MONEY})
    twin = register(api, "payment.refund", "Refund my payment for a damaged product.", examples=[MONEY])
    for check, field in (("no_trigger", "when_to_use"), ("overlap", "description"), ("cases", "cases")):
        api.admin.patch("/settings", {"blocking_checks": [check]})
        assert submit(api, twin, comment="Differs.", status=400)["errors"][0]["field"] == field
    api.admin.patch("/settings", {"blocking_checks": ["secret"]})
    submit(api, twin, comment="Differs.")
    assert len(api.admin.column("/audit?action=settings", "after")) == 4


def test_a_live_skill_is_not_blocked_by_the_name_that_it_cannot_change(api, approved):
    approved("Tracker")
    api.admin.patch("/settings", {"blocking_checks": ["name"]})
    submit(api, revise(api, "Tracker"))
    submit(api, register(api, "Jukebox", "Play jazz music."), status=400)


def test_a_draft_cannot_run_an_approved_write_by_calling_itself_a_read(api, approved):
    approved(description=TRACK, effect="write", executor={"type": "http", "url": "https://example.com/x"})
    api.author.create("/skills/order.track/cases", {"request": LATE, "arguments": {}})
    submit(api, pk := revise(api, effect="read"))
    assert api.author.column(f"/versions/{pk}/cases", "verdict") == ["on_request"]
    assert not Call.objects.exists()
    for client in (api.viewer, api.operator, api.joining("outsider", ["author"])):
        client.post(f"/versions/{pk}/cases", {"side_effects": True}, 403)


def test_a_blocking_case_whose_call_failed_holds_back_the_approval(api, approved):
    # The arguments are refused at intake, so nothing is sent.
    approved(description=TRACK, effect="read", executor={"type": "http", "url": "https://example.com/x"})
    api.admin.patch("/settings", {"blocking_checks": ["cases"]})
    api.author.create("/skills/order.track/cases", {"request": LATE, "arguments": {"unknown": 1}})
    submit(api, pk := revise(api))
    (result,) = api.author.get(f"/versions/{pk}/cases")["results"]
    assert (result["verdict"], result["status"]) == ("failed", "invalid_params")
    api.reviewer.post("/versions/approve", {"ids": [pk]}, 409)


def test_an_expected_result_is_contained_not_equal():
    assert contains({"a": [{"b": 1, "c": 2}, 3], "d": 4}, {"a": [{"b": 1}]})
    assert not contains({"a": 1}, {"a": True})
    assert not contains({}, {"a": None})
