import json
from types import SimpleNamespace

import pytest
from django.test import Client

from skills.access import keys, principals
from skills.access.models import Role
from skills.execution import intake
from tests.support.calls import run_queued


class Api:
    """Sends a real key through Django's test client. Each method checks the status and returns the JSON."""

    def __init__(self, key=None):
        self.client = Client(
            enforce_csrf_checks=True, headers={"Authorization": f"Bearer {key}"} if key else {}
        )

    def send(self, method, path, body=None):
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body)
        return self.client.generic(method, f"/api/v1{path}", data, "application/json")

    def expect(self, status, method, path, body=None):
        response = self.send(method, path, body)
        assert response.status_code == status, response.content
        return response.json() if response.content else None

    def get(self, path, status=200):
        return self.expect(status, "GET", path)

    def post(self, path, body=None, status=200):
        return self.expect(status, "POST", path, body)

    def create(self, path, body=None):
        return self.expect(201, "POST", path, body)

    def patch(self, path, body, status=200):
        return self.expect(status, "PATCH", path, body)

    def delete(self, path, status=204):
        return self.expect(status, "DELETE", path)

    def column(self, path, name):
        return [row[name] for row in self.get(path)["results"]]

    def faults(self, method, path, body=None):
        """The fields that a 400 names."""
        return {problem["field"] for problem in self.expect(400, method, path, body)["errors"]}


@pytest.fixture
def api(people):
    """A client for each role. `api.using(key)` and `api.joining(name, roles, team)` make more."""

    def of(principal):
        return Api(keys.create_key(people.admin, principal)[1])

    def joining(name, roles, team=None):
        return of(principals.create_principal(people.admin, name, roles, team))

    clients = {role: of(getattr(people, role)) for role in Role.values}
    return SimpleNamespace(**clients, using=Api, joining=joining)


@pytest.fixture
def call(people):
    """Take a call through intake and a worker's half, in this process. Returns its id."""

    def make(skill="order.track", arguments=None, *, run=True, **fields):
        people.agent.refresh_from_db()
        ticket = intake.accept(people.agent, intake.Request(skill, arguments, **fields))
        if ticket.work and run:
            run_queued(ticket.answer.body["call_id"])
        return ticket.answer.body["call_id"]

    return make
