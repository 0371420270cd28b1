"""Keeps the web, worker and scheduler processes running, and takes them down with it."""

import logging
import os
import resource
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings

from console.runtime import health
from console.runtime.home import SetupError

logger = logging.getLogger(__name__)

# Calls in flight get this long to end. The web process stops first, while a worker can still answer it.
STOP_SECONDS = {"web": 25, "scheduler": 5, "demo": 5, "worker": 25}
# -P keeps a `skills` folder in the working directory from shadowing ours.
PROGRAM = (sys.executable, "-P", "-m", "console")
_MAX_RESTART_DELAY = 30
_OPEN_FILES = 10_240


def listen(host: str, port: int) -> socket.socket:
    """The supervisor owns the socket, so that connections wait while the web process restarts."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise SetupError(
            f"cannot listen on {host} port {port} ({cause}). Choose another --host or --port."
        ) from None


def _allow_more_open_files() -> None:
    """Each worker thread holds a socket and SQLite's files, and some systems start with a limit of 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def child_environment() -> dict[str, str]:
    import_path = filter(None, (str(settings.PACKAGE.parent), os.environ.get("PYTHONPATH")))
    return {
        **os.environ,
        "SKILLYARD_DATA_DIR": str(settings.DATA_DIR),
        "PYTHONPATH": os.pathsep.join(import_path),
    }


@dataclass
class Child:
    role: str
    name: str
    process: subprocess.Popen[bytes] | None = None
    started: float = 0
    next_start: float = 0
    delay: float = 0


class Supervisor:
    def __init__(self, listener: socket.socket | None, environment: dict[str, str], roles: list[str]) -> None:
        """The last role stops after the others."""
        self._listener = listener
        self._environment = child_environment() | environment
        where = f"{socket.gethostname()}:{listener.getsockname()[1] if listener else os.getpid()}"
        numbers = [roles[:place].count(role) for place, role in enumerate(roles)]
        self._children = [
            Child(r, f"{r}{n + 1 if n else ''}@{where}") for r, n in zip(roles, numbers, strict=True)
        ]
        self._stopping = False

    def run(self, on_ready: Callable[[], None]) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._ask_to_stop)
        _allow_more_open_files()
        for child in self._children:
            health.forget(child.name)
        ready = False
        try:
            while not self._stopping:
                for child in self._children:
                    self._tend(child)
                if not ready and (ready := health.all_beating([child.name for child in self._children])):
                    on_ready()
                time.sleep(0.1)
        finally:
            if self._listener:
                self._listener.close()
            self._stop(self._children[:-1])
            self._stop(self._children[-1:])

    def _ask_to_stop(self, *_signal: object) -> None:
        self._stopping = True

    def _tend(self, child: Child) -> None:
        now = time.monotonic()
        if child.process and (code := child.process.poll()) is not None:
            self._bury(child)
            # A child that keeps dying at once is tried less and less often.
            child.delay = min(child.delay * 2 or 0.25, _MAX_RESTART_DELAY) if now - child.started < 10 else 0
            child.next_start = now + child.delay
            logger.warning("The %s process ended with status %s, and is being restarted.", child.role, code)
        if child.process is None and now >= child.next_start:
            child.started = now
            child.process = self._spawn(child)

    def _spawn(self, child: Child) -> subprocess.Popen[bytes]:
        shared = [self._listener.fileno()] if self._listener and child.role in ("web", "demo") else []
        command = [*PROGRAM, "child", child.role, child.name, *map(str, shared)]
        # The child watches its standard input, which closes however this process ends.
        return subprocess.Popen(
            command, env=self._environment, stdin=subprocess.PIPE, pass_fds=shared, start_new_session=True
        )

    def _stop(self, children: list[Child]) -> None:
        running = [(child, child.process) for child in children if child.process]
        for _child, process in running:
            process.terminate()
        for child, process in running:
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS[child.role])
            self._bury(child)

    def _bury(self, child: Child) -> None:
        assert child.process is not None
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.process.pid, signal.SIGKILL)
        child.process.communicate()
        child.process = None
        health.forget(child.name)
