import threading

import pytest

from tests.support.server import ok, unique
from tests.support.upstream import Reply

ANY = {"type": "object", "additionalProperties": True}


@pytest.fixture
def child(server, upstream):
    def make(reply=lambda request: request.json, effect="read", parameters=ANY):
        fields = {"effect": effect, "parameters": parameters, "policy": {"retries": 0}}
        return server.live_skill(executor=upstream.executor(reply), **fields)["skill"]

    return make


@pytest.fixture
def workflow(server):
    def make(*steps, policy=None, **settings):
        executor = {"type": "workflow", "steps": steps, **settings}
        return server.live_skill(executor=executor, parameters=ANY, policy=policy)["skill"]

    return make


def test_data_flows_through_the_steps(server, child, workflow):
    echo = child()
    name = workflow(
        {
            "id": "a",
            "skill": echo,
            "arguments": {"n": "input.n", "gone": "input.none"},
            "literals": {"k": "v"},
        },
        {"id": "b", "skill": echo, "arguments": "steps.a", "literals": {"k": None}, "when": "input.n > `1`"},
        {"id": "c", "skill": echo, "when": "input.none", "default": "skipped"},
        output="[steps.a, steps.b, steps.c]",
    )
    answer = ok(server.invoke(name, {"n": 2}))
    assert answer["status"] == "success"
    assert answer["result"] == [{"n": 2, "k": "v"}, {"n": 2, "k": None}, "skipped"]
    assert ok(server.api("admin").get("/calls", params={"skill": echo}))["count"] == 2


def test_parallel_steps_run_at_the_same_time(server, child, workflow):
    barrier = threading.Barrier(3, timeout=30)
    meet = child(lambda request: {"place": barrier.wait()})
    group = {"parallel": [{"id": name, "skill": meet} for name in "abc"]}
    name = workflow(group, output="sort(steps.*.place)", policy={"timeout_seconds": 40})
    assert ok(server.invoke(name))["result"] == [0, 1, 2]


def test_a_step_keeps_its_pinned_version_but_obeys_the_kill_switch(server, upstream, child, workflow):
    skill = child("old")
    name = workflow({"id": "a", "skill": skill})
    newer = ok(
        server.api("author").post(f"/skills/{skill}/versions", json={"executor": upstream.executor("new")})
    )
    server.approve(newer["id"])
    ok(server.api("operator").post(f"/skills/{skill}/publish", json={"version": newer["version"]}))

    assert ok(server.invoke(skill))["result"] == "new"
    assert ok(server.invoke(name))["result"] == {"a": "old"}
    older = ok(server.api("author").get(f"/skills/{skill}/versions"))["results"][-1]
    assert ok(server.api("author").get(f"/skills/{name}/versions"))["results"][0]["pins"] == {
        "a": older["id"]
    }

    ok(server.api("operator").post(f"/skills/{skill}/disable", json={}))
    assert ok(server.invoke(name))["error_code"] == "NOT_AVAILABLE"


def test_steps_need_the_callers_own_grants(server, upstream, child, workflow):
    name, stranger = workflow({"id": "a", "skill": child()}), unique()
    key = server.key(stranger, "agent")
    server.grant(name, stranger)
    answer = ok(server.invoke(name, caller=key))
    assert (answer["status"], answer["error_code"], upstream.requests) == ("failed", "NOT_AVAILABLE", [])


def test_a_failure_can_be_passed_over_or_leave_a_partial_result(server, child, workflow):
    first, broken = {"id": "a", "skill": child("one")}, {"id": "b", "skill": child(Reply({}, 500))}
    passed = ok(server.invoke(workflow(first, {**broken, "on_error": "continue", "default": 0})))
    stopped = ok(server.invoke(workflow(first, broken, policy={"on_error": "return_partial_result"})))
    assert (passed["status"], passed["result"]) == ("partial", {"a": "one", "b": 0})
    assert (stopped["status"], stopped["result"]) == ("partial", {"a": "one"})


@pytest.mark.parametrize(("effect", "recoverable"), [("read", True), ("write", False)])
def test_a_failed_step_is_named_and_nothing_runs_twice(
    server, upstream, child, workflow, effect, recoverable
):
    first = child("done", effect)
    steps = {"first": first, "broken": child(Reply({}, 503)), "never": first}
    answer = ok(server.invoke(workflow(*({"id": name, "skill": skill} for name, skill in steps.items()))))
    assert (answer["status"], answer["error_code"]) == ("failed", "UPSTREAM_ERROR")
    assert (answer["error_class"], answer["recoverable"]) == ("environment", recoverable)
    assert answer["message"].startswith("Step broken: ")
    assert len(upstream.requests) == 2


def test_arguments_that_do_not_fit_fail_the_step(server, child, workflow):
    strict = child(parameters={"type": "object", "required": ["n"], "properties": {"n": {"type": "number"}}})
    name = workflow({"id": "a", "skill": strict, "arguments": {"n": "input.n && abs(input.n)"}})
    missing, misfit = ok(server.invoke(name)), ok(server.invoke(name, {"n": "text"}))
    assert (missing["error_code"], missing["message"]) == ("INVALID_PARAMS", "Step a: n: Required.")
    assert (misfit["error_code"], misfit["error_class"]) == ("EXPRESSION_ERROR", "parameter")


def test_the_deadline_covers_all_steps(server, upstream, child, workflow):
    slow = {"id": "slow", "skill": child(upstream.held), "on_error": "continue"}
    answer = ok(
        server.invoke(workflow(slow, {"id": "late", "skill": child()}, policy={"timeout_seconds": 1}))
    )
    assert (answer["error_code"], answer["message"][:10]) == ("TIMEOUT", "Step late:")
    assert "/1" not in [request.path for request in upstream.requests]


def test_three_nested_workflows_run(server, child, workflow):
    name = child()
    for _level in range(3):
        name = workflow({"id": "a", "skill": name, "arguments": "input"}, output="steps.a")
    assert ok(server.invoke(name, {"n": 1}))["result"] == {"n": 1}
