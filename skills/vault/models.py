from django.db import models
from django.utils import timezone

from skills.core.fields import JSONText


class Secret(models.Model):
    """A credential that skills use by name. Nobody reads it back."""

    name = models.CharField(max_length=128, unique=True)
    sealed = models.TextField()
    # HTTP skills may send it to these hosts, and these approved versions of Python skills may read it.
    hosts = JSONText(default=list)
    versions = models.ManyToManyField("skills.Version", related_name="secrets")
    created_at = models.DateTimeField(default=timezone.now)
    rotated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
