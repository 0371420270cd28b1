"""Opening every kind of page by following the console's own links."""

from urllib.parse import urlsplit

from django.urls import resolve

_DOWNLOADS = ("/export", "/markdown", "/csv", "/package")


def crawl(page, base, starts=("/",), key=lambda path: resolve(path).route):
    """Yields each address once it is open, and one only for each `key` of its path."""
    waiting, seen = list(starts), set()
    while waiting:
        address = waiting.pop(0)
        path = urlsplit(address).path
        if path.startswith("/api/") or path.endswith(_DOWNLOADS) or key(path) in seen:
            continue
        seen.add(key(path))
        assert page.goto(base + address).status == 200, address
        page.wait_for_function(
            "() => [...document.querySelectorAll('.chart')].every(c => c.querySelector('svg'))"
        )
        waiting += page.eval_on_selector_all(
            "a[href^='/']", "links => links.map(a => a.getAttribute('href'))"
        )
        yield address


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
