"""The daily work of operators and admins, in the demo."""

import re

from playwright.sync_api import expect

from tests.support.console import fill, follow, press, sign_in
from tests.support.server import ok


def test_an_operator_starts_a_canary_reads_the_verdict_and_rolls_back(demo, page):
    draft = ok(demo.api("admin").post("/skills/order.track/versions", json={"on_failure": "Apologise."}))
    ok(demo.api("admin").post("/versions/submit", json={"ids": [draft["id"]], "comment": "Kinder."}))
    ok(demo.api("reviewer").post("/versions/approve", json={"ids": [draft["id"]]}))

    sign_in(page, demo, "operator")
    follow(page, "Start a canary rollout")
    press(page, "Start rollout")
    expect(page.locator("#verdict")).to_contain_text(re.compile(r"Running: \w+"))
    press(page, "Roll back")
    page.get_by_role("dialog").get_by_role("textbox").fill("Support wants other words.")
    press(page, "Roll back now")
    expect(page.locator("#verdict")).to_contain_text("Rolled back: Support wants other words.")
    assert ok(demo.api("operator").get("/skills/order.track/rollout"))["state"] == "rolled_back"


def test_an_admin_gives_a_new_agent_one_domain_and_sees_why_it_may_or_may_not_call(demo, page):
    sign_in(page, demo, "admin")
    follow(page, "Access")
    follow(page, "Add an agent")
    fill(page, Name="helpdesk")
    page.get_by_label("May call").select_option(label="order")
    press(page, "Add and create a key")
    tools = ok(demo.api(page.locator("#once").inner_text()).get("/skills"))["results"]
    assert {skill["domain"] for skill in tools} == {"order"}

    for skill, verdict, reason in (
        (tools[0]["name"], "may call", "has a grant for the domain order"),
        ("customer.erase", "may not call", "skill is destructive"),
        ("invoice.get", "may not call", "covers it or its domain, invoice"),
    ):
        fill(page, Skill=skill)
        press(page, "Check")
        expect(page.locator("#check")).to_contain_text(f"helpdesk {verdict} {skill}.")
        expect(page.locator("#check")).to_contain_text(reason)
    follow(page, "Grant this skill")
    press(page, "Grant")
    expect(page.get_by_role("status")).to_have_text("Granted.")
    assert ok(demo.api("admin").get("/skills/invoice.get/access?principal=helpdesk"))["allowed"]


def test_from_a_dip_in_a_chart_to_the_failing_call_and_its_cause(demo, page):
    sign_in(page, demo, "operator")
    follow(page, "Analytics")
    points = page.locator("figure", has_text="Success rate").locator(".point")
    points.first.wait_for()
    lowest = max((point.bounding_box() for point in points.all()), key=lambda box: box["y"])
    page.mouse.click(lowest["x"] + 2, lowest["y"] + 2, delay=100)
    cause = page.locator("#causes li", has_text="order.track").first
    expect(cause).to_contain_text("certificate has expired")
    cause.get_by_role("link", name="Open the newest").click()
    expect(page.locator("#error")).to_contain_text("certificate has expired")


def test_a_keyboard_reaches_the_same_cause_through_search(demo, page):
    sign_in(page, demo, "operator").wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.type("order.track\n")
    page.locator("#skills a").first.press("Enter")
    page.get_by_role("link", name="worst dip").press("Enter")
    expect(page.locator("#causes")).to_contain_text("certificate has expired")


def test_language_theme_and_zone_follow_the_viewer(demo, new_page):
    page = sign_in(new_page(timezone_id="Asia/Shanghai"), demo, "viewer")
    page.context.clear_cookies(name="skillyard_zone")
    page.goto(f"{demo.url}/analytics", wait_until="commit")
    expect(page.locator("time").first).to_contain_text("UTC+8", timeout=30_000)
    page.wait_for_load_state()
    tick = page.locator(".xtick text").first
    light = tick.evaluate("text => text.style.fill")
    press(page, "Dark")
    expect(tick).not_to_have_css("fill", light)
    press(page, "简体中文")
    expect(tick).to_contain_text("月", timeout=30_000)
    expect(page.locator("time").first).to_contain_text("年")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_an_operator_disables_the_ticked_skills_after_a_question(demo, new_page):
    page = sign_in(new_page(viewport={"width": 390, "height": 800}), demo, "operator")
    press(page, "Menu")
    follow(page, "Skills")
    for name in ("coupon.check", "shipping.quote"):
        page.get_by_label(name, exact=True).check()
    press(page, "Disable")
    expect(page.locator("#chosen li")).to_have_count(2)
    press(page, "Disable")
    expect(page.get_by_role("status")).to_contain_text("2 skills")
    assert ok(demo.api("operator").get("/skills?state=disabled"))["count"] == 2
