import hashlib

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from skills.access.models import Principal
from skills.registry.models import Skill, Version

ACTIVE = ("running", "paused")


class Rollout(models.Model):
    """A split of one skill's traffic between its live version and a candidate."""

    class State(models.TextChoices):
        RUNNING = "running", _("Running")
        PAUSED = "paused", _("Paused")
        PROMOTED = "promoted", _("Promoted")
        ROLLED_BACK = "rolled_back", _("Rolled back")

    skill = models.ForeignKey(Skill, on_delete=models.PROTECT, related_name="rollouts")
    stable = models.ForeignKey(Version, on_delete=models.PROTECT, related_name="+")
    candidate = models.ForeignKey(Version, on_delete=models.PROTECT, related_name="+")
    percent = models.PositiveSmallIntegerField()
    auto = models.BooleanField()
    state = models.CharField(max_length=16, choices=State, default=State.RUNNING)
    reason = models.TextField(blank=True)
    started_by = models.ForeignKey(Principal, null=True, on_delete=models.PROTECT, related_name="+")
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["skill"], condition=Q(state__in=ACTIVE), name="one_active_rollout"
            )
        ]

    def __str__(self) -> str:
        return f"{self.skill.name} {self.stable.label} → {self.candidate.label}"

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    def takes(self, unit: str) -> bool:
        """Whether a unit of traffic goes to the candidate.

        Each unit has a fixed place from 0 to 100, so raising the percentage moves none back. The
        rollout's id is part of the hash, so the same sessions are not the guinea pigs every time.
        """
        digest = hashlib.blake2b(f"{self.pk}:{unit}".encode(), digest_size=8).digest()
        return int.from_bytes(digest) * 100 < self.percent << 64
