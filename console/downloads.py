"""Files that both the pages and the REST API hand out."""

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from skills.core.errors import NotFound
from skills.packages import contents
from skills.registry.models import Version


def package(version: Version) -> HttpResponse:
    if version.executor["type"] != "python":
        raise NotFound(_("%(version)s is not a Python skill, so it has no package.") % {"version": version})
    disposition = content_disposition_header(True, f"{version.skill.alias}-{version.label}.zip")
    data = contents.archive(version.executor["package"])
    return HttpResponse(data, "application/zip", headers={"Content-Disposition": disposition})
