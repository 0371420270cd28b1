import json
from datetime import UTC, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from skills.access import keys


@pytest.fixture
def client_of(people):
    def make(role):
        key = keys.create_key(people.admin, getattr(people, role))[1]
        return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {key}"})

    return make


@pytest.fixture
def send(client_of):
    """Import a list as a JSON array, or bytes as a file."""

    def post(calls, role="operator", status=200, **options):
        client, path = client_of(role), "/api/v1/calls/import"
        if isinstance(calls, bytes):
            response = client.post(path, {"file": SimpleUploadedFile("calls", calls), **options})
        else:
            response = client.post(path, json.dumps(calls), "application/json")
        assert response.status_code == status, response.content
        return response.json()

    return post


@pytest.fixture
def row():
    def make(id, **fields):
        at = datetime.now(UTC).isoformat(timespec="seconds")
        return {"id": id, "at": at, "skill": "order.track", "status": "success", **fields}

    return make
