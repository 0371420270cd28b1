"""Fixtures for tests that run in this process. Those that need real processes are in support/."""

from types import SimpleNamespace

import pytest

from skills import approval
from skills.access import principals
from skills.access.models import Principal, Role
from skills.registry import drafts

pytest_plugins = ["tests.support.fixtures"]


@pytest.fixture
def people(db):
    """One principal per role, named after it. The author is in the team `shop`."""
    system = Principal.system("tests")
    team = principals.create_team(system, "shop")
    made = {
        role: principals.create_principal(system, role, [role], team if role == Role.AUTHOR else None)
        for role in Role.values
    }
    return SimpleNamespace(team=team, **made)


@pytest.fixture
def approved(people):
    """Make an approved version: the first of a new skill, or the next of an existing one."""

    def make(skill="order.track", **fields):
        if isinstance(skill, str):
            version = drafts.register(people.author, skill, {"description": "Track an order.", **fields})
        else:
            version = drafts.new_version(people.author, skill, fields)
        approval.submit(people.author, [version.pk], "Test skills look alike.")
        return approval.approve(people.reviewer, [version.pk])[0]

    return make
