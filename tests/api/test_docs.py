import re
from pathlib import Path

from django.core.management import call_command
from playwright.sync_api import expect

from tests.support.processes import eventually


def test_the_schema_is_valid_and_generates_without_warnings(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")

    assert "/api/v1/skills/{skill}/invoke" in (tmp_path / "schema.yaml").read_text()


def test_the_schema_is_public_and_the_manual_lists_its_routes(client):
    paths = client.get("/api/v1/schema").json()["paths"]
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text()

    documented = {
        (method, path)
        for methods, path in re.findall(r"`((?:[A-Z]+,? )+)(/[^`?]+)", manual)
        for method in re.findall("[A-Z]+", methods)
    }
    served = {(method.upper(), path.removeprefix("/api/v1")) for path in paths for method in paths[path]}
    assert documented == served
    assert {"state", "limit"} <= {
        parameter["name"] for parameter in paths["/api/v1/skills"]["get"]["parameters"]
    }


def test_the_docs_work_under_the_content_security_policy(server, page):
    response = page.goto(f"{server.url}/api/v1/docs")
    assert "unsafe" not in response.headers["content-security-policy"]

    page.get_by_role("button", name="Authorize").first.click()
    page.locator(".modal-ux input").fill(server.key("docs_reader", "viewer"))
    page.locator(".modal-ux .authorize").click()
    page.locator(".modal-ux .btn-done").click()
    operation = page.locator("#operations-me-me_retrieve .opblock-summary-control")
    # Swagger UI draws only the part of a long list that is in view.
    eventually(lambda: page.mouse.wheel(0, 300) or operation.count())
    operation.click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()

    expect(page.locator(".live-responses-table")).to_contain_text("docs_reader")
