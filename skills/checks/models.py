from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from skills.access.models import Principal
from skills.core.fields import JSONText
from skills.registry.models import Skill, Version


class Expectation(models.Model):
    request = models.TextField()
    should_reach = models.BooleanField(default=True)
    # With arguments, the skill is also called.
    arguments = JSONText(null=True)
    # Empty: the call must succeed, with or without data.
    expected_status = models.CharField(max_length=16, blank=True)
    # What the result must contain.
    expected_result = JSONText(null=True)
    created_by = models.ForeignKey(Principal, null=True, on_delete=models.PROTECT, related_name="+")

    class Meta:
        abstract = True


class Case(Expectation):
    """A request that should, or should not, reach a skill."""

    skill = models.ForeignKey(Skill, on_delete=models.CASCADE, related_name="cases")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]


class Verdict(models.TextChoices):
    PASSED = "passed", _("Passed")
    FAILED = "failed", _("Failed")
    RUNNING = "running", _("Running")
    # It would have side effects.
    ON_REQUEST = "on_request", _("Runs on request")
    NOT_RUN = "not_run", _("Not run")


class CaseResult(Expectation):
    """How a version did on a case. It holds a copy of the case, which may be removed later."""

    version = models.ForeignKey(Version, on_delete=models.CASCADE, related_name="case_results")
    case = models.ForeignKey(Case, null=True, on_delete=models.SET_NULL, related_name="+")
    # Of the version when it ran, since a draft can change.
    digest = models.CharField(max_length=64)
    at = models.DateTimeField(default=timezone.now)
    routing = models.CharField(max_length=16, choices=Verdict)
    # The name of the router's first result.
    reached = models.CharField(max_length=128, blank=True)
    # Empty for a case without arguments.
    execution = models.CharField(max_length=16, choices=Verdict, blank=True)
    # Not a foreign key: the result outlives the call log.
    call_id = models.UUIDField(null=True)
    status = models.CharField(max_length=16, blank=True)
    error_code = models.CharField(max_length=64, blank=True)

    class Meta:
        ordering = ["id"]

    @property
    def verdict(self) -> str:
        worst_first = (Verdict.FAILED, Verdict.RUNNING, Verdict.ON_REQUEST, Verdict.NOT_RUN)
        return next((v for v in worst_first if v in (self.routing, self.execution)), Verdict.PASSED).value
