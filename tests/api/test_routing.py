import pytest

from skills.registry.models import Skill


@pytest.fixture(autouse=True)
def catalogue(api, approved, upstream):
    executor = upstream.executor([1])
    approved("order.track", description="Look up where an order is.", domain="shop", executor=executor)
    approved("order.refund", description="Refund an order.", domain="money", executor=executor)
    approved(
        "order.erase", description="Erase an order.", domain="shop", effect="destructive", executor=executor
    )
    api.admin.create("/grants", {"principal": "agent", "all": True})


def names(answer):
    return [result["skill"] for result in answer["results"]]


def test_a_route_ranks_and_declares_only_what_the_caller_may_use(api):
    answer = api.agent.post("/route", {"query": "erase or refund my order", "format": "anthropic"})
    assert (answer["matched"], names(answer)) == (True, ["order.refund", "order.track"])
    assert [tool["name"] for tool in answer["tools"]] == ["order__refund", "order__track"]
    assert names(api.agent.post("/route", {"query": "refund", "domain": "shop"})) == ["order.track"]
    assert names(api.agent.post("/route", {"query": "refund", "limit": 1})) == ["order.refund"]
    ungranted = api.viewer.post("/route", {"query": "refund"})
    assert (ungranted["matched"], ungranted["results"], ungranted["tools"]) == (False, [], [])


def test_a_route_without_a_match_still_holds_the_best_candidates(api):
    answer = api.agent.post("/route", {"query": "Sing me a song"})
    assert (answer["matched"], len(answer["results"])) == (False, 2)
    assert api.admin.column("/routes?matched=false", "query") == ["Sing me a song"]
    assert api.viewer.column("/routes", "query") == [None]


def test_the_kill_switch_holds_for_the_very_next_route(api):
    api.agent.post("/route", {"query": "refund"})
    api.operator.post("/skills/order.refund/disable")
    assert names(api.agent.post("/route", {"query": "refund"})) == ["order.track"]


@pytest.mark.parametrize(
    "fault", [{"query": " "}, {"query": 1}, {"limit": 0}, {"limit": 10**30}, {"format": "x"}]
)
def test_a_bad_route_names_its_field(api, fault):
    assert api.agent.faults("POST", "/route", {"query": "refund"} | fault) == set(fault)


def test_calls_are_linked_to_their_route_by_id_or_by_session(api, call):
    route_id = api.agent.post("/route", {"query": "Where is my order?", "session": "s"})["route_id"]
    foreign = api.viewer.post("/route", {"query": "Not the agent's words"})["route_id"]
    linked = {call(route_id=route_id), call(session="s")}
    call(session="s", query="Something else"), call(session="other"), call(route_id="not an id")

    found = api.agent.get(f"/calls?route_id={route_id}")["results"]
    assert {(row["call_id"], row["query"]) for row in found} == {(pk, "Where is my order?") for pk in linked}
    assert api.agent.get(f"/calls/{call(route_id=foreign)}")["query"] == ""


def test_feedback_is_kept_with_the_call_listed_and_removable(api, call):
    path = f"/calls/{call(query='I want my dough back')}"
    assert api.agent.post(f"{path}/feedback", {"expected_skill": "order__refund"})["learned"]
    assert api.agent.get(path)["expected_skill"] == "order.refund"
    assert names(api.agent.post("/route", {"query": "dough"}))[0] == "order.refund"

    (example,) = api.author.get("/skills/order.refund/examples")["results"]
    assert (example["text"], example["confirmed"]) == ("I want my dough back", False)
    assert api.viewer.column("/skills/order.refund/examples", "text") == [None]
    api.author.delete(f"/examples/{example['id']}")
    assert not api.agent.post("/route", {"query": "dough"})["matched"]
    assert "dough" not in str(api.admin.get("/audit"))


def test_feedback_is_for_ones_own_calls_and_for_skills_that_one_can_see(api, call):
    path = f"/calls/{call(query='Where?')}/feedback"
    api.joining("other", ["agent"]).post(path, {"expected_skill": "order.track"}, 404)
    assert api.agent.faults("POST", path, {"expected_skill": "order.erase"}) == {"expected_skill"}


def test_a_session_is_ranked_and_declared_by_the_version_that_it_calls(api, approved, call):
    approved(Skill.objects.get(name="order.track"), description="Tell jokes about cats.")
    api.operator.create("/skills/order.track/rollout", {"version": "2", "percent": 50})
    seen = set()
    for session in map(str, range(20)):
        answer = api.agent.post("/route", {"query": "cat jokes", "session": session, "domain": "shop"})
        called = api.agent.get(f"/calls/{call(session=session)}")["version"]
        seen.add((called, answer["matched"], "cats" in answer["tools"][0]["function"]["description"]))
    assert seen == {("1", False, False), ("2", True, True)}
