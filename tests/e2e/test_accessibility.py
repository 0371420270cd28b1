"""Every kind of page in the demo, under axe-core and on a phone's screen."""

from axe_playwright_python.sync_playwright import Axe

from tests.support.console import sign_in
from tests.support.crawl import crawl, fits

_RUN = """async (options) => (await axe.run({...options, resultTypes: ["violations"]})).violations
    .filter(({impact}) => ["serious", "critical"].includes(impact))
    .map(({id, nodes}) => `${id}: ${nodes[0].html.slice(0, 160)}`)"""
_UNLINKED = ("/search?q=order", "/skills/customer.erase/access?principal=agent", "/calls?status=failures")


def findings(page):
    page.evaluate(Axe().axe_script)
    found = [f"light {finding}" for finding in page.evaluate(_RUN, {})]
    # Only colours differ in the dark, and only what scrolls differs on a narrow screen.
    page.emulate_media(color_scheme="dark")
    dark = page.evaluate(_RUN, {"runOnly": ["color-contrast", "link-in-text-block"]})
    page.emulate_media(color_scheme="light")
    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
    found += page.evaluate(_RUN, {"runOnly": ["scrollable-region-focusable"]})
    found += [] if fits(page) else ["wider than a phone"]
    page.set_viewport_size({"width": 1440, "height": 900})
    return [f"{page.url} {finding}" for finding in (*found, *(f"dark {finding}" for finding in dark))]


def test_no_page_has_a_serious_finding_in_light_or_dark_or_outgrows_a_phone(demo, page):
    page.goto(f"{demo.url}/login")
    found = findings(page)
    sign_in(page, demo, "admin")
    opened = 0
    for _address in crawl(page, demo.url, ("/", *_UNLINKED)):
        found += findings(page)
        opened += 1
    page.goto(f"{demo.url}/nowhere")
    found += findings(page)
    assert not found, "\n".join(found)
    assert opened > 45
