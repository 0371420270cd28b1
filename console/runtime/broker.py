"""The embedded broker: a kombu transport with a folder for each queue and a file for each message.

kombu's own filesystem transport polls, and shows readers half-written files. Here a message is
renamed into place, and a bell wakes the worker at once.
"""

import os
import time
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from queue import Empty
from typing import Any
from uuid import uuid4

from kombu.transport import virtual
from kombu.utils import json

from console.runtime.bell import Bell, ring

# How soon a worker that was full notices that it has room again.
_LOOK_AGAIN_SECONDS = 0.1


class Channel(virtual.Channel):
    connection: Any

    @cached_property
    def _listed(self) -> dict[str, list[str]]:
        return defaultdict(list)

    def _folder(self, queue: str) -> Path:
        return self.connection.folder / queue

    def _new_queue(self, queue: str, **options: Any) -> None:
        self._folder(queue).mkdir(parents=True, exist_ok=True)

    def _put(self, queue: str, message: Any, **options: Any) -> None:
        folder, name = self._folder(queue), f"{time.time_ns()}-{uuid4().hex}"
        draft = folder.with_name(f"{name}.draft")
        if queue not in self._listed:
            # The worker, which declares the queue, may not have started yet.
            self._new_queue(queue)
            self._listed[queue] = []
        draft.write_text(json.dumps(message))
        draft.rename(folder / name)
        ring(folder.with_suffix(".bell"))

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        folder, names = self._folder(queue), self._listed[queue]
        # The listing is kept, so that a long queue is not sorted again for each message.
        if not names:
            names += sorted((entry.name for entry in os.scandir(folder)), reverse=True)
        while names:
            path = folder / names.pop()
            # Whoever deletes the file owns the message. A power cut can leave an empty one.
            with suppress(FileNotFoundError, ValueError):
                text = path.read_bytes()
                path.unlink()
                return json.loads(text)
        raise Empty

    def _size(self, queue: str) -> int:
        return sum(1 for _entry in os.scandir(self._folder(queue)))


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "folder"
    _bell: Bell | None = None

    @cached_property
    def folder(self: Any) -> Path:
        return Path(self.client.transport_options["folder"])

    def drain_events(self: Any, connection: Any, timeout: float | None = None, **options: Any) -> None:
        """Deliver one message. Each of our workers consumes a single queue."""
        end = time.monotonic() + (_LOOK_AGAIN_SECONDS if timeout is None else min(timeout, 0.5))
        if self._bell is None and self._callbacks:
            self._bell = Bell(self.folder / f"{next(iter(self._callbacks))}.bell")
        while True:
            with suppress(Empty):
                self.cycle.get(self._deliver)
                return
            if self._bell is None or time.monotonic() >= end:
                raise TimeoutError
            self._bell.wait(_LOOK_AGAIN_SECONDS)

    def close_connection(self, connection: Any) -> None:
        if self._bell:
            self._bell.close()
            self._bell = None
        super().close_connection(connection)
