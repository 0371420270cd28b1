import pytest

from skills.access import principals
from skills.core.errors import Conflict, Forbidden
from skills.registry.models import Skill, Version
from skills.routing import learning, router
from skills.routing.models import Example
from tests.support.calls import log_calls

JARGON = "Kick off the Friday ZQX batch"


@pytest.fixture
def feedback(people, skills):
    def give(query, skill, who=None):
        (call,) = log_calls(skills["order.track"].live, people.agent, query=query)
        return learning.give_feedback(who or people.agent, call, skills[skill])

    return give


@pytest.mark.parametrize("with_model", [False, True])
def test_feedback_teaches_at_once_and_traffic_does_not(request, people, skills, first, feedback, with_model):
    if with_model:
        request.getfixturevalue("model")
    log_calls(skills["order.track"].live, people.agent, count=30, query=JARGON)
    assert first("ZQX please") is None
    feedback(JARGON, "payroll.run")
    assert first("ZQX please") == "payroll.run"


def test_a_skill_with_many_lessons_does_not_bury_one_with_none(model, people, skills, first):
    asks = [
        f"Could you please tell me where my {thing} is right now?"
        for thing in ("parcel", "order", "package", "box")
    ]
    learning.teach(people.operator, skills["order.track"], asks)
    assert first("Could you please tell me how warm Rome is right now?") == "weather.current"


def test_one_principals_feedback_is_capped_until_a_person_confirms_it(people, skills, feedback):
    def weight():
        return sum(lesson.weight for lesson in learning.lessons()[skills["payroll.run"].pk])

    examples = [feedback(f"request {number}", "payroll.run") for number in range(60)]
    assert weight() == 5
    learning.confirm(people.reviewer, examples[-1])
    assert weight() == 5.75


def test_a_removed_example_is_not_taught_again_by_feedback(people, feedback, first):
    learning.remove(people.author, feedback(JARGON, "payroll.run"))
    assert feedback(JARGON.upper(), "payroll.run") is None
    assert first("ZQX please") is None


def test_a_persons_word_replaces_an_agents_and_stands(people, skills, feedback):
    call = feedback(JARGON, "payroll.run").call
    learning.give_feedback(people.operator, call, skills["weather.current"])
    with pytest.raises(Conflict):
        learning.give_feedback(people.agent, call, skills["payroll.run"])
    assert feedback(JARGON, "payroll.run") is None
    assert [(example.skill.name, example.confirmed) for example in Example.objects.all()] == [
        ("weather.current", True)
    ]


def test_another_teams_author_cannot_teach(people, skills):
    outsider = principals.create_principal(people.admin, "outsider", ["author"])
    with pytest.raises(Forbidden):
        learning.teach(outsider, skills["order.track"], [JARGON])


def test_examples_attract_requests_and_exclusions_do_not(people, skills, approved, first):
    approved(
        "batch.start", description="Start it.", examples=[JARGON], when_not_to_use="For invoices or weather."
    )
    assert first("ZQX please") == "batch.start"
    hits = {r.version.skill.name: r.hit for r in router.route(people.agent, "weather").results}
    assert hits["batch.start"].terms == 0


def test_confirming_is_no_way_to_read_another_teams_request(people, approved):
    own = approved("own.skill").skill
    other = approved("other.skill")
    Skill.objects.filter(pk=other.skill_id).update(team=principals.create_team(people.admin, "other"))
    (call,) = log_calls(Version.objects.get(pk=other.pk), people.agent, query=JARGON)
    example = learning.give_feedback(people.agent, call, own)
    with pytest.raises(Forbidden, match="may read"):
        learning.confirm(people.author, learning.get_example(people.author, example.pk))
