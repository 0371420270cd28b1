"""Takes the manual's pictures from a new demo."""

from playwright.sync_api import sync_playwright

from tests.support import chromium
from tests.support.console import sign_in
from tests.support.server import CHECKOUT, Server

PICTURES = {"home": "/", "review": "/reviews/2", "rollout": "/rollouts/1", "home-zh": "/"}

with (
    Server(env={"SKILLYARD_EMBEDDING_MODEL": ""}, options=["--demo"]) as demo,
    sync_playwright() as playwright,
):
    page = sign_in(
        chromium.launch(playwright).new_page(viewport={"width": 1280, "height": 800}), demo, "admin"
    )
    while "words alone" in page.content():
        page.wait_for_timeout(1000)
        page.reload()
    for name, path in PICTURES.items():
        page.set_extra_http_headers({"Accept-Language": "zh-CN" if name.endswith("-zh") else "en"})
        page.goto(demo.url + path, wait_until="networkidle")
        page.screenshot(path=CHECKOUT / "docs" / "images" / f"{name}.png")
