import pytest

from skills import approval
from skills.access import grants
from skills.execution import intake
from skills.execution.answers import stored
from skills.registry import drafts
from tests.support.calls import run_queued
from tests.support.mcp_upstream import ERAS, OPEN, McpUpstream


@pytest.fixture(params=ERAS)
def era(request):
    return request.param


@pytest.fixture
def remote(era):
    with McpUpstream(era) as started:
        yield started


@pytest.fixture
def approve(people):
    def act(*versions):
        ids = [version.pk for version in versions]
        approval.submit(people.admin, ids, "Test skills look alike.")
        approval.approve(people.reviewer, ids)

    return act


@pytest.fixture
def live(people, approve):
    """Register tools of a server by hand, for the agent and the viewer to call."""
    for holder in (people.agent, people.viewer):
        grants.grant(people.admin, principal=holder, all=True)

    def make(settings, *names, **fields):
        fields = {
            "description": "A tool.",
            "parameters": OPEN,
            "executor": {"type": "mcp", **settings},
            **fields,
        }
        approve(*(drafts.register(people.admin, name, fields, team=people.team) for name in names))

    return make


@pytest.fixture
def call(people):
    def make(skill, arguments=None, *, caller=None, **fields):
        ticket = intake.accept(caller or people.agent, intake.Request(skill, arguments, **fields))
        if not ticket.work:
            return ticket.answer.body
        run_queued(ticket.answer.body["call_id"])
        return stored(ticket.work.pk).body

    return make
