"""A named pipe with which one process wakes another on the same host."""

import os
import select
from contextlib import suppress
from pathlib import Path


def ring(path: Path, note: bytes = b"\n") -> bool:
    """Never blocks. False if nobody listens."""
    try:
        pipe = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
    except OSError:
        return False
    # A full pipe has already woken its listener.
    with suppress(BlockingIOError, BrokenPipeError):
        os.write(pipe, note)
    os.close(pipe)
    return True


class Bell:
    def __init__(self, path: Path) -> None:
        with suppress(FileExistsError):
            os.mkfifo(path)
        # Open for writing too, or the pipe would signal its end each time a ringer left.
        self._pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        self._poll = select.poll()
        self._poll.register(self._pipe, select.POLLIN)

    def wait(self, seconds: float | None) -> bytes:
        """The notes that have arrived, or nothing after `seconds`."""
        self._poll.poll(None if seconds is None else seconds * 1000)
        try:
            return os.read(self._pipe, 65536)
        except BlockingIOError:
            return b""

    def close(self) -> None:
        os.close(self._pipe)
