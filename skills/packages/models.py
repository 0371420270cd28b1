from django.db import models
from django.utils import timezone

from skills.core.fields import JSONText


class Package(models.Model):
    """The files of a Python skill. A row never changes, because versions name it by its content."""

    digest = models.CharField(max_length=64, primary_key=True)
    archive = models.BinaryField()
    created_at = models.DateTimeField(default=timezone.now)


class Store(models.Model):
    name = models.CharField(max_length=80, primary_key=True)
    keys = models.PositiveIntegerField(default=0)
    size = models.PositiveIntegerField(default=0)


class StoreEntry(models.Model):
    store = models.ForeignKey(Store, on_delete=models.CASCADE, related_name="entries")
    key = models.CharField(max_length=256)
    value = JSONText(null=True)
    size = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "key"], name="one_entry_per_key")]
