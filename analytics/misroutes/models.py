"""What the last pass over the log found. No request text is copied here."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from skills.core.fields import JSONText


class Kind(models.TextChoices):
    CONFIRMED = "confirmed", _("Confirmed")
    BEHAVIOURAL = "behavioural", _("Behavioural")
    SUSPECTED = "suspected", _("Suspected")


class Misroute(models.Model):
    """A call that belonged to another skill, under the strongest kind of evidence for it."""

    call = models.OneToOneField("skills.Call", primary_key=True, on_delete=models.CASCADE, related_name="+")
    at = models.DateTimeField()
    kind = models.CharField(max_length=16, choices=Kind)
    skill = models.ForeignKey("skills.Skill", on_delete=models.CASCADE, related_name="+")
    suggested = models.ForeignKey("skills.Skill", on_delete=models.CASCADE, related_name="+")
    score = models.FloatField()
    # False for a faint suspicion: see analytics.misroutes.suspicion.
    is_clear = models.BooleanField(default=True)

    class Meta:
        ordering = ["-score", "-at", "call_id"]


class Judged(models.Model):
    """When each of a skill's judged calls was made, so that any period has an exact denominator."""

    skill = models.OneToOneField("skills.Skill", primary_key=True, on_delete=models.CASCADE, related_name="+")
    # Seconds since 1970, in order.
    times = JSONText()


class MisroutePass(models.Model):
    """A single row: the last pass."""

    at = models.DateTimeField(null=True)
    # What the log and the catalogue were like, to tell whether another pass would find anything new.
    state = models.CharField(max_length=64, blank=True)
    # Calls with a request text: those judged, and those whose text is not embedded yet.
    judged = models.PositiveIntegerField(default=0)
    waiting = models.PositiveIntegerField(default=0)
    by_meaning = models.BooleanField(default=False)
