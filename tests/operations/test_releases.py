"""What each release stored is loaded at that release's migrations, migrated, and read again."""

import json
from pathlib import Path

import pytest

from tests.support.server import Server, ok

RELEASES = sorted(Path(__file__).with_name("releases").glob("*.zip"))
# These depend on the day on which they are asked for.
PASSING = {"last_used_at", "figures", "flags", "health"}


def differences(old, new, place):
    """A later version may add fields and rows, but must keep those that there were."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - PASSING - {"count"}:
            yield from differences(old[key], new.get(key), f"{place}.{key}")
    elif isinstance(old, list) and isinstance(new, list):
        for row in old:
            if all(any(differences(row, other, place)) for other in new):
                yield f"{place} has lost {row}"
    elif old != new:
        yield f"{place}: {old!r} became {new!r}"


@pytest.mark.parametrize("backup", RELEASES, ids=lambda path: path.stem)
def test_a_release_opens_whole(backup):
    server = Server()
    assert server.run("restore", backup).stderr == ""
    with server:
        for path, old in json.loads(backup.with_suffix(".json").read_text()).items():
            assert not list(differences(old, ok(server.api("admin").get(f"/{path}")), path))
        assert ok(server.invoke("both"))["status"] == "success"
        assert ok(server.invoke("guide", {"file": "a.txt"}))["result"]["text"] == "A"
        assert ok(server.api("admin").get("/skills/订单.track/rollout"))["state"] == "running"
        assert "open all of them" in server.run("doctor").stdout
