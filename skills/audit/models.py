from django.db import models
from django.utils import timezone

from skills.core.fields import JSONText


class AuditEntry(models.Model):
    """One governed change. Database triggers refuse to update or delete a row.

    It holds plain values and no foreign keys, so that it outlives what it describes.
    """

    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=128)
    actor_id = models.BigIntegerField(null=True)
    action = models.CharField(max_length=64)
    target = models.TextField()
    skill_id = models.BigIntegerField(null=True, db_index=True)
    before = JSONText(default=dict)
    after = JSONText(default=dict)
    comment = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]
