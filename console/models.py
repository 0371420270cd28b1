from django.db import models

from skills.core.fields import JSONText


class Heartbeat(models.Model):
    """When a process last said that it was working."""

    name = models.CharField(max_length=255, primary_key=True)
    role = models.CharField(max_length=16)
    seen_at = models.DateTimeField()


class JobTurn(models.Model):
    """The newest period of a job that a scheduler has claimed."""

    job = models.CharField(max_length=64, primary_key=True)
    period = models.BigIntegerField()


class Demo(models.Model):
    """A single row, which marks a database whose data is made up."""

    password = models.CharField(max_length=64)
    # By agent. Kept readable, since the demo prints one and makes calls with all.
    keys = JSONText(default=dict)
    service_port = models.PositiveIntegerField()
    is_complete = models.BooleanField(default=False)
