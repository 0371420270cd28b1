"""The stated limits of imported files, from both sides."""

import json

import pytest

from tests.support.limits import KIB, MIB, Limit, nested, try_both_sides
from tests.support.packages import package, zipped
from tests.support.server import ok, unique

SKILL = "---\nname: a\ndescription: d\n---\nText."
MANIFEST = "name: a\ndescription: d\nexecutor: {type: external}\n"
FUNCTION = '{"name": "f", "description": "d"}'
OPENAPI = "openapi: 3.1.0\npaths: {/a: {get: {}}}\n"


def file(name, make, **fields):
    return lambda server, n: server.api("author").post(
        "/imports", files={"file": (name, make(n))}, data={"prefix": unique(), **fields}
    )


def manifest(make):
    return archive(lambda n: {"skill.yaml": make(n)})


def archive(make):
    return file("a.zip", lambda n: zipped(make(n)))


def bundle(count, size=1):
    return {"s/SKILL.md": SKILL, **{f"s/{n}": "0" * size for n in range(count)}}


def beside(count, size=0):
    """Files that belong to no package."""
    return {"s/SKILL.md": SKILL, **dict.fromkeys(map(str, range(count)), "0" * size)}


def functions(count):
    return json.dumps([{"name": f"f{n}", "description": "d"} for n in range(count)])


def operations(count):
    return json.dumps({"openapi": "3.1.0", "paths": {f"/{n}": {"get": {}} for n in range(count)}})


def chain(length):
    links = {f"p{n}": {"$ref": f"#/x/p{n + 1}"} for n in range(1, length)} | {f"p{length}": {"get": {}}}
    return json.dumps({"openapi": "3.1.0", "paths": {"/a": {"$ref": "#/x/p1"}}, "x": links})


def repeated(times, size):
    """YAML that holds a text once, and that many times when it is written out."""
    return f"x-a: &a {'a' * size}\nx-b: [{'*a,' * (times - 1)}]\n"


def laughs(levels):
    return "".join(f"x{n}: &x{n} [{', '.join([f'*x{n - 1}' if n else 'a'] * 9)}]\n" for n in range(levels))


def values(thousands):
    """The comment makes the file large enough to grow that much."""
    return f"# {'c' * MIB}\nx-a: &a [{'a,' * 999}]\nx-b: [{'*a,' * (thousands - 1)}]\n"


def frontmatter(size):
    return "---\n" + "name: a\ndescription: d\nlicense: ".ljust(size - 1, "x") + "\n---\nText."


LIMITS = {
    "file": Limit(file("a.json", FUNCTION.ljust), 32 * MIB, 100 * MIB, "32 MiB"),
    "file in a zip": Limit(archive(lambda n: {"a.json": FUNCTION.ljust(n)}), 32 * MIB, 127 * MIB, "32 MiB"),
    # All are read and one is stored, since storing 10,000 takes minutes.
    "declarations": Limit(file("a.json", functions, only="f9999"), 10_000, 300_000, "10000 skills"),
    "JSON values": Limit(
        file("a.json", lambda n: f'{FUNCTION[:-1]}, "x": [{"{}," * (n - 8)}0]}}'),
        3_000_000,
        11_000_000,
        "3000000 keys",
    ),
    "lines": Limit(
        file("a.jsonl", lambda n: f"{FUNCTION}\n" + "]\n" * (n - 1), only="f"),
        10_000,
        16_000_000,
        "10000 skills",
    ),
    "JSON nesting": Limit(
        file("a.json", lambda n: f'{FUNCTION[:-1]}, "x": {nested(n - 1)}}}'), 64, MIB, "64 levels"
    ),
    "YAML nesting": Limit(
        file("a.yaml", lambda n: f"{OPENAPI}x-a: {'[' * (n - 1)}{']' * (n - 1)}"), 64, MIB, "nest"
    ),
    "zip entries": Limit(archive(lambda n: beside(n - 1)), 20_000, 60_000, "20000 entries"),
    "zip folders": Limit(archive(lambda n: {"d/" * n + "SKILL.md": SKILL}), 64, 30_000, "64 deep"),
    "zip unpacked": Limit(archive(lambda n: beside(n, MIB)), 127, 400, "128 MiB"),
    "package files": Limit(archive(lambda n: bundle(n - 1)), 1000, 19_000, "1000 files"),
    "package size": Limit(archive(lambda n: bundle(1, n - len(SKILL))), 16 * MIB, 127 * MIB, "16 MiB"),
    "main.py": Limit(
        archive(lambda n: package("def run(context): pass\n#".ljust(n, "#"))), MIB, 15 * MIB, "1 MiB"
    ),
    "skill.yaml": Limit(manifest(MANIFEST.ljust), 256 * KIB, 15 * MIB, "256 KiB"),
    "skill.yaml written out": Limit(manifest(lambda n: MANIFEST + repeated(n, 1000)), 1040, 50_000, "1 MiB"),
    "aliases of aliases": Limit(manifest(lambda n: MANIFEST + laughs(n)), 5, 30, "1 MiB"),
    "SKILL.md": Limit(file("SKILL.md", lambda n: SKILL.ljust(n, "x")), 511 * KIB, 30 * MIB, "512 KiB"),
    "frontmatter": Limit(file("SKILL.md", frontmatter), 65_536, 500_000, "65536 characters"),
    "operations": Limit(file("a.json", operations, only="get_9999"), 10_000, 300_000, "10000 operations"),
    "chain of references": Limit(file("a.json", chain), 64, 100_000, "64 steps"),
    "YAML growth": Limit(file("a.yaml", lambda n: OPENAPI + repeated(n, MIB)), 20, 10_000, "20 MiB"),
    "YAML written out": Limit(
        file("a.yaml", lambda n: OPENAPI + repeated(n, 4 * MIB - KIB)), 16, 10_000, "64 MiB"
    ),
    "YAML values": Limit(file("a.yaml", lambda n: OPENAPI + values(n)), 2999, 100_000, "3000000 keys"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_a_file_is_read_at_its_limit_and_refused_far_above(capped, name):
    try_both_sides(capped, LIMITS[name])


@pytest.mark.once
def test_the_files_of_a_zip_share_the_limit_on_aliases(capped):
    text = MANIFEST + repeated(10, 100_000)
    packed = zipped({f"{n:04}/skill.yaml": text for n in range(1000)})
    plans = ok(capped.api("author").post("/imports/preview", files={"file": ("a.zip", packed)}))["results"]
    fitting = 64 * MIB // 900_000
    assert ["Split it" in plan["reason"] for plan in plans] == [False] * fitting + [True] * (1000 - fitting)
