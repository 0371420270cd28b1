import re

from tests.support.processes import eventually
from tests.support.server import ok


def listed(server, path):
    answer = ok(server.api("admin").get(path))
    return answer.get("results", answer)


def test_the_analytics_find_the_trouble_that_the_history_holds(demo):
    assert {(flag["skill"], flag["kind"]) for flag in listed(demo, "/flags")} >= {
        ("order.lookup", "misrouted"),
        ("shipping.quote", "low_success"),
        ("report.get_sales", "slow"),
        ("shipping.book_pickup", "bad_arguments"),
        ("coupon.check", "unused"),
    }
    assert [rollout["state"] for rollout in listed(demo, "/rollouts")] == ["running", "rolled_back"]
    newest, first = listed(demo, "/reviews")
    assert (newest["state"], first["state"]) == ("open", "closed")
    follow_ups = listed(demo, f"/reviews/{newest['id']}")["follow_ups"]
    assert {"fixed", "not_fixed"} <= {follow_up["outcome"] for follow_up in follow_ups}
    (pending,) = listed(demo, "/versions?state=pending")
    assert listed(demo, f"/versions/{pending['id']}")["neighbours"][0]["skill"] == "order.track"


def test_its_skills_run_and_traffic_keeps_coming(demo):
    key = re.search(r"Agent key: (\S+)", demo.log)[1]
    calls = {"math.calculate": {"expression": "2+3"}, "log.report": {}, "weather.current": {"city": "Oslo"}}
    for name, arguments in calls.items():
        assert ok(demo.invoke(name, arguments, caller=key))["status"] == "success"
    eventually(
        lambda: any(c["session"].startswith("simulated") for c in listed(demo, "/calls?source=rest")),
        60,
        "traffic",
    )


def test_demo_data_and_real_data_never_meet(demo, fresh_server):
    assert "holds the demo" in demo.run("serve", "--port", "0").stderr
    fresh_server.live_skill()
    assert "holds a real install" in fresh_server.run("serve", "--demo", "--port", "0").stderr
