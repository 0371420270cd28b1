"""Calls written straight into the log, for tests of what reads it."""

from datetime import timedelta

from django.utils import timezone

from skills.calls.models import Call


def log_calls(version, caller, status="success", count=1, days_ago=0, **fields):
    defaults = {"at": timezone.now() - timedelta(days=days_ago), "latency_ms": 50, "source": "rest"}
    fixed = {"skill": version.skill, "skill_name": version.skill.name, "version": version, "caller": caller}
    return Call.objects.bulk_create(Call(status=status, **fixed, **(defaults | fields)) for _ in range(count))
