"""Python skills from upload to answer, through a real server."""

import io
import zipfile

from tests.support.console import press, sign_in
from tests.support.packages import package, upload, zipped
from tests.support.server import ok, unique


def live(server, code, **manifest):
    version = upload(server, package(code, **manifest))
    server.approve(version["id"])
    server.grant(version["skill"])
    return version


def test_only_an_admin_approves_network_or_files(server, tmp_path):
    for capabilities in ({"require_network": True}, {"read_paths": [str(tmp_path)]}):
        batch = {"ids": [upload(server, package(capabilities=capabilities))["id"]]}
        ok(server.api("author").post("/versions/submit", json=batch | {"comment": "A test."}))
        refused = server.api("reviewer").post("/versions/approve", json=batch)
        assert (refused.status_code, "only an admin" in refused.text) == (403, True)
        ok(server.api("admin").post("/versions/approve", json=batch))


def test_a_secret_arrives_once_bound_and_is_masked_everywhere(server):
    name, value = unique("key"), unique("value")
    code = f"""
        def run(context):
            print(key := context.secrets[{name!r}])
            return {{"echo": key, "length": len(key)}}
    """
    version = live(server, code, secrets=[name])
    assert ok(server.invoke(version["skill"], {}))["error_code"] == "SECRET_UNAVAILABLE"
    ok(server.api("admin").post("/secrets", json={"name": name, "value": value, "versions": [version["id"]]}))
    answer = ok(server.invoke(version["skill"], {}))
    assert answer["result"] == {"echo": "[redacted]", "length": len(value)}
    assert ok(server.api("admin").get(f"/calls/{answer['call_id']}"))["log"] == "[redacted]"


def test_invoke_uses_the_callers_grants(server):
    child = upload(server, package("def run(context, n): return n * 2", parameters={"n": "int"}))
    server.approve(child["id"])
    parent = live(server, f"def run(context): return [context.invoke({child['skill']!r}, {{'n': 4}})]")
    assert ok(server.invoke(parent["skill"], {}))["result"][0]["status"] == "failed"
    server.grant(child["skill"])
    assert ok(server.invoke(parent["skill"], {}))["result"][0]["result"] == 8


def test_a_failure_gives_the_partial_result_if_the_manifest_asks(server):
    code = "def run(context):\n    context.partial({'done': 2})\n    1 / 0"
    asking = live(server, code, lifecycle={"on_error": "return_partial_result"})
    answer = ok(server.invoke(asking["skill"], {}))
    assert (answer["status"], answer["result"]) == ("partial", {"done": 2})
    answer = ok(server.invoke(live(server, code)["skill"], {}))
    assert (answer["error_code"], "Traceback" in str(answer)) == ("SKILL_ERROR", False)


def test_the_reviewer_sees_files_and_diffs(server, page):
    name = unique()
    server.approve(upload(server, {**package(name=name), "old.txt": "gone"}, f"{name}.zip")["id"])
    code = "def run(context):\n    return '<b>\u202e'\n"
    files = {**package(code, name=name, version="1.1"), "inner.zip": zipped({"a": "b"})}
    pk = upload(server, files, f"{name}.zip")["id"]
    ok(server.api("author").post("/versions/submit", json={"ids": [pk]}))

    listed = {
        file["path"]: file for file in ok(server.api("reviewer").get(f"/versions/{pk}/files"))["results"]
    }
    changes = {path: file["change"] for path, file in listed.items()}
    assert changes == {
        "skill.yaml": "changed",
        "main.py": "changed",
        "inner.zip": "added",
        "old.txt": "removed",
    }
    assert listed["inner.zip"]["text"] is None
    assert [line["op"] for line in listed["main.py"]["diff"]] == ["same", "removed", "added"]
    download = server.api("reviewer").get(f"/versions/{pk}/package").content
    assert zipfile.ZipFile(io.BytesIO(download)).read("inner.zip") == files["inner.zip"]

    sign_in(page, server, "reviewer").goto(f"{server.url}/versions/{pk}")
    assert "+     return '<b><U+202E>'" in page.locator("#files ins").all_inner_texts()
    assert "Not shown" in page.locator("#files summary", has_text="inner.zip").inner_text()
    assert ok(server.api("admin").get("/settings"))["sandbox"] in page.inner_text("#access").lower()
    press(page, "Approve")
    page.get_by_text("Approved 1 version.").wait_for()
