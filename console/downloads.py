"""Files that both the pages and the REST API hand out."""

from collections.abc import Sequence

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from analytics import reports
from analytics.rollups.reading import Period
from skills.core import spreadsheets
from skills.core.errors import NotFound
from skills.packages import contents
from skills.registry.models import Version


def package(version: Version) -> HttpResponse:
    if version.executor["type"] != "python":
        raise NotFound(_("%(version)s is not a Python skill, so it has no package.") % {"version": version})
    disposition = content_disposition_header(True, f"{version.skill.alias}-{version.label}.zip")
    data = contents.archive(version.executor["package"])
    return HttpResponse(data, "application/zip", headers={"Content-Disposition": disposition})


def figures(subjects: Sequence[reports.Subject], period: Period) -> HttpResponse:
    disposition = content_disposition_header(True, f"skillyard-{period.start:%Y%m%d}-{period.end:%Y%m%d}.csv")
    data = spreadsheets.to_csv(reports.table(subjects, period))
    return HttpResponse(data, "text/csv; charset=utf-8", headers={"Content-Disposition": disposition})
