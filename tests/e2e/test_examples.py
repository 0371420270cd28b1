"""The examples, imported and called as their README says."""

import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.server import CHECKOUT, Server, ok


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    folder = shutil.copytree(CHECKOUT / "examples", tmp_path_factory.mktemp("copy") / "examples")
    command = [sys.executable, folder / "weather-current" / "service.py", "0"]
    with Server() as server, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
        try:
            manifest = folder / "weather-current" / "skill.yaml"
            manifest.write_text(
                re.sub(r"http://\S+", service.stdout.readline().split()[-1], manifest.read_text())
            )
            done = server.run("import", folder)
            assert done.returncode == 0, done.stderr
            drafts = ok(server.api("author").get("/versions"))["results"]
            assert [draft["warnings"] for draft in drafts] == [[]] * 7
            server.approve(*(draft["id"] for draft in drafts))
            ok(server.api("admin").post("/grants", json={"role": "agent", "all": True}))
            server.api("agent")
            yield lambda skill, **arguments: ok(server.invoke(skill, arguments))
        finally:
            service.terminate()


def test_the_log_is_filtered_and_summarised(call):
    result = call("log.inspect", level="error", window="1h")["result"]
    assert (result["matched"], result["totals"]) == (4, {"INFO": 3, "WARNING": 2, "ERROR": 4, "DEBUG": 1})
    assert result["top_errors"][0] == {"message": "payments: Gateway timed out after N ms", "count": 3}
    assert {entry["level"] for entry in result["entries"]} == {"ERROR"}
    assert call("log.inspect", level="ERROR", time_window="5m")["status"] == "no_data"


def test_the_workflow_turns_the_log_into_a_report(call):
    report = call("log.report", time_window="6h")["result"]["report"]
    assert "Errors: 5 of 14 entries. This log is made up." in report
    assert "- disk: 84% of /var is in use" in report
    assert "Errors: 0 of 2" in call("log.report", time_window="5m")["result"]["report"]


def test_arithmetic_is_worked_out_and_nothing_else(call):
    assert call("math.calculate", expression="(2 + 3) * sqrt(16) - 2^3")["result"]["value"] == 12
    refused = {"9**9**9": "TOO_LARGE", "1/0": "DIVISION_BY_ZERO", "(-1)**0.5": "UNDEFINED"}
    refused |= dict.fromkeys(("open('x')", "'a' * 3", "2 +"), "INVALID_EXPRESSION")
    assert {text: call("math.calculate", expression=text)["error_code"] for text in refused} == refused


def test_notes_saved_at_once_are_all_listed_in_pages(call):
    assert call("note.list")["status"] == "no_data"
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: call("note.save", text=f"笔记 {n}"), range(6)))
    first = call("note.list", limit=4)["result"]
    second = call("note.list", limit=4, before=first["next_before"])["result"]
    assert [note["id"] for note in first["notes"] + second["notes"]] == [6, 5, 4, 3, 2, 1]
    assert (first["total"], second["next_before"]) == (6, None)


def test_the_weather_says_that_it_is_made_up(call):
    result = call("weather.current", city="北京")["result"]
    assert (result["city"], result["unit"], result["notice"]) == (
        "北京",
        "celsius",
        "This weather is made up.",
    )
