"""PostgreSQL and Redis of a test's own, on loopback and in folders that are thrown away."""

import atexit
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from uuid import uuid4

import psycopg

from tests.support.processes import eventually, free_port

# The mode of every test that does not choose one.
SCALED = os.environ.get("SKILLYARD_TEST_MODE") == "scaled"


def postgres_programs():
    """The folder that holds them, or None. Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Service:
    def __init__(self, url, command, folder, ready, **options):
        self.url = url
        self._command, self._ready, self._options = [str(word) for word in command], ready, options
        self._log = Path(folder) / "log"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()

    def start(self):
        with self._log.open("w") as log:
            self._process = subprocess.Popen(self._command, stdout=log, stderr=log, **self._options)
        eventually(lambda: self._ready in self._log.read_text() or self._process.poll() is not None)
        assert self._process.poll() is None, self._log.read_text()

    @property
    def pid(self):
        return self._process.pid

    def stop(self):
        self._process.send_signal(signal.SIGINT)
        self._process.wait(60)


@contextmanager
def postgres(*, durable=False):
    programs, port = postgres_programs(), free_port()
    with tempfile.TemporaryDirectory(prefix="skillyard-postgres-") as folder:
        options = {"cwd": folder, "env": {"LC_ALL": "C"}}
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        create = [
            programs / "initdb",
            "-D",
            "data",
            "-U",
            "skillyard",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-sync",
        ]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL, **options)
        command = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", folder]
        command += [] if durable else ["-F"]
        url = f"postgresql://skillyard@127.0.0.1:{port}/postgres"
        with Service(url, command, folder, "ready to accept connections", **options) as service:
            yield service


@contextmanager
def redis():
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="skillyard-redis-") as folder:
        command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", folder]
        with Service(f"redis://127.0.0.1:{port}/0", command, folder, "Ready to accept") as service:
            yield service


@cache
def shared_postgres():
    """The URL of one that lasts as long as this process."""
    atexit.register((stack := ExitStack()).close)
    return stack.enter_context(postgres()).url


@contextmanager
def scaled_settings():
    """The variables for a new database and a new Redis."""
    url, name = shared_postgres(), f"test_{uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as cluster, redis() as broker:
        cluster.execute(f"CREATE DATABASE {name}")
        try:
            yield {
                "SKILLYARD_DATABASE_URL": f"{url.rpartition('/')[0]}/{name}",
                "SKILLYARD_REDIS_URL": broker.url,
            }
        finally:
            cluster.execute(f"DROP DATABASE {name} WITH (FORCE)")
