"""The life of `serve` and its children. The tests share one server, and each leaves it running."""

import json
import os
import re
import signal
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.processes import eventually, still_running
from tests.support.server import Server, ok

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def own():
    server = Server(scaled=False)
    # People keep their skills in a folder of this name.
    (server.folder / "skills").mkdir()
    (server.folder / "skills" / "__init__.py").write_text("raise SystemExit('the wrong skills package')")
    with server:
        yield server


def test_first_start_is_private_quiet_and_has_one_way_in(own):
    keys = own.data_dir / "keys.json"
    assert set(json.loads(keys.read_text())) == {"secret_key", "encryption_key"}
    for path in (own.data_dir, keys, own.data_dir / "skillyard.sqlite3"):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
    assert own.is_healthy()
    assert own.api(None).get(own.welcome_url).status_code == 200
    assert own.api(None).get(own.welcome_url + "x").status_code == 404
    assert not re.search("warning|error", own.log, re.IGNORECASE)


@pytest.mark.parametrize("role", ["web", "worker", "scheduler"])
def test_a_killed_child_is_replaced(own, upstream, role):
    skill = own.live_skill(executor=upstream.executor({"found": True}))["skill"]
    before = own.children()
    os.kill(before[role], signal.SIGKILL)

    after = eventually(lambda: (now := own.children()).get(role, before[role]) != before[role] and now)

    assert {**after, role: 0} == {**before, role: 0}
    assert f"The {role} process ended" in own.log
    assert ok(own.invoke(skill))["result"] == {"found": True}
    eventually(own.is_healthy)


def test_sigterm_finishes_calls_in_flight_and_leaves_nothing(own, upstream):
    skill = own.live_skill(executor=upstream.executor(upstream.held), policy={"timeout_seconds": 60})["skill"]
    children, keys = own.children(), (own.data_dir / "keys.json").read_text()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(own.invoke, skill)
        eventually(lambda: upstream.requests)
        own.process.terminate()
        eventually(lambda: not still_running([children["scheduler"]]))
        upstream.released.set()
        answer = ok(waiting.result())

    assert answer["status"] == "success"
    assert own.process.wait(60) == 0
    assert not still_running(children.values())
    assert "Traceback" not in own.log
    own.start()
    assert (own.data_dir / "keys.json").read_text() == keys
    assert ok(own.api("agent").get(f"/calls/{answer['call_id']}"))["status"] == "success"


def test_children_end_when_the_supervisor_is_killed(own):
    children = own.children()
    assert len(children) == 3

    own.process.kill()
    own.process.wait()

    eventually(lambda: not still_running(children.values()))
    assert own.start().is_healthy()


def one_line(done):
    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    return line


def test_a_port_in_use_gets_one_line(own):
    line = one_line(own.run("serve", "--port", own.port))
    assert f"port {own.port}" in line
    assert "in use" in line


def test_an_unwritable_folder_gets_one_line(own):
    folder = own.data_dir / "keys.json" / "data"
    line = one_line(own.run("serve", "--port", 0, env={"SKILLYARD_DATA_DIR": str(folder)}))
    assert f"cannot write to the data folder {folder}" in line


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SKILLYARD_DATABASE_URL", "mysql://127.0.0.1/skillyard"),
        ("SKILLYARD_REDIS_URL", "127.0.0.1:6379"),
        ("SKILLYARD_PUBLIC_URL", "skillyard.example.com"),
        ("SKILLYARD_PUBLIC_URL", "https://skillyard.example.com:port"),
        ("SKILLYARD_EGRESS_ALLOW", "http://127.0.0.1:9000"),
        ("SKILLYARD_ENCRYPTION_KEYS", "short"),
        ("SKILLYARD_WORKER_THREADS", "0"),
        ("SKILLYARD_SKILL_MEMORY_MB", "1GB"),
        ("SKILLYARD_LOG_FORMAT", "xml"),
    ],
)
def test_a_wrong_variable_gets_one_line_that_names_it(own, name, value):
    assert name in one_line(own.run("serve", "--port", 0, env={name: value}))


def test_createkey_prints_only_the_key(own):
    done = own.run("createkey", "mei", "--role", "author", "--team", "订单组")

    assert (done.returncode, done.stderr) == (0, "")
    assert re.fullmatch(r"sky_\w+\n", done.stdout)
    assert own.api(done.stdout.strip()).get("/skills").status_code == 200


def test_createkey_names_the_roles(own):
    assert "reviewer" in one_line(own.run("createkey", "mei", "--role", "boss"))


def test_invite_prints_a_link_that_works(own):
    own.api("admin")
    link = own.run("invite", "admin", "--url", own.url).stdout.strip()
    assert own.api(None).get(link).status_code == 200
