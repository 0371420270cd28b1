"""A real browser whose pages fail the test when they misbehave."""

import re
import shutil
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    # Only loopback resolves, so neither the browser nor a page can reach another host by name.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def launch(playwright):
    """The system's Chromium, else Playwright's own build, else None."""
    path = shutil.which("chromium") or shutil.which("chromium-browser") or playwright.chromium.executable_path
    return playwright.chromium.launch(executable_path=path, args=_FLAGS) if Path(path).exists() else None


@contextmanager
def watched_page(browser, **options):
    """A page with cookies of its own."""
    faults, refused_documents = [], set()

    def on_request(request):
        url = urlsplit(request.url)
        if url.scheme in ("http", "https") and url.hostname not in ("127.0.0.1", "localhost"):
            faults.append(f"Request to another host: {request.url}")

    def on_response(response):
        if response.request.is_navigation_request() and 400 <= response.status < 500:
            refused_documents.add(response.url)

    errors = []
    context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options})
    context.set_default_timeout(90_000)
    context.on("request", on_request)
    context.on("response", on_response)
    context.on("console", lambda message: message.type == "error" and errors.append(message))
    context.on("weberror", lambda error: faults.append(f"Page error: {error.error}"))
    try:
        yield context.new_page()
    finally:
        context.close()
    for error in errors:
        url = error.location.get("url")
        if not (url in refused_documents and re.search(r"status of 4\d\d", error.text)):
            faults.append(f"Console error at {url}: {error.text}")
    assert not faults, "\n".join(faults)
