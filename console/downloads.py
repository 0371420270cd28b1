"""Files that both the pages and the REST API hand out."""

from collections.abc import Sequence

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from analytics import reports
from analytics.review import exports as review_exports
from analytics.review.models import Review
from analytics.rollups.reading import Period
from skills.access.models import Principal
from skills.core import spreadsheets
from skills.core.errors import NotFound
from skills.importers import exports
from skills.packages import contents
from skills.registry.models import Skill, Version


def attachment(name: str, data: bytes, kind: str) -> HttpResponse:
    return HttpResponse(data, kind, headers={"Content-Disposition": content_disposition_header(True, name)})


def package(version: Version) -> HttpResponse:
    if "package" not in version.executor:
        raise NotFound(_("%(version)s has no files.") % {"version": version})
    data = contents.archive(version.executor["package"])
    return attachment(f"{version.skill.alias}-{version.label}.zip", data, "application/zip")


def export(actor: Principal, skill: Skill | None) -> HttpResponse:
    data = exports.zipped(exports.files_of(actor, [skill] if skill else None))
    return attachment(f"{skill.alias if skill else 'skillyard-export'}.zip", data, "application/zip")


def figures(subjects: Sequence[reports.Subject], period: Period) -> HttpResponse:
    data = spreadsheets.to_csv(reports.table(subjects, period))
    return attachment(
        f"skillyard-{period.start:%Y%m%d}-{period.end:%Y%m%d}.csv", data, "text/csv; charset=utf-8"
    )


def review_markdown(review: Review) -> HttpResponse:
    data = review_exports.as_markdown(review)
    return attachment(f"review-{review.pk}.md", data, "text/markdown; charset=utf-8")


def review_csv(review: Review) -> HttpResponse:
    return attachment(f"review-{review.pk}.csv", review_exports.as_csv(review), "text/csv; charset=utf-8")
