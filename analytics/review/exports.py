"""A review as Markdown, and as CSV."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.utils.translation import gettext as _

from analytics.review import reviews
from analytics.review.models import Finding, Review
from skills.core import spreadsheets
from skills.core.errors import Conflict

_COLUMNS = (
    *("section", "skill", "kind", "calls_affected", "evidence", "remedy", "carried_over"),
    *("decision", "keep_until", "merge_into", "owner", "note", "before", "after", "outcome"),
)
# Markup, and the starts of what GitHub's dialect would turn into a link.
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&!#$@]|:(?=//)|(?<=www)\.", re.IGNORECASE)


def as_csv(review: Review) -> bytes:
    _require_figures(review)
    rows: list[Sequence[Any]] = [_COLUMNS]
    for one in reviews.findings(review):
        what = (one.skill.name, one.kind, one.calls_affected, _evidence(one), one.remedy, one.carried_over)
        rows.append(("finding", *what, *_decided(one), "", "", ""))
    for seen in reviews.follow_ups(review):
        one = seen.finding
        what = (one.skill.name, one.kind, one.calls_affected, _evidence(one), one.remedy, one.carried_over)
        rows.append(("earlier", *what, *_decided(one), seen.before_text, seen.after_text, seen.outcome))
    return spreadsheets.to_csv(rows)


def as_markdown(review: Review) -> bytes:
    _require_figures(review)
    period = _("%(start)s to %(end)s UTC.") % {"start": f"{review.start:%F %R}", "end": f"{review.end:%F %R}"}
    totals = (
        (
            name,
            one["calls"],
            f"{one['success_rate']:.1%}" if one["calls"] else "–",
            round(one["p95_ms"] or 0) or "–",
        )
        for name, one in (
            (_("This period"), review.figures["current"]),
            (_("The one before"), review.figures["previous"]),
        )
    )
    findings = [
        (
            *_named(one),
            one.calls_affected,
            _evidence(one),
            one.remedy,
            one.decision_text,
            one.owner or "",
            one.note,
        )
        for one in reviews.findings(review)
    ]
    earlier = [
        (
            *_named(seen.finding),
            seen.finding.decision_text,
            seen.finding.owner or "",
            seen.before_text,
            seen.after_text,
            seen.get_outcome_display(),
        )
        for seen in reviews.follow_ups(review)
    ]
    lines = [f"# {review}", "", period, ""]
    lines += _table((_("Period"), _("Calls"), _("Success rate"), _("95th percentile, ms")), totals)
    lines += ["", "## " + _("Findings"), ""]
    heads = (_("Calls affected"), _("Evidence"), _("Remedy"), _("Decision"), _("Owner"), _("Note"))
    lines += _table((_("Skill"), _("Flag"), *heads), findings) if findings else [_("No skill is flagged.")]
    if earlier:
        lines += ["", "## " + _("Earlier decisions"), ""]
        lines += _table(
            (_("Skill"), _("Flag"), _("Decision"), _("Owner"), _("Before"), _("After"), _("Outcome")), earlier
        )
    return "\n".join([*lines, ""]).encode()


def _require_figures(review: Review) -> None:
    if review.state == Review.State.PREPARING:
        raise Conflict(_("%(review)s is still being prepared.") % {"review": review})


def _named(finding: Finding) -> tuple[str, str]:
    return finding.skill.name, finding.get_kind_display()


def _evidence(finding: Finding) -> str:
    age = [_("From an earlier review: too few calls have come since.")] if finding.stale else []
    return " ".join([finding.summary, *finding.details, *age])


def _decided(finding: Finding) -> Iterator[str]:
    for value in (finding.decision, finding.keep_until, finding.merge_into, finding.owner, finding.note):
        yield str(value or "")


def _table(heads: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[str]:
    lines = [heads, ["---"] * len(heads), *([_escaped(cell) for cell in row] for row in rows)]
    return [f"| {' | '.join(line)} |" for line in lines]


def _escaped(value: Any) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))
