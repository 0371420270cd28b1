from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from skills.core.fields import JSONText


class Event(models.TextChoices):
    APPROVAL = "approval", _("Pending approval")
    ROLLBACK = "rollback", _("Rollback")
    BREAKER = "breaker", _("Open breaker")
    REVIEW = "review", _("New review")


class Channel(models.Model):
    name = models.CharField(max_length=128, unique=True)
    service = models.CharField(max_length=64)
    # The URL, which holds a token or a password.
    sealed = models.TextField()
    events = JSONText()
    created_at = models.DateTimeField(default=timezone.now)

    # What it has been told of: audit entries up to this id, and the breakers of these versions.
    seen_entry = models.BigIntegerField()
    seen_breakers = JSONText(default=list)
    # Nobody else sends before then: a sender is at work, or the channel rests after a failure.
    busy_until = models.DateTimeField(default=timezone.now)
    failures = models.PositiveIntegerField(default=0)
    last_error = models.TextField(blank=True)
    last_sent_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def event_labels(self) -> list[str]:
        return [str(Event(event).label) for event in self.events]


class Notice(models.Model):
    """A message that waits to be sent."""

    channel = models.ForeignKey(Channel, on_delete=models.CASCADE, related_name="notices")
    title = models.TextField()
    body = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
