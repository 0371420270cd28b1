"""Skills that answer with their instructions, or with one of their bundled files."""

import mimetypes
from typing import Any
from urllib.parse import quote, urlencode

from django.conf import settings

from skills.core import content
from skills.executors.base import Failure, Job, Outcome
from skills.packages import contents
from skills.registry.models import Version

MAX_INLINE_BYTES = 4 * 1024 * 1024
_HINT = "To read one of these files, call this skill again with its path as `file`."


def run(job: Job) -> Outcome:
    version = job.version
    files = contents.of(version.executor)
    if path := job.arguments.get("file"):
        result = _file(version, files, str(path).removeprefix("./"))
    else:
        listed = [
            {"path": path, "size": len(data), "url": _url(version, path)} for path, data in files.items()
        ]
        result = {"instructions": version.executor["instructions"], "files": listed}
        result |= {"hint": _HINT} if files else {}
    return Outcome("success", result, is_approved_text=True)


def _url(version: Version, path: str) -> str:
    query = urlencode({"version": version.label})
    return f"{settings.PUBLIC_URL}/api/v1/skills/{version.skill.alias}/files/{quote(path)}?{query}"


def _file(version: Version, files: contents.Files, path: str) -> dict[str, Any]:
    if (data := files.get(path)) is None:
        raise Failure(
            "NO_SUCH_FILE", "No bundled file has this path. Call without `file` to list them.", "parameter"
        )
    try:
        return {"path": path, "text": data.decode("utf-8-sig")}
    except UnicodeDecodeError:
        if len(data) > MAX_INLINE_BYTES:
            return {"path": path, "url": _url(version, path), "hint": "It is too large to send. Download it."}
    media_type = mimetypes.guess_type(path)[0] or "application/octet-stream"
    return content.of_bytes(data, media_type, f"skill://{version.skill.alias}/{quote(path)}")
