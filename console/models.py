from django.db import models


class Heartbeat(models.Model):
    """When a process last said that it was working."""

    name = models.CharField(max_length=255, primary_key=True)
    role = models.CharField(max_length=16)
    seen_at = models.DateTimeField()


class JobTurn(models.Model):
    """The newest period of a job that a scheduler has claimed."""

    job = models.CharField(max_length=64, primary_key=True)
    period = models.BigIntegerField()
