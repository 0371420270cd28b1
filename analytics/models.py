from django.db import models

import analytics.misroutes.models
import analytics.review.models  # noqa: F401
from skills.core.fields import JSONText


class Rollup(models.Model):
    """The calls of one scope in one period. Every column adds up, so periods can be merged."""

    class Scope(models.TextChoices):
        ALL = "all"
        SKILL = "skill"
        VERSION = "version"
        # The key of a domain is a hash of its name.
        DOMAIN = "domain"
        CALLER = "caller"
        # The two sides of a rollout. The key of both is the rollout's id.
        STABLE = "stable"
        CANDIDATE = "candidate"

    class Grain(models.TextChoices):
        # Only for the sides of a rollout, which may be over in minutes.
        MINUTE = "minute"
        HOUR = "hour"
        DAY = "day"
        EVER = "ever"

    scope = models.CharField(max_length=16, choices=Scope)
    key = models.BigIntegerField()
    grain = models.CharField(max_length=8, choices=Grain)
    start = models.DateTimeField()

    success = models.BigIntegerField(default=0)
    no_data = models.BigIntegerField(default=0)
    partial = models.BigIntegerField(default=0)
    failed = models.BigIntegerField(default=0)
    invalid_params = models.BigIntegerField(default=0)
    refused = models.BigIntegerField(default=0)
    # Counts by logarithmic bucket: see analytics.rollups.tally.
    latency = JSONText(default=dict)
    slowest_ms = models.FloatField(default=0)
    details = JSONText(default=dict)
    last_call_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scope", "key", "grain", "start"], name="one_rollup")]
        indexes = [models.Index(fields=["scope", "grain", "start"], name="rollup_by_period")]


class Turn(models.Model):
    """A single row that counters write first, so that they take turns."""

    taken_at = models.DateTimeField(null=True)


class Ledger(models.Model):
    """The evidence of one rollout: see analytics.canary.evidence."""

    rollout = models.OneToOneField(
        "skills.Rollout", primary_key=True, on_delete=models.CASCADE, related_name="+"
    )
    evidence = JSONText()


class LedgerUnit(models.Model):
    """What one session has already added to a rollout's evidence."""

    rollout = models.ForeignKey("skills.Rollout", on_delete=models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=32)
    state = JSONText()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rollout", "key"], name="one_ledger_unit")]
