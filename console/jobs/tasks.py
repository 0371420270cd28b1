"""Celery's tasks, and the periodic jobs."""

import time
from collections.abc import Callable
from datetime import timedelta
from importlib import import_module
from typing import NamedTuple

from celery.worker import state
from django.conf import settings
from django.db import close_old_connections
from django.utils import timezone

from analytics import retention
from analytics.canary import judge, ledger
from analytics.notifications import delivery
from analytics.review import reviews
from analytics.rollups import counting
from console.celery import JOBS, RUN_CALL, RUN_JOB, app, enqueue
from console.models import JobTurn
from console.runtime import endings, health
from skills.execution import crew, sweep
from skills.importers.servers import syncing


class Job(NamedTuple):
    seconds: int
    run: Callable[[], None]


SCHEDULE = {
    "sweep": Job(5, lambda: sweep.sweep(enqueue, lambda call_id: endings.announce({call_id: ""}))),
    "judge": Job(2, judge.run),
    "forget_sessions_of_rollouts": Job(3600, ledger.forget_ended),
    "rollups": Job(5, counting.catch_up),
    "adopt_calls": Job(30, lambda: counting.adopt(timezone.now() - timedelta(minutes=10))),
    "retention": Job(3600, retention.run),
    "open_due_review": Job(10, reviews.request_due),
    "notify": Job(3, delivery.run),
    "sync_servers": Job(15, syncing.start_due),
    "erase_working_copies": Job(60, sweep.erase_working_copies),
    "forget_dead_processes": Job(3600, health.forget_dead),
    "clear_sessions": Job(3600, lambda: import_module(settings.SESSION_ENGINE).SessionStore.clear_expired()),
}

app.conf.beat_schedule = {
    name: {"task": RUN_JOB, "args": (name,), "schedule": job.seconds, "options": {"queue": JOBS}}
    for name, job in SCHEDULE.items()
}


@app.task(name=RUN_CALL)
def run_call(*call_ids: str) -> None:
    try:
        crew.run(call_ids, endings.announce, lambda: state.should_stop is not None)
    finally:
        close_old_connections()


@app.task(name=RUN_JOB)
def run_job(name: str) -> None:
    try:
        if claim_period(name, SCHEDULE[name].seconds):
            SCHEDULE[name].run()
    finally:
        close_old_connections()


def claim_period(name: str, seconds: int) -> bool:
    """Two schedulers send every job twice, and only one of the two may run."""
    period = int(time.time() // seconds) * seconds
    _turn, is_first = JobTurn.objects.get_or_create(job=name, defaults={"period": period})
    return is_first or bool(JobTurn.objects.filter(job=name).exclude(period=period).update(period=period))
