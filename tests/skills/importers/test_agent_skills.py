import json
from time import monotonic

import pytest
import skills_ref
from hypothesis import given, settings
from hypothesis import strategies as st

from skills.importers import exports, imports
from skills.registry import drafts
from skills.registry.models import Skill
from tests.support.packages import zipped

GUIDE = (
    '---\nname: guide\ndescription: |\n  Two lines,\n  kept whole.\n---\n# Guide\n\nSet api_key="abc123".\n'
)


def upload(people, data, name="SKILL.md", **how):
    return imports.import_file(people.author, name, data.encode() if isinstance(data, str) else data, **how)


def tree(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def assert_exports_strictly(people, folder):
    for path, data in exports.files_of(people.viewer):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    faults = {child.name: skills_ref.validate(child) for child in folder.iterdir()}
    assert faults
    assert not any(faults.values()), faults


def test_real_files_import_as_expected_and_export_strictly(people, shared_data, tmp_path):
    folder = shared_data / "imports" / "skill-md"
    expected = json.loads((folder / "expected.json").read_text())["files"]
    report = upload(people, data := zipped(tree(folder)), "all.zip")
    got = {
        v.executor.get("frontmatter", {}).get("name", v.skill.name): v.description for v in report.imported
    }
    assert got == {e["names"][0]: e["description"] for e in expected.values() if e["outcome"] == "import"}
    assert [("gmail-zh" in f["source"], "no frontmatter" in f["reason"]) for f in report.failed] == [
        (True, True)
    ]
    assert "`git` — no other" in Skill.objects.get(name="github-release").head.executor["instructions"]
    assert len(upload(people, data, "all.zip").unchanged) == len(got)
    assert_exports_strictly(people, tmp_path)


def test_the_cases_that_broke_others(people, shared_data, tmp_path):
    (marked,), (colon,) = (
        upload(people, next((shared_data / "cases" / case).rglob("SKILL.md")).read_bytes()).imported
        for case in ("bom-crlf", "unquoted-colon")
    )
    assert (marked.skill.name, marked.description) == ("weekly-report", "汇总本周工单并生成周报。")
    assert not {"\r", "\ufeff"} & set(marked.executor["instructions"])
    assert colon.description == "Write handover notes. Use when: a shift ends"
    assert colon.warnings[0].startswith("SKILL.md: The value of description")
    assert_exports_strictly(people, tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_the_content_shows_the_format_whatever_the_name_and_encoding(people, encoding):
    text = "\n---\r\nname: 周报\r\ndescription: 汇总本周工单并生成周报。\r\n---\r\n先列出未关闭的工单。"
    (version,) = upload(people, text.encode(encoding), "upload.txt").imported
    assert (version.skill.name, version.executor["instructions"]) == ("周报", "先列出未关闭的工单。")


def test_a_changed_file_or_bundle_makes_a_draft_and_the_preview_says_so(people):
    files = {
        "repo/.claude/skills/guide/SKILL.md": GUIDE,
        "repo/package.json": '{"name": "a", "description": "b"}',
    }
    outcomes = []
    for more in ({}, {}, {"repo/.claude/skills/guide/a.txt": "1"}):
        data = zipped(files | more)
        plan, _passed_over = imports.preview(people.author, "r.zip", data)
        outcomes.append(plan.outcome)
        report = upload(people, data, "r.zip")
        assert (len(report.imported), report.failed) == (outcomes[-1] != "unchanged", [])
    assert outcomes == ["new", "unchanged", "changed"]
    assert report.imported[0].description == "Two lines,\nkept whole."
    taken, _passed_over = imports.preview(people.author, "other.zip", data)
    assert (taken.outcome, "another source" in taken.reason) == ("failed", True)


def test_only_the_chosen_items_are_imported(people):
    tools = json.dumps([{"name": name, "description": "d"} for name in "abc"])
    report = upload(people, tools, "t.json", only=["b", "z"], prefix="p")
    assert ([v.skill.name for v in report.imported], report.failed[0]["source"]) == (["p.b"], "t.json, z")


def test_an_export_whose_files_were_edited_is_read_from_them(people):
    upload(people, GUIDE)
    files = dict(exports.files_of(people.viewer))
    files["guide/SKILL.md"] += b"One more step."
    (version,) = upload(people, zipped(files), "e.zip", prefix="e").imported
    assert version.executor["instructions"].endswith("One more step.")
    assert "skillyard.json was ignored" in version.warnings[0]


def test_any_text_exports_as_a_valid_skill_md(people, tmp_path_factory):
    skill = upload(people, GUIDE).imported[0].skill
    texts = st.text(st.sampled_from("-:#\"'\\\n\t\x85\u2028 a中😀"), max_size=12)

    @settings(derandomize=True, max_examples=30, deadline=None)
    @given(texts, texts)
    def check(description, value):
        executor = {"type": "instructions", "instructions": value, "frontmatter": {"x" + value: [value, 1]}}
        drafts.new_version(people.author, skill, {"description": f"a{description}z", "executor": executor})
        assert_exports_strictly(people, folder := tmp_path_factory.mktemp("export"))
        assert skills_ref.read_properties(folder / "guide").description == f"a{description}z"

    check()


def test_absurd_names_and_paths_are_answered_quickly(people):
    started = monotonic()
    upload(people, GUIDE.replace("name: guide", f"name: a{' ' * 60_000}b"))
    (long,) = upload(people, GUIDE.replace("name: guide", "key: a: b\n" * 35_000)).failed
    assert "frontmatter may hold" in long["reason"]
    (failed,) = upload(people, zipped({"a/" * 20_000 + "SKILL.md": GUIDE}), "deep.zip").failed
    assert ("64 deep" in failed["reason"], monotonic() - started < 20) == (True, True)
