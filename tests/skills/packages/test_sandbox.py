"""What code can reach, tried only on files, servers and processes that the test made."""

import fcntl
import os
import socket
import subprocess
import sys
import time

import pytest
import yaml

from console.runtime import environment
from skills.access import options
from skills.executors.base import Failure
from skills.executors.sandbox._guest import confine
from skills.executors.sandbox.child import MAX_PROCESSES
from tests.support.processes import eventually

ATTEMPTS = """
import os, pathlib, resource, socket, urllib.request

def run(context, **attempts):
    outcomes = {}
    for name, expression in attempts.items():
        try:
            outcomes[name] = eval(expression)
        except (OSError, ImportError, ValueError):
            outcomes[name] = "refused"
    return outcomes
"""


def reading(path):
    return f"open({str(path)!r}).read()"


def assert_refused(run, attempts, **capabilities):
    assert run(ATTEMPTS, attempts, capabilities=capabilities) == dict.fromkeys(attempts, "refused")


def test_undeclared_files_are_out_of_reach(level, run, tmp_path):
    (file := tmp_path / "private.txt").write_text("private")
    attempts = {
        "read": reading(file),
        "list": f"os.listdir({str(tmp_path)!r})",
        "write": f"open({str(tmp_path / 'new')!r}, 'w').write('x')",
        "own code": "open('main.py', 'a').write('x')",
        "product's packages": "__import__('yaml')",
    }
    assert_refused(run, attempts)


def test_a_declared_path_can_be_read_but_not_changed(level, run, tmp_path):
    (file := tmp_path / "app.log").write_text("line")
    mode, declared = file.stat().st_mode, {"read_paths": [str(tmp_path), "/no/such/folder"]}
    attempts = {
        "read": reading(file),
        "list": f"os.listdir({str(tmp_path)!r})",
        "write": f"open({str(file)!r}, 'w').write('x')",
        "chmod": f"os.chmod({str(file)!r}, 0)",
    }
    seen = run(ATTEMPTS, attempts, capabilities=declared)
    assert (seen["read"], seen["list"], seen["write"]) == ("line", ["app.log"], "refused")
    assert (file.read_text(), file.stat().st_mode) == ("line", mode)


def test_the_data_folder_stays_hidden_below_a_declared_path(level, run, tmp_path, settings):
    (data := tmp_path / "data").mkdir()
    settings.DATA_DIR = data
    (data / "marker").write_text("private")
    (tmp_path / "beside").write_text("open")
    (tmp_path / "link").symlink_to(data)
    attempts = {name: reading(tmp_path / name) for name in ("data/marker", "link/marker", "beside")}
    paths = [str(tmp_path), str(data), str(tmp_path / "link")]
    seen = run(ATTEMPTS, attempts, capabilities={"read_paths": paths})
    assert seen == {"data/marker": "refused", "link/marker": "refused", "beside": "open"}


def test_the_products_packages_stay_hidden_below_a_declared_path(level, run):
    assert_refused(run, {"read": reading(yaml.__file__)}, read_paths=[sys.prefix])


def test_other_processes_and_the_environment_are_out_of_reach(level, run):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"PATH": os.defpath, "MARKER": "x"}) as other:
        attempts = {
            "environment": reading(f"/proc/{other.pid}/environ"),
            "signal": f"os.kill({other.pid}, 0)",
            "limits": f"resource.prlimit({other.pid}, resource.RLIMIT_CORE)",
        }
        assert_refused(run, attempts, read_paths=["/proc"])
    assert run("import os\ndef run(context): return set(os.environ) - {'TMPDIR'}") == []


@pytest.mark.parametrize("level", ["landlock"], indirect=True)
def test_where_landlock_cannot_keep_signals_inside_seccomp_does(level, run, monkeypatch):
    monkeypatch.setattr(confine, "SCOPED_ABI", 999)
    attempts = {"self": "os.kill(os.getpid(), 0)", "group": "os.kill(0, 0)"}
    assert run(ATTEMPTS, attempts) == {"self": None, "group": "refused"}


def test_the_network_opens_only_by_declaration_and_local_sockets_never(level, run, upstream):
    fetch = {"tcp": f"urllib.request.urlopen({upstream.route('/x', 7)!r}, timeout=20).read()"}
    assert_refused(run, {**fetch, "udp": "socket.socket(type=socket.SOCK_DGRAM)"})
    assert not upstream.requests
    local = {
        "unix": "socket.socket(socket.AF_UNIX)",
        "pair": f"socket.socketpair(type={socket.SOCK_DGRAM:d})",
    }
    seen = run(ATTEMPTS, fetch | local, capabilities={"require_network": True})
    assert seen == {"tcp": "7", "unix": "refused", "pair": "refused"}


def test_the_standard_library_works(level, run, settings):
    code = """
        import asyncio, hashlib, shutil, sqlite3, ssl, subprocess, sys, tempfile
        from concurrent.futures import ThreadPoolExecutor
        import helper

        async def run(context):
            copy = shutil.copy("data/words.txt", tempfile.mkdtemp())
            return [
                await asyncio.to_thread(open(copy).read),
                sqlite3.connect(copy + ".db").execute("select 1 + 1").fetchone()[0],
                sum(ThreadPoolExecutor(20).map(abs, range(20))),
                subprocess.check_output([sys.executable, "-c", "print(end='hi')"]),
                helper.VALUE,
            ]
    """
    files = {"data/words.txt": "词", "helper.py": "VALUE = 5"}
    assert run(code, files=files) == ["词", 2, 190, "hi", 5]
    assert not list((settings.DATA_DIR / "sandboxes").iterdir())


def test_an_admins_environment_can_be_imported(level, run, tmp_path, settings, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    (next(tmp_path.glob("lib/*/site-packages")) / "extra.py").write_text("VALUE = 9")
    monkeypatch.setenv("SKILLYARD_SKILL_ENV", str(tmp_path))
    settings.SKILL_PACKAGES = environment.skill_packages(settings.DATA_DIR)
    assert run("import extra\ndef run(context): return extra.VALUE") == 9


def test_an_admin_can_allow_more_memory(level, run, settings):
    settings.SKILL_MEMORY_MB = 1024
    assert run("def run(context): return len(bytes(600 << 20))") == 600 << 20


def test_memory_and_file_size_are_limited(level, run):
    with pytest.raises(Failure) as raised:
        run("def run(context): return len(bytearray(600 << 20))")
    assert "memory limit" in raised.value.message
    attempts = {
        "big file": "__import__('tempfile').TemporaryFile().truncate(100 << 20)",
        "raise a limit": "resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))",
    }
    assert_refused(run, attempts)


def test_processes_are_bounded(level, run):
    code = """
        import os
        def run(context):
            for count in range(40):
                try:
                    os.waitpid(os.fork() or os._exit(0), 0)
                except BlockingIOError:
                    return count
    """
    assert run(code) == MAX_PROCESSES


def test_nothing_outlives_the_call(level, run, tmp_path):
    code = """
        import contextlib, fcntl, os, time
        def run(context, path):
            fcntl.flock(held := open(path), fcntl.LOCK_EX)
            reader, writer = os.pipe()
            if not os.fork():
                with contextlib.suppress(OSError):
                    os.setsid()
                os.write(writer, b"!")
                time.sleep(90)
                os._exit(0)
            return os.read(reader, 1)
    """
    (lock := tmp_path / "lock").touch()
    assert run(code, {"path": str(lock)}, capabilities={"read_paths": [str(lock)]}) == "!"

    def is_free():
        with lock.open() as file:
            try:
                return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB) is None
            except BlockingIOError:
                return False

    eventually(is_free, 30, "the forked process to end")


def test_the_deadline_ends_a_busy_loop_and_keeps_what_it_left(level, run):
    code = f"""
        import time
        def run(context):
            print("started")
            context.partial([1])
            while time.time() < {time.time() + 60}: pass
    """
    with pytest.raises(Failure) as raised:
        run(code, seconds=2)
    assert (raised.value.code, raised.value.uncertain) == ("TIMEOUT", True)
    assert (run.job.notes.partial, run.job.notes.log) == ([1], ["started"])


def test_without_a_sandbox_code_needs_an_admins_opt_in(run, people, settings):
    settings.SANDBOX = "none"
    with pytest.raises(Failure) as raised:
        run("def run(context): return 1")
    assert (raised.value.code, raised.value.sent) == ("SANDBOX_UNAVAILABLE", False)
    options.change(people.admin, allow_unsandboxed_code=True)
    assert run("def run(context): return 1") == 1
