import pytest

PATH = "/skills/order.track/rollout"


@pytest.fixture
def skill(api, approved, upstream):
    skill = approved(executor=upstream.executor({"from": "stable"})).skill
    approved(skill, executor={"type": "http", "url": f"{upstream.url}/missing"})
    api.admin.create("/grants", {"principal": "agent", "all": True})
    return skill


def test_a_rollout_is_started_steered_and_promoted(api, skill):
    api.viewer.get(PATH, 404)
    started = api.operator.create(PATH, {"version": "2"})
    expected = {
        "state": "running",
        "stable": "1",
        "candidate": "2",
        "percent": 20,
        "auto": True,
    }
    assert started.items() >= expected.items()
    api.operator.post(PATH, {"version": "2"}, 409)

    changed = api.operator.patch(PATH, {"percent": 50, "auto": False, "state": "paused"})
    assert (changed["percent"], changed["auto"], changed["state"]) == (50, False, "paused")
    assert api.operator.post(f"{PATH}/promote")["state"] == "promoted"
    assert api.viewer.get("/skills/order.track")["live_version"] == "2"
    api.operator.post(f"{PATH}/rollback", status=409)
    api.operator.patch(PATH, {"percent": 10}, 409)


def test_rolling_back_keeps_the_stable_version_and_the_reason(api, skill):
    first = api.operator.create(PATH, {"version": 2})
    api.operator.post(f"{PATH}/rollback", {"reason": "Too slow"})

    assert api.viewer.get(PATH)["reason"] == "Too slow"
    assert api.viewer.get("/skills/order.track")["live_version"] == "1"
    api.operator.create(PATH, {"version": 2, "percent": 5, "auto": False})
    assert api.viewer.get(PATH)["percent"] == 5
    assert api.viewer.get(f"/rollouts/{first['id']}")["state"] == "rolled_back"
    assert api.viewer.column("/rollouts?skill=order.track", "state") == ["running", "rolled_back"]
    assert api.viewer.column("/rollouts?state=running", "percent") == [5]


def test_only_another_approved_version_can_be_a_candidate(api, skill):
    api.author.create("/skills/order.track/versions")

    api.operator.post(PATH, {"version": "1"}, 409)
    api.operator.post(PATH, {"version": "3"}, 409)
    api.operator.post(PATH, {"version": "4"}, 404)


@pytest.mark.parametrize("percent", [-1, 101, 10**30, 2.5, True, "half"])
def test_a_bad_percentage_is_named(api, skill, percent):
    assert api.operator.faults("POST", PATH, {"version": "2", "percent": percent}) == {"percent"}
    api.operator.create(PATH, {"version": "2"})
    assert api.operator.faults("PATCH", PATH, {"percent": percent}) == {"percent"}


def test_a_patch_cannot_end_a_rollout(api, skill):
    api.operator.create(PATH, {"version": "2"})

    assert api.operator.faults("PATCH", PATH, {"state": "promoted"}) == {"state"}
    assert api.operator.faults("PATCH", PATH, {"paused": True}) == {"paused"}


def test_both_sides_count_only_the_calls_of_the_rollout(api, skill, call):
    call()
    api.operator.create(PATH, {"version": "2", "percent": 0})
    call(), call()
    api.operator.patch(PATH, {"percent": 100})
    call()

    figures = api.viewer.get(PATH)["figures"]

    assert (figures["stable"]["calls"], figures["stable"]["success_rate"]) == (2, 1)
    assert (figures["candidate"]["calls"], figures["candidate"]["success_rate"]) == (1, 0)
    assert figures["stable"]["p95_ms"] > 0
