import hashlib

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from skills.access.models import Principal
from skills.core.fields import JSONText
from skills.registry.models import Skill, Version

ACTIVE = ("running", "paused")


def default_steps() -> list[int]:
    return [20, 50]


def declarations_differ(stable: Version, candidate: Version) -> bool:
    shown = [(version.model_text, version.parameters, version.effect) for version in (stable, candidate)]
    return shown[0] != shown[1]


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
    # The shares that the judge climbs through, how long each lasts at least, and the margin in points.
    steps = JSONText(default=default_steps)
    step_seconds = models.PositiveIntegerField(default=300)
    margin = models.FloatField(default=5)
    step_began_at = models.DateTimeField(default=timezone.now)
    # The ids of principals who always get the candidate.
    pinned = JSONText(default=list)
    # Whether calls without a session are split by principal, so that each calls what it was shown.
    by_principal = models.BooleanField(default=False)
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

    @property
    def next_percent(self) -> int | None:
        return next((step for step in self.steps if step > self.percent), None)

    @property
    def step_minutes(self) -> float:
        return self.step_seconds / 60

    @property
    def shares(self) -> list[int]:
        return sorted({*self.steps, self.percent})

    def unit(self, principal_id: int, session: str) -> str:
        """What a call is assigned with. Empty for a call that is drawn on its own."""
        return f"{principal_id}:{session}" if session or self.by_principal else ""

    def takes(self, unit: str) -> bool:
        """Whether a unit of traffic goes to the candidate.

        Each unit has a fixed place from 0 to 100, so raising the percentage moves none back. The
        rollout's id is part of the hash, so the same sessions are not the guinea pigs every time.
        """
        digest = hashlib.blake2b(f"{self.pk}:{unit}".encode(), digest_size=8).digest()
        return int.from_bytes(digest) * 100 < self.percent << 64
