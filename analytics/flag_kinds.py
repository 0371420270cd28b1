"""The kinds of flag, and how each puts its evidence into words."""

from typing import Any

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

Evidence = dict[str, Any]


class Kind(models.TextChoices):
    LOW_SUCCESS = "low_success", gettext_lazy("Low success")
    UNUSED = "unused", gettext_lazy("Unused")
    MISROUTED = "misrouted", gettext_lazy("Misrouted")
    SLOW = "slow", gettext_lazy("Slow")
    BAD_ARGUMENTS = "bad_arguments", gettext_lazy("Bad arguments")


_SUMMARIES: dict[str, Any] = {
    Kind.LOW_SUCCESS: gettext_lazy("Failed %(failures)d of %(calls)d calls in the last %(days)d days."),
    Kind.MISROUTED: gettext_lazy(
        "%(misrouted)d of %(calls)d calls clearly belong elsewhere. All evidence: "
        "%(confirmed)d confirmed, %(behavioural)d behavioural, %(suspected)d suspected."
    ),
    Kind.SLOW: gettext_lazy("%(slow_calls)d of %(calls)d calls took longer than %(threshold_ms)d ms."),
    Kind.BAD_ARGUMENTS: gettext_lazy("%(invalid)d of %(calls)d calls had invalid arguments."),
}
_REMEDIES: dict[str, Any] = {
    Kind.LOW_SUCCESS: gettext_lazy("Fix the implementation, starting with its most frequent error."),
    Kind.UNUSED: gettext_lazy("Retire it, or check that agents have a grant and can find it."),
    Kind.MISROUTED: gettext_lazy("Rewrite the description, and say when not to use the skill."),
    Kind.SLOW: gettext_lazy("Speed up the implementation, or the service behind it."),
    Kind.BAD_ARGUMENTS: gettext_lazy("Fix the schema: describe the fields that fail, and give examples."),
}
_TOPS = {
    "top_errors": gettext_lazy("Top errors: %(items)s."),
    "invalid_fields": gettext_lazy("Invalid fields: %(items)s."),
    "repaired_fields": gettext_lazy("Repaired fields: %(items)s."),
}


def summary(kind: str, evidence: Evidence) -> str:
    if kind != Kind.UNUSED:
        return _SUMMARIES[kind] % evidence
    if evidence["last_call_at"]:
        return _("Last called %(days)d days ago.") % evidence
    return _("Never called in its %(days)d days live.") % evidence


def details(evidence: Evidence) -> list[str]:
    lines = [
        sentence % {"items": ", ".join(f"{item['name']} ({item['count']})" for item in evidence[key])}
        for key, sentence in _TOPS.items()
        if evidence.get(key)
    ]
    if evidence.get("p95_ms"):
        lines.append(_("Median %(p50_ms)d ms, 95th percentile %(p95_ms)d ms.") % evidence)
    return lines


def remedy(kind: str, evidence: Evidence) -> str:
    if not evidence.get("rival"):
        return str(_REMEDIES[kind])
    if kind == Kind.UNUSED:
        return _("%(rival)s takes its requests. Merge the two, or rewrite the description.") % evidence
    return _("Rewrite the description, to set it apart from %(rival)s.") % evidence


def figure(kind: str, evidence: Evidence) -> str:
    """The one figure that says whether things got better."""
    if kind == Kind.UNUSED:
        return summary(kind, evidence)
    count = evidence["calls"]
    if not count:
        return _("No calls.")
    if kind == Kind.MISROUTED:
        sentence = _(
            "%(confirmed)d confirmed, %(behavioural)d behavioural, "
            "%(suspected)d suspected in %(calls)d calls."
        )
        return sentence % evidence
    sentence, share = {
        Kind.LOW_SUCCESS: (_("%(share)s of %(count)d calls succeeded."), "success_rate"),
        Kind.SLOW: (_("%(share)s of %(count)d calls were slow."), "slow_share"),
        Kind.BAD_ARGUMENTS: (_("%(share)s of %(count)d calls were invalid."), "invalid_share"),
    }[Kind(kind)]
    return sentence % {"share": f"{evidence[share]:.1%}", "count": count}


class Explained:
    """The words of whatever has a kind and evidence: a flag, or the finding that froze it."""

    kind: Any
    evidence: Any

    @property
    def summary(self) -> str:
        return summary(self.kind, self.evidence)

    @property
    def details(self) -> list[str]:
        return details(self.evidence)

    @property
    def remedy(self) -> str:
        return remedy(self.kind, self.evidence)
