"""Calls without a server: written straight into the log, or run in this process."""

from datetime import timedelta

from django.utils import timezone

from skills.calls.models import Call
from skills.execution import crew


def log_calls(version, caller, status="success", count=1, days_ago=0, **fields):
    defaults = {"at": timezone.now() - timedelta(days=days_ago), "latency_ms": 50, "source": "rest"}
    fixed = {"skill": version.skill, "skill_name": version.skill.name, "version": version, "caller": caller}
    return Call.objects.bulk_create(Call(status=status, **fixed, **(defaults | fields)) for _ in range(count))


def run_queued(*call_ids, is_stopping=False):
    """Do a worker's part with one message. Returns the ids of the calls that ended here."""
    ended = []
    crew.run(call_ids, ended.extend, lambda: is_stopping)
    return ended
