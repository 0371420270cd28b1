from functools import cached_property
from typing import Any

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from skills.access.models import Effect, Principal, Team
from skills.core.fields import JSONText
from skills.registry.definition import FIELDS, Policy, compose


def spoken(label: str) -> str:
    """A version's label for a sentence, in which a bare 2 would read as a count."""
    return f"v{label}" if label[:1].isdigit() else label


class Skill(models.Model):
    name = models.CharField(max_length=128, unique=True)
    alias = models.CharField(max_length=64, unique=True)
    folded_alias = models.CharField(max_length=64, unique=True)
    team = models.ForeignKey(Team, null=True, on_delete=models.PROTECT, related_name="skills")
    tags = JSONText(default=list)
    # The import that owns the name. Empty for a skill that was registered by hand.
    source = models.TextField(blank=True)
    enabled = models.BooleanField(default=True)
    live = models.ForeignKey("Version", null=True, on_delete=models.SET_NULL, related_name="+")
    # The live version, else the newest: what lists show and new drafts start from.
    head = models.ForeignKey("Version", null=True, on_delete=models.SET_NULL, related_name="+")
    went_live_at = models.DateTimeField(null=True)
    archived_at = models.DateTimeField(null=True)
    created_by = models.ForeignKey(Principal, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["folded_alias"]

    def __str__(self) -> str:
        return self.name

    @property
    def state(self) -> str:
        if self.archived_at:
            return "archived"
        if not self.enabled:
            return "disabled"
        return "live" if self.live_id else "not_live"


class Version(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft", _("Draft")
        PENDING = "pending", _("Pending")
        APPROVED = "approved", _("Approved")
        REJECTED = "rejected", _("Rejected")

    skill = models.ForeignKey(Skill, on_delete=models.CASCADE, related_name="versions")
    label = models.CharField(max_length=64)
    state = models.CharField(max_length=16, choices=State, default=State.DRAFT, db_index=True)
    # Counts the edits of a draft, so that a stale form cannot overwrite a newer one.
    revision = models.PositiveIntegerField(default=1)

    description = models.TextField()
    when_to_use = models.TextField(blank=True)
    when_not_to_use = models.TextField(blank=True)
    preconditions = models.TextField(blank=True)
    on_failure = models.TextField(blank=True)
    domain = models.CharField(max_length=128, blank=True)
    effect = models.CharField(max_length=16, choices=Effect)
    parameters = JSONText()
    result_schema = JSONText(null=True)
    examples = JSONText()
    executor = JSONText()
    policy = JSONText()
    digest = models.CharField(max_length=64)

    # For a workflow, from its approval on: the id of the version that each step runs.
    pins = JSONText(default=dict)
    warnings = JSONText(default=list)
    # The digest of the imported item, to tell whether its source has changed since.
    import_digest = models.CharField(max_length=64, blank=True)
    # Everyone whose unapproved work is in this version. None of them may review it.
    author_ids = JSONText(default=list)
    created_by = models.ForeignKey(Principal, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    submitted_by = models.ForeignKey(Principal, null=True, on_delete=models.PROTECT, related_name="+")
    submitted_at = models.DateTimeField(null=True)
    submit_comment = models.TextField(blank=True)
    reviewed_by = models.ForeignKey(Principal, null=True, on_delete=models.PROTECT, related_name="+")
    reviewed_at = models.DateTimeField(null=True)
    review_comment = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["skill", "label"], name="one_version_per_label")]

    def __str__(self) -> str:
        return f"{self.skill.name} {self.label}"

    @property
    def definition(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FIELDS}

    @cached_property
    def rules(self) -> Policy:
        return Policy(**self.policy)

    @cached_property
    def model_text(self) -> str:
        return compose(self.definition)
