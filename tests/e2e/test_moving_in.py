import base64

from playwright.sync_api import expect

from skills.registry.definition import FIELDS
from tests.support.console import fill, follow, press, sign_in
from tests.support.mcp_client import with_client
from tests.support.packages import zipped
from tests.support.server import CHECKOUT, Server, ok

BODY = 'Set api_key="abc123".\n' + "Then take the next step.\n" * 4000
PICTURE = b"\x89PNG\xff" * 30_000
GUIDE = {
    "guide/SKILL.md": f"---\nname: Team Guide\ndescription: Hand over a shift.\nowner: ops\n---\n{BODY}",
    "guide/references/清单 1.md": "First, the pager.",
    "guide/logo.png": PICTURE,
}


def test_an_agent_skill_is_previewed_edited_approved_and_read_by_a_model(fresh_server, page):
    server = fresh_server
    data = zipped(GUIDE | {"other/SKILL.md": "---\ndescription: Unwanted.\n---\n", "bad/SKILL.md": "No top."})
    sign_in(page, server, "author").goto(f"{server.url}/import")
    page.get_by_label("File").set_input_files(
        {"name": "s.zip", "mimeType": "application/zip", "buffer": data}
    )
    expect(page.locator("#preview")).to_contain_text("no frontmatter")
    page.get_by_label("other", exact=True).uncheck()
    press(page, "Import")
    expect(page.locator("#report")).to_contain_text("1 imported, 0 unchanged, 0 failed")
    follow(page, "Team Guide v1")
    expect(page.locator("#instructions")).to_contain_text("Then take")
    server.approve(first := int(page.url.rpartition("/")[2]))
    server.grant("Team Guide")

    async def use(client):
        (tool,) = (await client.list_tools()).tools
        told = (await client.call_tool(tool.name)).structured_content
        text, picture = [
            await client.call_tool(tool.name, {"file": path}) for path in ("references/清单 1.md", "logo.png")
        ]
        assert text.structured_content["text"] == "First, the pager."
        assert base64.b64decode(picture.content[0].data) == PICTURE
        assert (await client.call_tool(tool.name, {"file": "../x"})).is_error
        return told

    told = with_client(server, "agent", use)
    assert told["instructions"] == BODY.strip()
    urls = [server.url + file["url"] for file in told["files"]]
    assert [server.api("agent").get(url).content for url in urls] == [PICTURE, b"First, the pager."]
    assert server.api(server.key("stranger", "agent")).get(urls[0]).status_code == 404

    page.goto(f"{server.url}/versions/{first}/next")
    fill(page, Instructions="Set nothing.")
    press(page, "Save draft")
    expect(page.locator("ins").first).to_have_text("nothing")


def definitions(server):
    versions = ok(server.api("admin").get("/versions?limit=1000"))["results"]
    whole = [ok(server.api("admin").get(f"/versions/{version['id']}")) for version in versions]
    return {v["skill"]: {name: v[name] for name in ("version", *FIELDS)} for v in whole}


def test_an_export_gives_an_empty_install_the_same_definitions_without_secrets(fresh_server, tmp_path):
    server, admin = fresh_server, fresh_server.api("admin")
    assert server.run("import", CHECKOUT / "examples").returncode == 0
    ok(admin.post("/imports", files={"file": ("s.zip", zipped(GUIDE))}))
    ok(admin.post("/secrets", json={"name": "token", "value": "s3cret-value", "hosts": ["api.example.com"]}))
    executor = {
        "type": "http",
        "url": "https://api.example.com",
        "auth": {"type": "bearer", "secret": "token"},
    }
    for name in ("PDF&URLTool", "pdf&urltool", "文案分析"):
        ok(
            admin.post(
                "/skills",
                json={"name": name, "description": "A\n b ", "on_failure": "c", "executor": executor},
            )
        )

    assert server.run("export", tmp_path / "out").returncode == 0
    assert "is in use" in server.run("export", tmp_path / "out").stderr
    assert not any(b"s3cret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    (tmp_path / "all.zip").write_bytes(admin.get("/export").content)
    for source in ("out", "all.zip"):
        with Server() as empty:
            done = empty.run("import", tmp_path / source)
            assert (done.returncode, done.stderr) == (0, "")
            assert definitions(empty) == definitions(server)
