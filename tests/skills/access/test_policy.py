from itertools import product

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skills.access import grants, principals
from skills.access.models import Effect
from skills.registry import drafts, lookup, upkeep
from skills.rollout import serving

DOMAINS = ("", "order", "bank")


@pytest.fixture
def catalogue(people, approved):
    """A skill of each domain and effect, a disabled one, and one that is not live."""
    pairs = product(DOMAINS, Effect.values)
    made = [approved(f"{effect}_{domain}", domain=domain, effect=effect).skill for domain, effect in pairs]
    upkeep.set_enabled(people.operator, disabled := approved("disabled").skill, False)
    principals.update_principal(people.admin, people.agent, team=people.team)
    return [*made, disabled, drafts.register(people.author, "draft", {"description": "Draft."}).skill]


@settings(
    derandomize=True,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(data=st.data())
def test_an_agent_sees_exactly_what_it_can_call(people, catalogue, data):
    holders = [{"principal": people.agent}, {"team": people.team}, {"role": "agent"}, {"role": "viewer"}]
    targets = [{"all": True}, {"domain": "order"}, {"domain": "bank"}, *({"skill": s} for s in catalogue)]
    choices = st.tuples(*map(st.sampled_from, (holders, targets, ["read", "write"])))

    with transaction.atomic():
        for holder, target, max_effect in data.draw(st.lists(choices, max_size=5)):
            grants.grant(people.admin, **holder, **target, max_effect=max_effect)
        visible = set(lookup.skills_for(people.agent))
        callable_ = {version.skill for version in serving.versions_for(people.agent)}
        transaction.set_rollback(True)

    assert visible == callable_


def test_a_deactivated_principal_sees_and_reaches_nothing(people, catalogue):
    grants.grant(people.admin, role="agent", all=True)
    assert lookup.skills_for(people.agent)

    principals.update_principal(people.admin, people.agent, is_active=False)

    assert not lookup.skills_for(people.agent)
    assert not serving.versions_for(people.agent)


def test_one_removal_ends_what_was_granted_twice(people, catalogue):
    grants.grant(people.admin, principal=people.agent, domain="order")
    grants.remove_grant(people.admin, grants.grant(people.admin, principal=people.agent, domain=" order "))

    assert not serving.versions_for(people.agent)
