from django.db import models
from django.utils import timezone

from skills.access.models import Principal
from skills.calls.models import Call
from skills.registry.models import Skill


class Embedding(models.Model):
    """The vector of a text. The text itself is not kept."""

    model = models.CharField(max_length=16)
    digest = models.CharField(max_length=32)
    vector = models.BinaryField()
    is_request = models.BooleanField(default=False)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "digest"], name="one_embedding")]


class Example(models.Model):
    """A request that someone said belongs to a skill."""

    skill = models.ForeignKey(Skill, on_delete=models.CASCADE, related_name="learned")
    text = models.TextField()
    digest = models.CharField(max_length=64, db_index=True)
    taught_by = models.ForeignKey(Principal, null=True, on_delete=models.PROTECT, related_name="+")
    # By a person who answers for the skill. Otherwise its weight is capped.
    confirmed = models.BooleanField()
    # Kept, so that the same feedback cannot teach it again.
    removed = models.BooleanField(default=False)
    call = models.ForeignKey(Call, null=True, on_delete=models.SET_NULL, related_name="+")
    # The skill that was called. Whoever may read its requests may read this one.
    called = models.ForeignKey(Skill, null=True, on_delete=models.SET_NULL, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
