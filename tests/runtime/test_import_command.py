import json

from tests.support.server import ok, unique


def test_a_folder_is_imported_and_a_bad_entry_sets_the_status(server, tmp_path):
    prefix, team = unique("shop"), unique("team")
    server.key(unique("author"), "author", team)
    (tmp_path / "a.json").write_text(json.dumps([{"name": "track", "description": "Track an order."}]))
    (tmp_path / "b.jsonl").write_text('{"name": "refund", "description": "Refund."}\n{"name": "mute"}\n')
    (tmp_path / "notes.txt").write_text("Not a declaration.")

    done = server.run("import", tmp_path, "--prefix", prefix, "--team", team)

    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        f"{tmp_path}/a.json: 1 imported, 0 unchanged, 0 failed",
        f"{tmp_path}/b.jsonl: 1 imported, 0 unchanged, 1 failed",
    ]
    assert done.stderr == f"b.jsonl, line 2 ({prefix}.mute): description: Required.\n"
    assert ok(server.api("author").get(f"/skills/{prefix}.refund"))["team"] == team
    again = server.run("import", tmp_path / "a.json", "--prefix", prefix)
    assert (again.returncode, again.stdout) == (0, f"{tmp_path}/a.json: 0 imported, 1 unchanged, 0 failed\n")


def test_a_missing_file_gets_one_line(server):
    done = server.run("import", "missing.json")
    assert (done.returncode, done.stderr) == (1, "missing.json: No such file or directory\n")


def test_files_of_one_name_do_not_take_over_each_other_and_only_spans_files(server, tmp_path):
    prefix = unique("shop")
    for folder in ("books", "films"):
        (tmp_path / folder).mkdir()
        entries = [{"name": name, "description": f"Look in {folder}."} for name in ("search", folder)]
        (tmp_path / folder / "tools.json").write_text(json.dumps(entries))

    chosen = server.run("import", tmp_path, "--prefix", prefix, "--only", "films")
    assert (chosen.returncode, chosen.stderr) == (0, "")
    done = server.run("import", tmp_path, "--prefix", prefix)

    assert (done.returncode, "books/tools.json also declares search" in done.stderr) == (1, True)
    (version,) = ok(server.api("author").get(f"/skills/{prefix}.search/versions"))["results"]
    assert ok(server.api("author").get(f"/versions/{version['id']}"))["description"] == "Look in books."


def test_files_beside_agent_skills_are_named_and_are_no_failure(server, tmp_path):
    (tmp_path / "guide").mkdir()
    (tmp_path / "guide/SKILL.md").write_text("---\nname: guide\ndescription: A guide.\n---\nRead this.")
    (tmp_path / "tools.json").write_text("[]")

    done = server.run("import", tmp_path, "--prefix", unique("shop"))

    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(f"{tmp_path}: Files beside Agent Skills were not read: tools.json.")
