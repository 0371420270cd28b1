import stat
import zipfile
from textwrap import dedent

import pytest

from skills.importers import imports, trees
from skills.packages import contents
from skills.packages.models import Package
from tests.support.packages import package, zipped

RUN = "def run(context, **kwargs):\n    return kwargs\n"
CLASSES = "class One:\n    def execute(self, params): pass\nclass Two:\n    def execute(self, params): pass\n"
HEAD = "name: a\ndescription: Do a thing.\n"


@pytest.fixture
def load(people):
    return lambda files, name="skill.zip": imports.import_file(people.author, name, zipped(files))


def test_a_manifest_is_read_as_typed(load):
    manifest = """\
        name: 2024
        version: 1.10
        tags: [logs, 2.0]
        description: Short.
        licence: MIT
        parameters:
          day: &day {type: string, default: 2024-01-02, required: yes}
          until: {<<: *day, default: 12:30, required: no}
          country: {type: str, enum: [no, 010, 1.50]}
          limit: {type: int, default: "10"}
          on: {type: bool, default: off}
        capabilities: {require_network: no, timeout_seconds: 3, concurrency_limit: 2}
        lifecycle: {on_error: shrug}
    """
    texts = {"skill.yaml": dedent(manifest), "main.py": RUN, "description.md": "# 日志\n\nLong.\n"}
    (version,) = load({name: "\ufeff" + text.replace("\n", "\r\n") for name, text in texts.items()}).imported
    assert (version.skill.name, version.label, version.skill.tags) == ("2024", "1.10", ["logs", "2.0"])
    assert version.description == "# 日志\n\nLong."
    assert version.parameters["required"] == ["day"]
    assert version.parameters["properties"] == {
        "day": {"type": "string", "default": "2024-01-02"},
        "until": {"type": "string", "default": "12:30"},
        "country": {"type": "string", "enum": ["no", "010", "1.50"]},
        "limit": {"type": "integer", "default": 10},
        "on": {"type": "boolean", "default": False},
    }
    assert version.policy == {"timeout_seconds": 3, "concurrency_limit": 2}
    assert version.executor["require_network"] is False
    assert ["licence" in version.warnings[0], "shrug" in version.warnings[1]] == [True, True]


@pytest.mark.parametrize(
    "line",
    [
        *("class: Two", "entry: main.Two", "entrypoint: main:Two", "entry_point: main.py:Two"),
        *("handler: Two.execute", "main: main.py\nclass: Two", "entry: {module: main, class: Two}"),
    ],
)
def test_a_class_can_be_named_in_many_ways(load, line):
    (version,) = load({"skill.yaml": HEAD + line, "main.py": CLASSES}).imported
    assert version.executor["entry"] == "main.py:Two"


def test_a_finder_zip_keeps_its_nested_archive_and_loses_its_clutter(load, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')\n{RUN}"
    files = {**package(code), "data.zip": zipped(package()), ".DS_Store": "x", "__pycache__/main.pyc": "x"}
    wrapped = {f"My Skill/{name}": content for name, content in files.items()}
    (version,) = load({**wrapped, "__MACOSX/My Skill/._skill.yaml": "x"}).imported
    assert set(contents.load(version.executor["package"])) == {"skill.yaml", "main.py", "data.zip"}
    assert not (tmp_path / "ran").exists()


def test_packages_stand_alone_and_workflows_come_last(load):
    def workflow(name, child):
        return (
            f"name: {name}\ndescription: d\nexecutor: {{type: workflow, steps: [{{id: s, skill: {child}}}]}}"
        )

    files = {"a/skill.yaml": workflow("top", "middle"), "b/skill.yaml": workflow("middle", "leaf")}
    files |= {f"c/{name}": content for name, content in package(name="leaf").items()}
    files |= {f"d/{name}": content for name, content in package(effect="loud").items()}
    report = load(files)
    assert [version.skill.name for version in report.imported] == ["leaf", "middle", "top"]
    assert report.failed[0]["source"].startswith("skill.zip, d ")
    assert Package.objects.count() == 1


def test_a_changed_package_needs_a_new_version_number(load):
    first = package(name="a")
    load(first)
    assert load({f"moved/{name}": content for name, content in first.items()}).unchanged == ["a"]
    assert "new version number" in load(package(RUN, name="a")).failed[0]["reason"]
    assert load(package(RUN, name="a", version="1.1")).imported[0].label == "1.1"
    assert load(first).unchanged == ["a"]
    assert "import it as skill.zip" in load(first, "other.zip").failed[0]["reason"]


def link():
    entry = zipfile.ZipInfo("link")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(20))
FAULTS = {
    "line 2": {"main.py": "x = 1\ndef run(:"},
    "needs a function run": {"main.py": "x = 1"},
    "first argument": {"main.py": "def run(**kwargs): pass"},
    "One, Two": {"main.py": CLASSES},
    "does not define Three": {"skill.yaml": HEAD + "class: Three"},
    "holds a colon": {"skill.yaml": "name: a\ndescription: Use when: always"},
    "given twice": {"skill.yaml": HEAD + "name: b"},
    "skill's name": {"skill.yaml": ""},
    "remove the tag": {"skill.yaml": HEAD + "x: !!python/name:print"},
    "written out": {"skill.yaml": HEAD + LAUGHS},
    "contains itself": {"skill.yaml": HEAD + "x: &x [*x]"},
    "absolute path": {"skill.yaml": HEAD + "capabilities: {read_paths: [logs]}"},
    "leads out": {"../beside.py": ""},
    "is a link": {link(): "main.py"},
    "twice": {"main.py/inner": ""},
    "16 MiB": {"big": bytes(trees.MAX_PACKAGE_BYTES)},
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_faulty_package_is_explained(load, words):
    report = load({**package(), **FAULTS[words]})
    assert not report.imported
    assert words in report.failed[0]["reason"]


def test_a_damaged_zip_is_explained(people):
    report = imports.import_file(people.author, "a.zip", zipped(package())[:-30])
    assert report.failed == [{"source": "a.zip", "reason": "The zip is damaged or incomplete."}]
