import pytest
from django.test import Client

from skills import approval
from skills.core.errors import Conflict, Invalid
from skills.registry import drafts
from skills.registry.models import Skill, Version
from skills.rollout import releases

HTTP = {"type": "http", "url": "https://orders.example.com/track"}


def flow(*steps, **settings):
    listed = [{"id": f"s{n}", "skill": s} if isinstance(s, str) else s for n, s in enumerate(steps)]
    return {"type": "workflow", "steps": listed, **settings}


def step(name="a", **fields):
    return {"id": name, "skill": "get", **fields}


@pytest.fixture
def get(approved):
    return approved("get", executor=HTTP, effect="read")


@pytest.fixture
def draft(people):
    return lambda name, executor, **fields: drafts.register(
        people.author, name, {"description": "Do it.", "executor": executor, **fields}
    )


@pytest.fixture
def approve(people):
    def both_steps(*versions):
        approval.submit(people.author, [v.pk for v in versions])
        return approval.approve(people.reviewer, [v.pk for v in versions])

    return both_steps


@pytest.mark.parametrize(
    ("executor", "field"),
    [
        (flow(), "steps"),
        (flow({"id": "a"}), "steps[0].skill"),
        (flow("nowhere"), "steps[0].skill"),
        (flow("outside"), "steps[0].skill"),
        (flow("flow"), "steps[0].skill"),
        (flow(step(version="9")), "steps[0].version"),
        (flow(step(when="!input.quiet")), "steps[0].when"),
        (flow(step(), step()), "steps[1].id"),
        (flow(step(when="steps.b.ok"), step("b")), "steps[0].when"),
        (flow(step(arguments={"x": "length(steps.a.rows[?ok])"})), "steps[0].arguments.x"),
        (flow(step(arguments={"x": "celsius"})), "steps[0].arguments.x"),
        (flow(step(arguments="input.")), "steps[0].arguments"),
        (flow(step(arguments={"x": "input.x"}, literals={"x": 1})), "steps[0].literals.x"),
        (flow({"parallel": [step(), step("b", when="!(steps.a)")]}), "steps[0].parallel[1].when"),
        (flow({"parallel": [step()], "when": "input.x"}), "steps[0]"),
        (flow(*({"parallel": [step(f"s{g}_{n}") for n in range(7)]} for g in range(5))), "steps"),
        (flow(step(), output="{x: steps.b[0] || input.x}"), "output"),
    ],
)
def test_a_workflow_that_could_not_run_is_refused(get, draft, executor, field):
    draft("outside", {"type": "external"})
    with pytest.raises(Invalid) as refusal:
        draft("flow", executor)
    assert [problem["field"] for problem in refusal.value.problems] == [f"executor.{field}"]
    assert not Skill.objects.filter(name="flow").exists()


def test_names_inside_a_result_are_not_taken_for_steps(get, draft):
    output = "{a: sort_by(steps.a.rows[?level == 'x'], &steps.z)[*].name, b: steps.a | steps.y, c: steps.*.n}"
    assert draft("flow", flow(step(), output=output)).executor["output"] == output


def test_the_effect_is_that_of_the_strongest_step(people, get, draft):
    draft("wipe", HTTP, effect="destructive")
    version = draft("flow", flow("get", "wipe"), effect="read")
    assert version.effect == "destructive"
    assert drafts.edit(people.author, version, {"executor": flow("get")}, revision=1).effect == "read"
    assert drafts.new_version(people.author, version.skill, {"executor": flow("get")}).effect == "read"


def test_approval_pins_the_named_version_or_the_live_one(get, approved):
    second = approved(get.skill)
    version = approved("flow", executor=flow(step(), step("b", version="2")))
    assert Version.objects.get(pk=version.pk).pins == version.pins == {"a": get.pk, "b": second.pk}


def test_children_can_be_approved_in_the_same_batch(draft, approve):
    leaf, inner, outer = draft("leaf", HTTP), draft("inner", flow("leaf")), draft("outer", flow("inner"))
    assert [v.pins for v in approve(outer, inner, leaf)] == [{}, {"s0": leaf.pk}, {"s0": inner.pk}]


def test_approval_needs_approved_children_and_changes_nothing_without(draft, approve):
    draft("leaf", HTTP)
    with pytest.raises(Conflict, match="step s0: leaf 1 is not approved"):
        approve(draft("other", HTTP), draft("flow", flow("leaf")))
    assert not Version.objects.filter(state="approved").exists()


def test_approval_is_refused_if_a_child_has_become_stronger(people, get, draft, approved, approve):
    version = draft("flow", flow("get"))
    releases.publish(people.operator, approved(get.skill, effect="write"))
    with pytest.raises(Conflict, match="stronger effect"):
        approve(version)


def test_nesting_ends_at_three(people, get, draft, approved, approve):
    approved("one", executor=flow("get"))
    approved("two", executor=flow("one"))
    approved("three", executor=flow("two"))
    with pytest.raises(Invalid, match="nested 3 deep"):
        draft("four", flow("three"))

    plain = approved("plain", executor=HTTP, effect="read")
    late = draft("late", flow("plain"))
    releases.publish(people.operator, approved(plain.skill, executor=flow("two")))
    with pytest.raises(Conflict, match="nested 3 deep"):
        approve(late)


def test_a_cycle_is_refused_when_saved_and_when_approved(people, get, draft, approved, approve):
    other = approved("other", executor=HTTP, effect="read")
    late = drafts.new_version(people.author, get.skill, {"executor": flow("other")})
    releases.publish(people.operator, approved(other.skill, executor=flow("get")))
    with pytest.raises(Invalid, match="cycle"):
        drafts.new_version(people.author, get.skill, {"executor": flow("other")})
    with pytest.raises(Conflict, match="cycle"):
        approve(late)


def test_the_pages_show_steps_and_pins(people, get, draft, approve):
    version = draft(
        "flow", flow({"parallel": [step(arguments={"x": "input.y"}), step("b", literals={"z": "<i>"})]})
    )
    client = Client()
    client.force_login(people.admin, "django.contrib.auth.backends.ModelBackend")
    assert "Approval pins each step" in client.get(f"/versions/{version.pk}").text
    approve(version)
    for path in (f"/versions/{version.pk}", "/skills/flow"):
        page = client.get(path).text
        for text in ("in parallel", "x ← input.y", "&lt;i&gt;", f'href="/versions/{get.pk}"', ">pinned<"):
            assert text in page
    assert client.get("/audit").status_code == 200
