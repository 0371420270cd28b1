import json

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.packages import zipped

SEARCH = {"name": "search", "description": "Search the web."}


def upload(client, name, content, **fields):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    response = client.client.post("/api/v1/imports", {"file": SimpleUploadedFile(name, data), **fields})
    assert response.status_code == 200, response.content
    return response.json()


def test_a_bad_entry_does_not_stop_the_others(api):
    report = upload(api.author, "web.json", [SEARCH, {"name": "mute"}], base_url="https://example.com")

    assert [(version["skill"], version["state"]) for version in report["imported"]] == [("search", "draft")]
    assert ["mute" in failure["source"] for failure in report["failed"]] == [True]
    assert upload(api.author, "web.json", [SEARCH]) == {"imported": [], "unchanged": ["search"], "failed": []}


def test_files_beside_agent_skills_get_a_warning_here_and_on_the_pages(api, people, client):
    guide = "---\nname: guide\ndescription: A guide.\n---\nRead this."
    data = zipped({"guide/SKILL.md": guide, **{f"{n}.json": json.dumps([SEARCH]) for n in range(7)}})
    said = "were not read: 0.json, 1.json, 2.json, 3.json, 4.json, and 2 more."

    report = upload(api.author, "repo.zip", data)

    assert ([version["skill"] for version in report["imported"]], report["failed"]) == (["guide"], [])
    assert [said in warning for warning in report["warnings"]] == [True]
    client.force_login(people.author, "django.contrib.auth.backends.ModelBackend")
    for path in ("/import/preview", "/import"):
        assert said in client.post(path, {"file": SimpleUploadedFile("repo.zip", data)}).text


def test_a_second_source_needs_a_prefix_and_never_overwrites_the_first(api):
    upload(api.author, "web.json", [SEARCH])
    other = [{**SEARCH, "description": "Search the mail."}]

    assert "prefix" in upload(api.author, "mail.json", other)["failed"][0]["reason"]
    assert upload(api.author, "mail.json", other, prefix="mail")["imported"][0]["skill"] == "mail.search"
    assert api.viewer.column("/skills/search/versions", "description") == ["Search the web."]


def test_a_real_catalogue_is_imported_approved_in_bulk_and_declared(api, shared_data):
    content = (shared_data / "routing" / "bfcl_live" / "skills.jsonl").read_bytes()
    batch = {"ids": [version["id"] for version in upload(api.author, "skills.jsonl", content)["imported"]]}
    api.author.post("/versions/submit", batch)
    api.reviewer.post("/versions/approve", batch)
    api.admin.create("/grants", {"role": "agent", "all": True})

    aliases = api.agent.column("/skills?limit=1000", "alias")

    assert len(aliases) == 515
    assert [tool["function"]["name"] for tool in api.agent.get("/tools")["tools"]] == aliases


def test_an_empty_file_is_reported_and_a_missing_one_is_named(api):
    assert len(upload(api.author, "empty.json", b"")["failed"]) == 1
    assert api.author.faults("POST", "/imports", {"file": "web.json"}) == {"file"}
    assert api.author.client.post("/api/v1/imports", {"prefix": "x"}).json()["errors"][0]["field"] == "file"
    broken = api.author.client.generic("POST", "/api/v1/imports", b"x", "multipart/form-data")
    assert (broken.status_code, broken.json()["errors"][0]["field"]) == (400, "body")
