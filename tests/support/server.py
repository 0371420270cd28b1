"""A real `skillyard serve`, driven from outside as its users drive it."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from uuid import uuid4

import httpx2
import psycopg

from tests.support import services
from tests.support.processes import children_of, eventually, free_port

CHECKOUT = Path(__file__).resolve().parents[2]
MANAGE = (sys.executable, str(CHECKOUT / "manage.py"))
ROLES = ("admin", "author", "reviewer", "operator", "viewer", "agent")


def unique(stem="skill"):
    return f"{stem}_{uuid4().hex[:10]}"


def ok(response):
    """The JSON of an answer that must have succeeded."""
    assert response.is_success, f"{response.request.url}: {response.status_code} {response.text[:2000]}"
    return response.json() if response.content else None


class Server:
    def __init__(self, command=MANAGE, env=None, options=(), scaled=services.SCALED):
        self.options, self._services = options, ExitStack()
        if scaled and "SKILLYARD_DATA_DIR" not in (env or {}) and "SKILLYARD_DATABASE_URL" not in (env or {}):
            env = self._services.enter_context(services.scaled_settings()) | (env or {})
        self.command = [str(word) for word in command]
        self.folder = Path(tempfile.mkdtemp(prefix="skillyard-server-"))
        self.data_dir = self.folder / "data"
        foreign = ("SKILLYARD_", "DJANGO_", "PYTHONPATH")
        self.env = {
            **{name: value for name, value in os.environ.items() if not name.startswith(foreign)},
            "SKILLYARD_DATA_DIR": str(self.data_dir),
            "SKILLYARD_EGRESS_ALLOW": "127.0.0.1",
            "SKILLYARD_EMBEDDING_MODEL": "none",
            **(env or {}),
        }
        self.process = None
        # A public address hides the port from the greeting.
        self.port = free_port() if "SKILLYARD_PUBLIC_URL" in self.env else 0
        self._log = self.folder / "serve.log"
        self._keys = {}
        self._clients = {}

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *error):
        self.close()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        """All that `serve` has printed since it was last started."""
        return self._log.read_text()

    @property
    def welcome_url(self):
        """The first admin's link, or None if this start printed none."""
        found = re.search(r"\S+/welcome/\S+", self.log)
        return found and found[0]

    def launch(self):
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*self.command, "serve", "--port", str(self.port), *self.options],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def start(self):
        self.launch()

        def ready():
            log = self.log
            assert self.process.poll() is None, log
            assert "is being restarted" not in log, log
            return "Ready." in log

        eventually(ready, 180, "the server to start")
        if address := re.search(r"127\.0\.0\.1:(\d+)", self.log):
            self.port = int(address[1])
        return self

    def stop(self):
        """Send SIGTERM, and return the exit status."""
        self.process.terminate()
        return self.process.wait(90)

    def restart(self):
        """On the same port, with the same data and keys."""
        self.stop()
        return self.start()

    def close(self):
        for client in self._clients.values():
            client.close()
        if self.process:
            self.stop()
        self._services.close()
        shutil.rmtree(self.folder)

    def sql(self, statement):
        """For moving a deadline that a test cannot wait for, and for counting rows."""
        url = self.env.get("SKILLYARD_DATABASE_URL")
        database = (
            psycopg.connect(url) if url else sqlite3.connect(self.data_dir / "skillyard.sqlite3", timeout=60)
        )
        with closing(database), database:
            cursor = database.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def children(self):
        """{role: pid} of the web, worker and scheduler processes that are running now."""
        found = (
            (re.search(r" child (\w+) ", line), pid) for pid, line in children_of(self.process.pid).items()
        )
        return {role[1]: pid for role, pid in found if role}

    def is_healthy(self):
        return self.api(None).get(f"{self.url}/healthz").status_code == 200

    def run(self, *words, env=None):
        """Run a command on the same data. Returns the finished process, whatever its status."""
        return subprocess.run(
            [*self.command, *map(str, words)],
            cwd=self.folder,
            env={**self.env, **(env or {})},
            capture_output=True,
            text=True,
            timeout=300,
        )

    def key(self, name, role, team=None):
        """A new key from `createkey`."""
        done = self.run("createkey", name, "--role", role, *(["--team", team] if team else []))
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def adopt_key(self, role, other):
        """Use the key that another server on the same data has for this role."""
        other.api(role)
        self._keys[role] = other._keys[role]

    def api(self, role_or_key):
        """A client for /api/v1. A role gets the principal of the same name, and None gets no key."""
        if role_or_key in ROLES and role_or_key not in self._keys:
            self._keys[role_or_key] = self.key(role_or_key, role_or_key)
        key = self._keys.get(role_or_key, role_or_key)
        if key not in self._clients:
            self._clients[key] = httpx2.Client(
                base_url=f"{self.url}/api/v1",
                headers={"Authorization": f"Bearer {key}"} if key else {},
                timeout=120,
                trust_env=False,
            )
        return self._clients[key]

    def approve(self, *ids):
        """Take drafts through submission by the author and approval by the reviewer."""
        ok(
            self.api("author").post(
                "/versions/submit", json={"ids": ids, "comment": "Test skills look alike."}
            )
        )
        ok(self.api("reviewer").post("/versions/approve", json={"ids": ids}))

    def grant(self, skill, principal="agent"):
        if principal in ROLES:
            self.api(principal)
        return ok(self.api("admin").post("/grants", json={"principal": principal, "skill": skill}))

    def live_skill(self, name=None, **fields):
        """Register, submit, approve, and grant to `agent`. Returns the version."""
        definition = {"name": name or unique(), "description": "Look up where an order is.", **fields}
        draft = ok(self.api("author").post("/skills", json=definition))
        self.approve(draft["id"])
        self.grant(draft["skill"])
        return ok(self.api("author").get(f"/versions/{draft['id']}"))

    def invoke(self, skill, arguments=None, *, caller="agent", headers=None, **fields):
        body = fields if arguments is None else {"arguments": arguments, **fields}
        return self.api(caller).post(f"/skills/{skill}/invoke", json=body, headers=headers)
