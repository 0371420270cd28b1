from django.db import models
from django.db.models import QuerySet
from django.utils import timezone

from skills.access.models import Principal, Team
from skills.core.fields import JSONText
from skills.registry.models import Skill


class Server(models.Model):
    """Where drafts come from. No call reads it: each version holds its own copy of the settings."""

    # The URL, or the command line.
    address = models.CharField(max_length=255)
    prefix = models.CharField(max_length=128, blank=True)
    # An executor without a tool.
    executor = JSONText()
    # The tools that were chosen. Null for all, later ones included.
    tools = JSONText(null=True)
    team = models.ForeignKey(Team, null=True, on_delete=models.SET_NULL, related_name="+")
    # Each tool's digest as last imported, so that a discarded draft does not come back with every sync.
    digests = JSONText(default=dict)
    # The tools that the last sync could not import: {source, reason}.
    failed = JSONText(default=list)
    last_error = models.TextField(blank=True)
    synced_at = models.DateTimeField(null=True)
    due_at = models.DateTimeField(default=timezone.now)
    created_by = models.ForeignKey(Principal, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["address", "prefix"]
        constraints = [models.UniqueConstraint(fields=["address", "prefix"], name="one_server_per_source")]

    def __str__(self) -> str:
        return self.source

    @property
    def source(self) -> str:
        return f"{self.prefix}/{self.address}" if self.prefix else self.address

    @property
    def skills(self) -> QuerySet[Skill]:
        return Skill.objects.filter(source=self.source)

    def skill_name(self, tool: str) -> str:
        return f"{self.prefix}.{tool}" if self.prefix else tool


class Vanished(models.Model):
    """A skill whose tool its server no longer lists."""

    skill = models.OneToOneField(Skill, on_delete=models.CASCADE, related_name="vanished")
    server = models.ForeignKey(Server, on_delete=models.CASCADE, related_name="vanished")
    since = models.DateTimeField(default=timezone.now)
