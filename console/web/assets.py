"""Static files, served straight from the installed packages: there is no collect step."""

import gzip
import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.http import HttpRequest, HttpResponse, HttpResponseBase


class VersionedAssets(StaticFilesStorage):
    """An address changes with its file, so browsers may keep the file for a year."""

    def url(self, name: str | None) -> str:
        return f"{super().url(name)}?v={_version(name)}"


@cache
def _version(name: str) -> str:
    # ServeStatic also asks about names that no file has.
    path = finders.find(name)
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:10] if path else ""


@cache
def plotly_map_style_id() -> str:
    """Plotly injects a stylesheet for maps, which our CSP forbids, unless an element has this id."""
    script = Path(str(finders.find("plotly/plotly.min.js"))).read_text()
    return "".join(re.findall(r'getElementById\("([0-9a-f]{64})"\)', script)[:1])


class CompressAssets:
    """Compresses each script and stylesheet once. Pages hold secrets, and are never compressed."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self._get_response = get_response
        self._packed: dict[str, bytes] = {}

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self._get_response(request)
        is_asset = request.path.startswith(settings.STATIC_URL) and request.path.endswith((".js", ".css"))
        accepted = request.method == "GET" and "gzip" in request.headers.get("Accept-Encoding", "")
        if not (is_asset and accepted and response.status_code == 200):
            return response
        if request.path not in self._packed:
            self._packed[request.path] = gzip.compress(b"".join(response), 6)
        response.close()
        body = self._packed[request.path]
        changed = {"Content-Encoding": "gzip", "Content-Length": len(body), "Vary": "Accept-Encoding"}
        return HttpResponse(body, headers={**response.headers, **changed})
