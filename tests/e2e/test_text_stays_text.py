import json
from datetime import UTC, datetime
from urllib.parse import quote, urlsplit

from django.urls import resolve
from playwright.sync_api import expect

from tests.support.console import press, sign_in
from tests.support.crawl import crawl, fits
from tests.support.mcp_upstream import McpUpstream, tool
from tests.support.processes import eventually
from tests.support.server import ok
from tests.support.upstream import Reply

MARKUP = "<img src=x class=injected>\"'&amp;{{7*7}} 中文"


def test_markup_in_every_text_is_shown_as_typed_on_every_page(fresh_server, upstream, page):
    server, admin = fresh_server, fresh_server.api("admin")
    ok(admin.post("/teams", json={"name": MARKUP}))
    ok(admin.post("/principals", json={"name": MARKUP, "roles": ["agent"], "team": MARKUP}))
    key = ok(admin.post("/keys", json={"principal": MARKUP, "label": MARKUP}))["key"]
    texts = dict.fromkeys(("description", "when_to_use", "on_failure", "domain"), MARKUP)
    live = server.live_skill(
        MARKUP,
        **texts,
        tags=[MARKUP],
        examples=[MARKUP],
        parameters={"properties": {MARKUP: {"description": MARKUP, "enum": [MARKUP]}}},
        executor=upstream.executor(Reply({MARKUP: MARKUP}, 500)),
    )
    ok(admin.post("/grants", json={"team": MARKUP, "domain": MARKUP}))
    alias = ok(admin.get("/skills"))["results"][0]["alias"]
    ids = [
        ok(server.api("author").post(f"/skills/{alias}/versions", json={"description": MARKUP * n}))["id"]
        for n in (2, 3, 4)
    ]
    server.approve(ids[0])
    ok(server.api("author").post("/versions/submit", json={"ids": ids[1:2], "comment": MARKUP}))
    ok(admin.post(f"/skills/{alias}/rollout", json={"version": "2", "auto": False}))
    ok(admin.patch(f"/skills/{alias}/rollout", json={"percent": 50, "reason": MARKUP}))
    for name, value in ((alias, MARKUP), (alias, "wrong"), ("<img class=injected>", "")):
        server.invoke(name, {MARKUP: value}, caller=key, session=MARKUP, query=MARKUP)

    plant_elsewhere(server, upstream, alias)

    sign_in(page, server, "admin")
    typed = quote(MARKUP)
    unlinked = (f"/search?q={typed}", f"/skills/{alias}/access?principal={typed}", "/calls?status=failures")
    seen = {}
    for address in crawl(page, server.url, ("/", *unlinked), key=_one_of_each):
        assert not page.locator(".injected").count(), address
        assert fits(page), address
        seen[urlsplit(address).path] = page.locator("main").text_content()
    assert len(seen) > 50
    for path in (
        *("/skills", "/calls", "/audit", "/access", "/search", "/settings/channels"),
        *("/misroutes", "/reviews/1", "/import/servers/1", "/calls/unregistered", f"/versions/{live['id']}"),
    ):
        assert MARKUP in seen[path], path

    page.goto(f"{server.url}/misroutes")
    expect(page.locator(".chart g.ytick").first).to_contain_text("<img src=x")
    page.goto(f"{server.url}/import")
    declared = json.dumps([{"name": f"3 {MARKUP}", "description": MARKUP}, {"name": f"{MARKUP}/"}]).encode()
    page.set_input_files(
        "[type=file]", {"name": f"{MARKUP}.json", "mimeType": "text/json", "buffer": declared}
    )
    expect(page.locator("#preview")).to_contain_text(MARKUP)
    assert not page.locator(".injected").count()
    press(page, "Import")
    expect(page.locator("#report")).to_contain_text(MARKUP)
    page.goto(f"{server.url}/skills")
    page.get_by_label("Select this page").check()
    press(page, "Add tags")
    expect(page.locator("#chosen")).to_contain_text(MARKUP)
    assert not page.locator(".injected").count()


def _one_of_each(path):
    """Calls are many and alike. Other pages differ in their state."""
    return "a call" if resolve(path).url_name == "call" else path


def plant_elsewhere(server, upstream, alias):
    admin, rival = server.api("admin"), f"2 {MARKUP}"
    server.live_skill(rival)
    ok(admin.post("/secrets", json={"name": "token", "value": MARKUP}))
    ok(admin.post("/channels", json={"name": MARKUP, "url": upstream.route("/hook", Reply(MARKUP, 500))}))
    ok(admin.post(f"/skills/{alias}/cases", json={"request": MARKUP}))
    ok(admin.post(f"/skills/{alias}/examples", json={"texts": [MARKUP]}))
    ok(admin.post("/route", json={"query": "<img class=injected>"}))
    with McpUpstream() as remote:
        remote.tools = [tool("find", description=MARKUP)]
        ok(admin.post("/servers", json={"url": remote.url, "prefix": MARKUP}))
    texts = dict.fromkeys(("query", "session", "message", "error_code"), MARKUP)
    call = {"at": datetime.now(UTC).isoformat(), "status": "failed", "expected_skill": rival, **texts}
    calls = [{**call, "id": f"{n}{MARKUP}", "skill": MARKUP if n else f"0 {MARKUP}"} for n in range(25)]
    assert ok(admin.post("/calls/import", json=calls))["imported"] == 25
    ok(admin.post("/reviews"))
    eventually(lambda: ok(admin.get("/reviews/1"))["state"] == "open", 60, "the review to open")
    finding = ok(admin.get("/reviews/1"))["findings"][0]
    ok(admin.patch(f"/findings/{finding['id']}", json={"decision": "fix", "note": MARKUP}))
