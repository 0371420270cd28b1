"""The gateways under test, each with echo skills on one upstream."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import certifi
import httpx2
import psutil

from tests.support import services
from tests.support.processes import eventually, free_port
from tests.support.server import Server, ok

SCHEMA = {
    "type": "object",
    "required": ["text"],
    "properties": {"text": {"type": "string", "description": "Any text."}},
}


def description(number):
    return f"Repeat a text back, as tool number {number}. Use when the user wants an echo."


@contextmanager
def echo():
    with subprocess.Popen(
        [sys.executable, Path(__file__).with_name("echo.py")], stdout=subprocess.PIPE
    ) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}"
        finally:
            process.terminate()


class Gateway:
    """`url` and `key` are for MCP, and `tools` are the names that it lists."""

    def processes(self):
        roots = [psutil.Process(pid) for pid in self.roots()]
        return [process for root in roots for process in (root, *root.children(recursive=True))]

    def cpu_seconds(self):
        return sum(sum(process.cpu_times()[:2]) for process in self.processes())

    def megabytes(self):
        return sum(process.memory_full_info().pss for process in self.processes()) / 1e6

    def _signal(self, number):
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    def resume(self):
        self._signal(signal.SIGCONT)

    @contextmanager
    def turn(self):
        """After its turn a gateway is paused, so that its background work slows no other."""
        self.resume()
        yield
        self._signal(signal.SIGSTOP)

    def settle(self):
        """Wait for the work that adding tools has left."""

    def seconds_to_healthy(self):
        self.stop()
        began = time.perf_counter()
        self.launch()
        with httpx2.Client(trust_env=False, timeout=60) as client:
            while True:
                assert time.perf_counter() - began < 60, f"It did not start: {self.log()}"
                with suppress(httpx2.TransportError):
                    if client.get(self.health_url).status_code == 200:
                        return time.perf_counter() - began
                time.sleep(0.05)


class Skillyard(Gateway):
    def __init__(self, server, helpers):
        self.server, self._helpers, self.tools = server, helpers, []
        self.url, self.health_url = f"{server.url}/mcp", f"{server.url}/healthz"
        self.key = server.key("agent", "agent")
        ok(server.api("admin").post("/grants", json={"principal": "agent", "all": True}))
        limited = {"principal": "agent", "rate_limit": 100_000}
        self.limited_key = ok(server.api("admin").post("/keys", json=limited))["key"]
        self.stop, self.launch = server.stop, server.launch

    def log(self):
        return self.server.log

    def roots(self):
        return [self.server.process.pid, *(helper.pid for helper in self._helpers)]

    def settle(self):
        # The router starts to embed once changes have paused.
        time.sleep(8)
        eventually(lambda: not ok(self.server.api("admin").get("/router"))["backlog"], 3600)

    def add(self, upstream, count):
        numbers = range(len(self.tools), len(self.tools) + count)
        common = {"parameters": SCHEMA, "executor": {"type": "http", "url": upstream}}
        entries = [{"name": f"echo_{n}", "description": description(n), **common} for n in numbers]
        files = {"file": (f"{numbers[0]}.json", json.dumps(entries))}
        report = ok(self.server.api("author").post("/imports", files=files, timeout=1800))
        self.server.approve(*(version["id"] for version in report["imported"]))
        self.tools += [entry["name"] for entry in entries]


@contextmanager
def skillyard(*, scaled, model=True):
    with ExitStack() as stack:
        env, helpers = {"SKILLYARD_EMBEDDING_MODEL": ""} if model else {}, []
        if scaled:
            helpers = [
                stack.enter_context(services.postgres(durable=True)),
                stack.enter_context(services.redis()),
            ]
            env |= {"SKILLYARD_DATABASE_URL": helpers[0].url, "SKILLYARD_REDIS_URL": helpers[1].url}
        server = stack.enter_context(Server(env=env, scaled=False))
        eventually(lambda: ok(server.api("admin").get("/router"))["state"] in ("ready", "off"), 600)
        yield Skillyard(server, helpers)


class ContextForge(Gateway):
    """Version 1.1.0 with two workers, with every optional feature off and a CA bundle of one certificate."""

    _OFF = (
        "RATE_LIMITING MCPGATEWAY_CATALOG MCPGATEWAY_A2A LLMCHAT DCR OAUTH_DISCOVERY PLUGINS "
        "RATE_LIMITING_REDIS TOKEN_USAGE_LOGGING COMPRESSION"
    )

    def __init__(self, python, folder):
        self._python, self._folder, self._port = python, Path(folder), free_port()
        self._base = f"http://127.0.0.1:{self._port}"
        self.url, self.health_url, self._process = f"{self._base}/mcp", f"{self._base}/health", None
        subprocess.run(
            [python, "-m", "mcpgateway.scripts.init_secrets"], cwd=folder, check=True, capture_output=True
        )
        lines = (self._folder / ".env.secrets").read_text().splitlines()
        end = "-----END CERTIFICATE-----\n"
        (self._folder / "one.pem").write_text(Path(certifi.where()).read_text().split(end)[0] + end)
        hook = "def post_fork(a, b):\n    import mcpgateway.db as db\n    db.engine.dispose(close=False)\n"
        (self._folder / "gunicorn.conf.py").write_text(hook)
        self._env = {
            "PATH": os.environ["PATH"],
            **dict(line.split("=", 1) for line in lines if "=" in line and line[0] != "#"),
            **{f"{name}_ENABLED": "false" for name in self._OFF.split()},
            **dict.fromkeys(("MCPGATEWAY_CATALOG_AUTO_HEALTH_CHECK", "OTEL_ENABLE_OBSERVABILITY"), "false"),
            **dict.fromkeys(
                ("DISABLE_ACCESS_LOG", "MCPGATEWAY_ADMIN_API_ENABLED", "SSRF_ALLOW_LOCALHOST"), "true"
            ),
            "HOST": "127.0.0.1",
            "PORT": str(self._port),
            "APP_DOMAIN": self._base,
            "CACHE_TYPE": "memory",
            "DATABASE_URL": "sqlite:///mcp.db",
            "ENVIRONMENT": "production",
            "LOG_LEVEL": "ERROR",
            "PLATFORM_ADMIN_EMAIL": "admin@example.com",
            "SSL_CERT_FILE": str(self._folder / "one.pem"),
        }

    def log(self):
        return (self._folder / "log").read_text()

    def roots(self):
        return [self._process.pid]

    def launch(self):
        # No time-out, or workers that were paused would be taken for hung.
        options = "-w 2 -k uvicorn.workers.UvicornWorker --preload --keep-alive 75 --timeout 0"
        options += f" -b 127.0.0.1:{self._port}"
        with (self._folder / "log").open("a") as log:
            words = [self._python, "-m", "gunicorn", *options.split(), "mcpgateway.main:app"]
            self._process = subprocess.Popen(words, cwd=self._folder, env=self._env, stdout=log, stderr=log)

    def stop(self):
        if self._process:
            self._process.terminate()
            self._process.wait()

    def add(self, upstream, count):
        with httpx2.Client(base_url=self._base, trust_env=False, timeout=60) as client:
            login = {"email": "admin@example.com", "password": self._env["PLATFORM_ADMIN_PASSWORD"]}
            client.headers["Authorization"] = (
                f"Bearer {ok(client.post('/auth/login', json=login))['access_token']}"
            )
            common = {
                "url": upstream,
                "integration_type": "REST",
                "request_type": "POST",
                "input_schema": SCHEMA,
            }
            tools = [{"name": f"echo-{n}", "description": description(n), **common} for n in range(count)]
            self.tools = [
                ok(client.post("/v1/tools", json={"tool": t, "visibility": "public"}))["name"] for t in tools
            ]
            scope = {"permissions": ["tools.read", "tools.execute", "servers.use"]}
            token = {"name": "load", "expires_in_days": 7, "scope": scope}
            self.key = ok(client.post("/v1/tokens", json=token))["access_token"]


@contextmanager
def contextforge(python):
    with tempfile.TemporaryDirectory() as folder:
        peer = ContextForge(python, folder)
        try:
            peer.seconds_to_healthy()
            yield peer
        finally:
            peer.stop()
