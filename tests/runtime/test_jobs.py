from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

from console.jobs.tasks import SCHEDULE, claim_period
from console.models import Heartbeat, JobTurn
from console.runtime import health

pytestmark = pytest.mark.django_db
CENTURY = 100 * 365 * 24 * 3600


def test_one_of_two_schedulers_gets_each_period():
    assert [claim_period("sweep", CENTURY) for _ in range(2)] == [True, False]
    JobTurn.objects.update(period=-CENTURY)
    assert [claim_period("sweep", CENTURY) for _ in range(2)] == [True, False]


def test_expired_sign_ins_are_cleared():
    for key, days in [("expired", -1), ("current", 1)]:
        Session.objects.create(session_key=key, expire_date=timezone.now() + timedelta(days))
    SCHEDULE["clear_sessions"].run()
    assert Session.objects.get().session_key == "current"


def test_health_needs_a_worker_that_was_heard_lately():
    Heartbeat.objects.create(name="w", role="web", seen_at=timezone.now())
    Heartbeat.objects.create(name="old", role="worker", seen_at=timezone.now() - timedelta(minutes=1))
    assert health.checks() == {"database": True, "worker": False}
    Heartbeat.objects.create(name="new", role="worker", seen_at=timezone.now())
    assert health.checks() == {"database": True, "worker": True}
