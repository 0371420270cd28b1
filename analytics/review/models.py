from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

import analytics.notifications.models  # noqa: F401
from analytics import flag_kinds
from skills.access.models import Principal
from skills.core.fields import JSONText
from skills.registry.models import Skill


class Review(models.Model):
    class State(models.TextChoices):
        PREPARING = "preparing", _("Preparing")
        OPEN = "open", _("Open")
        CLOSED = "closed", _("Closed")

    state = models.CharField(max_length=16, choices=State, default=State.PREPARING, db_index=True)
    # The day of the schedule that it answers. Being unique is what opens each exactly once.
    due_on = models.DateField(null=True, unique=True)
    requested_by = models.CharField(max_length=128)
    created_at = models.DateTimeField(default=timezone.now)
    # Until then, one process is preparing it.
    claimed_until = models.DateTimeField(default=timezone.now)
    start = models.DateTimeField(null=True)
    end = models.DateTimeField(null=True)
    figures = JSONText(default=dict)
    opened_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return gettext("Review %(number)d") % {"number": self.pk}


class Decision(models.TextChoices):
    FIX = "fix", _("Fix")
    REWRITE = "rewrite", _("Rewrite the description")
    MERGE = "merge", _("Merge")
    RETIRE = "retire", _("Retire")
    KEEP = "keep", _("Keep until a date")


class Finding(flag_kinds.Explained, models.Model):
    """A flag as a review froze it, and what was decided about it."""

    review = models.ForeignKey(Review, on_delete=models.CASCADE, related_name="findings")
    skill = models.ForeignKey(Skill, on_delete=models.CASCADE, related_name="+")
    kind = models.CharField(max_length=16, choices=flag_kinds.Kind)
    evidence = JSONText()
    calls_affected = models.BigIntegerField()
    # The version that was live, to tell later whether another has replaced it.
    version_label = models.CharField(max_length=64)
    # The same trouble in an earlier review.
    earlier = models.OneToOneField("self", null=True, on_delete=models.SET_NULL, related_name="later")
    carried_over = models.BooleanField(default=False)
    # Carried over with its old evidence, because too few calls have come since.
    stale = models.BooleanField(default=False)
    # A later review found it fixed or retired, so none follows it up again.
    settled = models.BooleanField(default=False)

    decision = models.CharField(max_length=16, choices=Decision, blank=True)
    owner = models.ForeignKey(Principal, null=True, on_delete=models.PROTECT, related_name="+")
    note = models.TextField(blank=True)
    keep_until = models.DateField(null=True, db_index=True)
    merge_into = models.ForeignKey(Skill, null=True, on_delete=models.SET_NULL, related_name="+")
    decided_by = models.ForeignKey(Principal, null=True, on_delete=models.PROTECT, related_name="+")
    decided_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-calls_affected", "id"]
        constraints = [models.UniqueConstraint(fields=["review", "skill", "kind"], name="one_finding")]

    def __str__(self) -> str:
        return f"{self.skill.name} {self.kind}"

    @property
    def decision_text(self) -> str:
        if self.keep_until:
            return gettext("Keep until %(date)s") % {"date": self.keep_until.isoformat()}
        if self.merge_into:
            return gettext("Merge into %(skill)s") % {"skill": self.merge_into.name}
        return str(Decision(self.decision).label) if self.decision else gettext("Undecided")


class FollowUp(models.Model):
    """What a review saw had become of an earlier finding."""

    class Outcome(models.TextChoices):
        FIXED = "fixed", _("Fixed")
        NOT_FIXED = "not_fixed", _("Not fixed")
        TOO_FEW_CALLS = "too_few_calls", _("Too few calls to tell")
        KEPT = "kept", _("Kept")
        RETIRED = "retired", _("Retired")

    review = models.ForeignKey(Review, on_delete=models.CASCADE, related_name="follow_ups")
    finding = models.ForeignKey(Finding, on_delete=models.CASCADE, related_name="+")
    outcome = models.CharField(max_length=16, choices=Outcome)
    after = JSONText()
    # The same figures for a version that went live since, with its label as `version`.
    new_version = JSONText(null=True)

    class Meta:
        ordering = ["id"]

    @property
    def before_text(self) -> str:
        return flag_kinds.figure(self.finding.kind, self.finding.evidence)

    @property
    def after_text(self) -> str:
        text = flag_kinds.figure(self.finding.kind, self.after)
        if not self.new_version:
            return text
        alone = flag_kinds.figure(self.finding.kind, self.new_version)
        words = {"all": text, "version": self.new_version["version"], "alone": alone}
        return gettext("%(all)s Version %(version)s alone: %(alone)s") % words
