from datetime import timedelta

import pytest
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


@pytest.mark.parametrize("name", SCHEDULE)
def test_each_job_runs_on_an_empty_database(name):
    assert not SCHEDULE[name].run()


def test_health_needs_a_worker_that_was_heard_lately():
    Heartbeat.objects.create(name="w", role="web", seen_at=timezone.now())
    Heartbeat.objects.create(name="old", role="worker", seen_at=timezone.now() - timedelta(minutes=1))
    assert health.checks() == {"database": True, "worker": False}
    Heartbeat.objects.create(name="new", role="worker", seen_at=timezone.now())
    assert health.checks() == {"database": True, "worker": True}
