"""Fixtures that start real processes and servers."""

import os
import resource
import shutil
from contextlib import ExitStack

import pytest

from tests.support import chromium, services
from tests.support.server import CHECKOUT, Server
from tests.support.upstream import Upstream


def missing(reason):
    """Skip on a developer's machine. CI installs everything, so there it is a failure."""
    (pytest.fail if os.environ.get("SKILLYARD_TEST_NO_SKIPS") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def server():
    """Shared by the tests of one process: use unique names, and leave it running."""
    with Server() as started:
        yield started


@pytest.fixture
def fresh_server():
    with Server() as started:
        yield started


@pytest.fixture(scope="session")
def capped_server():
    with Server() as started:
        for pid in started.children().values():
            resource.prlimit(pid, resource.RLIMIT_DATA, (2 << 30, 2 << 30))
        yield started


@pytest.fixture
def capped(capped_server):
    """Like `server`, with 2 GiB for each process. None may die or log a crash during the test."""
    children, logged = capped_server.children(), len(capped_server.log)
    yield capped_server
    assert "Traceback" not in capped_server.log[logged:]
    assert capped_server.children() == children


@pytest.fixture(scope="module")
def demo():
    with Server(options=["--demo"]) as started:
        yield started


@pytest.fixture
def upstream():
    with Upstream() as started:
        yield started


# Per module: while Playwright is open its event loop counts as running in this thread,
# and both Django's ORM and asyncio.run refuse to work there.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    # The limits only keep a broken test from hanging, and a busy machine is slow.
    expect.set_options(timeout=45_000)
    with sync_playwright() as playwright:
        launched = chromium.launch(playwright) or missing("Needs chromium, or `playwright install chromium`.")
        yield launched
        launched.close()


@pytest.fixture
def new_page(browser):
    """Open a page with its own cookies, such as one for each person. Takes Playwright's context options."""
    with ExitStack() as pages:
        yield lambda **options: pages.enter_context(chromium.watched_page(browser, **options))


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture(scope="session")
def shared_data():
    path = CHECKOUT.parent / "shared" / "data"
    return path if path.is_dir() else missing("Needs the public data sets in ../shared/data.")


@pytest.fixture(scope="module")
def postgres():
    """Of the module's own, so that it can be restarted."""
    if not services.postgres_programs():
        missing("Needs PostgreSQL's server programs.")
    with services.postgres() as service:
        yield service


@pytest.fixture(scope="module")
def redis():
    if not shutil.which("redis-server"):
        missing("Needs redis-server.")
    with services.redis() as service:
        yield service
