import os
import time
from uuid import UUID

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from skills.access.models import Principal
from skills.core.fields import JSONText
from skills.registry.models import Skill, Version


def new_call_id() -> UUID:
    """A version 7 UUID: ordered by time, so that inserts land at the end of the index."""
    raw = bytearray((time.time_ns() // 1_000_000).to_bytes(6) + os.urandom(10))
    raw[6] = raw[6] & 0x0F | 0x70
    raw[8] = raw[8] & 0x3F | 0x80
    return UUID(bytes=bytes(raw))


class Status(models.TextChoices):
    PENDING = "pending", _("Pending")
    SUCCESS = "success", _("Success")
    NO_DATA = "no_data", _("No data")
    PARTIAL = "partial", _("Partial")
    FAILED = "failed", _("Failed")
    INVALID_PARAMS = "invalid_params", _("Invalid arguments")
    # Stopped by the gateway before anything ran. Callers see it as `failed`.
    REFUSED = "refused", _("Refused")


SUCCEEDED = (Status.SUCCESS, Status.NO_DATA)
RAN = (*SUCCEEDED, Status.PARTIAL, Status.FAILED)


class ErrorClass(models.TextChoices):
    PARAMETER = "parameter", _("Parameter")
    ENVIRONMENT = "environment", _("Environment")
    BUSINESS = "business", _("Business")


class Source(models.TextChoices):
    REST = "rest", _("REST")
    MCP = "mcp", _("MCP")
    IMPORT = "import", _("Imported")
    TRACE = "trace", _("OpenTelemetry")
    SKILL = "skill", _("Another skill")
    PLAYGROUND = "playground", _("Playground")


# Calls that ran elsewhere.
REPORTED = (Source.IMPORT, Source.TRACE)


class Route(models.Model):
    """One search for skills."""

    id = models.UUIDField(primary_key=True, default=new_call_id)
    at = models.DateTimeField(default=timezone.now, db_index=True)
    caller = models.ForeignKey(Principal, on_delete=models.PROTECT, related_name="+", db_index=False)
    source = models.CharField(max_length=16, choices=Source)
    session = models.CharField(max_length=256, blank=True)
    query = models.TextField()
    domain = models.CharField(max_length=128, blank=True)
    matched = models.BooleanField()
    # The first results, best first.
    skill_ids = JSONText()

    class Meta:
        ordering = ["-at", "-id"]
        indexes = [models.Index(fields=["caller", "session", "at"], name="route_by_session")]


class Call(models.Model):
    id = models.UUIDField(primary_key=True, default=new_call_id)
    at = models.DateTimeField(default=timezone.now)
    skill = models.ForeignKey(
        Skill, null=True, on_delete=models.SET_NULL, related_name="calls", db_index=False
    )
    # For a caller who may not use the skill this is what they typed, which tells them nothing new.
    skill_name = models.CharField(max_length=128)
    version = models.ForeignKey(
        Version, null=True, on_delete=models.SET_NULL, related_name="+", db_index=False
    )
    rollout = models.ForeignKey(
        "skills.Rollout", null=True, on_delete=models.PROTECT, related_name="+", db_index=False
    )
    caller = models.ForeignKey(Principal, on_delete=models.PROTECT, related_name="+", db_index=False)
    source = models.CharField(max_length=16, choices=Source)
    session = models.CharField(max_length=256, blank=True)
    query = models.TextField(blank=True)
    route_id = models.CharField(max_length=64, blank=True)
    # The skill that feedback says was right, which may be the one called.
    expected_skill = models.ForeignKey(
        Skill, null=True, on_delete=models.SET_NULL, related_name="+", db_index=False
    )
    # Set for a workflow's step, a fallback, and a call that a Python skill made.
    parent = models.ForeignKey(
        "self", null=True, on_delete=models.SET_NULL, related_name="children", db_index=False
    )
    step = models.CharField(max_length=64, blank=True)

    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    error_class = models.CharField(max_length=16, choices=ErrorClass, blank=True)
    error_code = models.CharField(max_length=64, blank=True)
    message = models.CharField(max_length=200, blank=True)
    recoverable = models.BooleanField(null=True)
    errors = JSONText(default=list)
    repairs = JSONText(default=list)
    # What the caller was told when a fallback answered. `status` stays how this skill itself did.
    fallback_status = models.CharField(max_length=16, choices=Status, blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    latency_ms = models.FloatField(null=True)
    # The reporter's own id of a call that ran elsewhere.
    external_id = models.CharField(max_length=256, blank=True)
    # For a call that counts in a rollout: the candidate's percentage then, and whether the judge has seen it.
    share = models.PositiveSmallIntegerField(null=True)
    weighed = models.BooleanField(default=False)
    # Whether its session then tried another skill for the same request.
    hesitated = models.BooleanField(default=False)
    # Whether the rollups include this call yet.
    counted = models.BooleanField(default=False)

    class Meta:
        ordering = ["-at", "-id"]
        indexes = [
            models.Index(fields=["at"], name="call_by_time"),
            models.Index(fields=["skill", "at"], name="call_by_skill"),
            models.Index(fields=["version"], name="call_by_version"),
            models.Index(fields=["caller", "at"], name="call_by_caller"),
            models.Index(fields=["session", "at"], name="call_by_session"),
            models.Index(fields=["status", "at"], name="call_by_status"),
            models.Index(fields=["route_id"], condition=~Q(route_id=""), name="call_by_route"),
            models.Index(
                fields=["expected_skill"], condition=Q(expected_skill__isnull=False), name="call_by_feedback"
            ),
            models.Index(fields=["parent"], condition=Q(parent__isnull=False), name="call_by_parent"),
            models.Index(fields=["at"], condition=~Q(query=""), name="call_with_request"),
            models.Index(fields=["at"], condition=Q(counted=False), name="call_uncounted"),
            models.Index(
                fields=["at"], condition=Q(share__isnull=False, weighed=False), name="call_unweighed"
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["caller", "external_id"], condition=~Q(external_id=""), name="one_reported_call"
            )
        ]

    @property
    def public_status(self) -> str:
        return self.fallback_status or str(Status.FAILED if self.status == Status.REFUSED else self.status)


class Payload(models.Model):
    """What people may read of a call later: redacted and capped."""

    call = models.OneToOneField(Call, primary_key=True, on_delete=models.CASCADE, related_name="payload")
    arguments = JSONText(null=True)
    result = JSONText(null=True)
    # Causes and stack traces. Shown on the call's page, and never sent to a model.
    detail = models.TextField(blank=True)
    log = models.TextField(blank=True)


class WorkingCopy(models.Model):
    """What the worker and replays need of a call: complete, encrypted, and erased soon after it ends."""

    class Stage(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"

    call = models.OneToOneField(Call, primary_key=True, on_delete=models.CASCADE, related_name="work")
    stage = models.CharField(max_length=8, choices=Stage, default=Stage.QUEUED)
    # Rises with each claim, so that a worker that lost its lease cannot write.
    claim = models.PositiveSmallIntegerField(default=0)
    # Queued: when to publish again. Running: when the lease ends. Done: when to erase.
    due = models.DateTimeField()
    arguments = models.TextField()
    answer = models.TextField(blank=True)
    # The whole of a result that was cut, for paging.
    result = models.TextField(blank=True)
    # Hashes of the caller with its Idempotency-Key, and of what it asked for.
    replay_key = models.CharField(max_length=64, null=True, unique=True)  # noqa: DJ001
    request_digest = models.CharField(max_length=64, blank=True)
    # The caller's trace headers.
    trace = JSONText(default=dict)

    class Meta:
        indexes = [models.Index(fields=["stage", "due"], name="work_by_stage")]


class Breaker(models.Model):
    """The run of environment errors that a version is in."""

    version = models.OneToOneField(
        Version, primary_key=True, on_delete=models.CASCADE, related_name="breaker"
    )
    failures = models.PositiveIntegerField(default=0)
    # Calls are refused until then. After it, the first call is the probe.
    open_until = models.DateTimeField(null=True)


class SpentId(models.Model):
    """The id of a reported call that retention has deleted, which makes it a duplicate if it comes again."""

    caller = models.ForeignKey(Principal, on_delete=models.CASCADE, related_name="+", db_index=False)
    external_id = models.CharField(max_length=256)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["external_id", "caller"], name="one_spent_id")]
