from playwright.sync_api import expect

from tests.support.console import fill, follow, press, sign_in
from tests.support.mcp_upstream import McpUpstream, tool
from tests.support.server import unique


def test_an_admin_chooses_tools_and_sees_one_vanish(server, page):
    prefix = unique("shop")
    sign_in(page, server, "admin")
    page.goto(f"{server.url}/import/servers")
    follow(page, "Add a server")
    with McpUpstream() as remote:
        remote.tools = [tool("find", description="Finds <b>orders</b>."), tool("refund"), tool("wipe")]
        fill(page, URL=remote.url + "/wrong", Prefix=prefix)
        press(page, "List its tools")
        expect(page.get_by_text("The MCP server answered 404.")).to_be_visible()
        fill(page, URL=remote.url)
        press(page, "List its tools")
        expect(page.get_by_text("Finds <b>orders</b>.")).to_be_visible()
        page.get_by_label("wipe").uncheck()
        fill(page, Prefix="not/valid")
        press(page, "Add and import")
        fill(page, Prefix=prefix)
        press(page, "Add and import")
        expect(page.get_by_role("status")).to_have_text("2 imported, 0 unchanged, 0 failed")

        del remote.tools[1]
        press(page, "Sync now")
        expect(page.get_by_role("row", name=f"{prefix}.refund")).to_contain_text("Vanished")
    follow(page, f"{prefix}.refund")
    follow(page, "See the server")
    press(page, "Remove")
    press(page, "Remove server")
    expect(page.get_by_role("status")).to_contain_text("Its skills stay")
