"""One child process, from the worker's side. Everything that it sends is untrusted."""

import os
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings

from skills.core import jsontext
from skills.executors.sandbox import launch, seccomp
from skills.packages.contents import Files

MAX_MESSAGE_BYTES = 16 * 1024 * 1024
MAX_OUTPUT_BYTES = 80 * 1024
MAX_PROCESSES = 16
_CHUNK = 1 << 16
_STALE_SECONDS = 3600


class Ended(Exception):
    """The child ended, or broke the protocol, before it answered."""


class TooLarge(Exception):
    pass


class Child:
    """Every method raises TimeoutError at the deadline."""

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        # What it printed, up to the limit. The rest is read and dropped.
        self.output = bytearray()
        self._received = bytearray()
        self._poll = select.poll()
        self._listener = -1
        self._forks = 0

    @contextmanager
    def running(self, terms: launch.Terms, files: Files) -> Iterator[None]:
        """Inside, the child is confined and waits for its call. Afterwards nothing of it is left."""
        with ExitStack() as cleanup:
            folder = cleanup.enter_context(_unpacked(files))
            self._socket, theirs = socket.socketpair()
            cleanup.enter_context(self._socket)
            with theirs:
                self._process, plan = launch.start(terms, folder, theirs, self._seconds_left())
            assert self._process.stdout
            self._pipe = cleanup.enter_context(self._process.stdout).fileno()
            cleanup.callback(self._kill)
            os.set_blocking(self._pipe, False)
            self._poll.register(self._pipe, select.POLLIN)
            self._poll.register(self._socket, select.POLLIN)
            self.send(plan)
            if self._await_ready():
                cleanup.callback(os.close, self._listener)
            yield

    def send(self, message: dict[str, Any]) -> None:
        self._socket.settimeout(self._seconds_left())
        try:
            self._socket.sendall(jsontext.dumps(message).encode(errors="backslashreplace") + b"\n")
        except ConnectionError:
            raise self._ended() from None

    def receive(self) -> dict[str, Any]:
        while not self._received.endswith(b"\n"):
            self._received += self._read()[0]
            if len(self._received) > MAX_MESSAGE_BYTES:
                raise TooLarge
        line, self._received = bytes(self._received), bytearray()
        with suppress(ValueError):
            if isinstance(message := jsontext.loads(line, lenient=True), dict):
                return message
        raise Ended("The skill wrote to the gateway's channel.")

    def _await_ready(self) -> bool:
        if passed := self._read(descriptors=1)[1]:
            self._listener = passed[0]
            self._poll.register(self._listener, select.POLLIN)
        return bool(passed)

    def _read(self, descriptors: int = 0) -> tuple[bytes, list[int]]:
        while True:
            events = dict(self._poll.poll(self._seconds_left() * 1000))
            if self._pipe in events and not self._read_output():
                self._poll.unregister(self._pipe)
            if events.get(self._listener, 0) & select.POLLIN:
                self._forks += 1
                seccomp.answer_fork(self._listener, allow=self._forks <= MAX_PROCESSES)
            elif self._listener in events:
                self._poll.unregister(self._listener)
            if self._socket.fileno() in events:
                with suppress(ConnectionError):
                    data, passed, _flags, _address = socket.recv_fds(self._socket, _CHUNK, descriptors)
                    if data:
                        return data, passed
                raise self._ended()

    def _read_output(self) -> bool:
        try:
            data = os.read(self._pipe, _CHUNK)
        except BlockingIOError:
            return False
        self.output += data[: MAX_OUTPUT_BYTES - len(self.output)]
        return bool(data)

    def _seconds_left(self) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return left

    def _ended(self) -> Ended:
        try:
            status = self._process.wait(min(self._seconds_left(), 1))
        except subprocess.TimeoutExpired:
            return Ended("The skill closed the gateway's channel.")
        # bubblewrap reports a signal as a shell does.
        number = -status if status < 0 else status - 128
        cause = signal.strsignal(number) if number in signal.valid_signals() else f"exit status {status}"
        return Ended(f"The skill's process ended without an answer ({cause}).")

    def _kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        while len(self.output) < MAX_OUTPUT_BYTES and self._read_output():
            pass


@contextmanager
def _unpacked(files: Files) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(dir=_workplace(settings.DATA_DIR)))
    try:
        (folder / "skill").mkdir()
        (folder / "tmp").mkdir()
        for name, data in files.items():
            path = folder / "skill" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        yield folder
    finally:
        _remove(folder)


@cache
def _workplace(data_dir: Path) -> Path:
    """Inside the data folder, so that no sandbox can see another's files."""
    (place := data_dir.resolve() / "sandboxes").mkdir(exist_ok=True)
    # A worker that is killed leaves its folders behind.
    for folder in place.iterdir():
        with suppress(OSError):
            if folder.stat().st_mtime < time.time() - _STALE_SECONDS:
                _remove(folder)
    return place


def _remove(folder: Path) -> None:
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
