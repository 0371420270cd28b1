from urllib.parse import urlsplit

from tests.support.console import sign_in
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

    sign_in(page, server, "admin")
    waiting, seen = ["/"], {}
    while waiting:
        path = waiting.pop()
        if urlsplit(path).path in seen or path.startswith(("/api/", "/analytics/export")):
            continue
        assert page.goto(server.url + path).status == 200, path
        assert not page.locator(".injected").count(), path
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        seen[urlsplit(path).path] = page.locator("main").text_content()
        waiting += page.eval_on_selector_all(
            "a[href^='/']", "links => links.map(a => a.getAttribute('href'))"
        )
    assert len(seen) > 35
    for path in ("/skills", "/calls", "/audit", "/access", f"/versions/{live['id']}"):
        assert MARKUP in seen[path]
