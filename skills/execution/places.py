"""How many calls a process runs at once. Places go to calls in the order in which they asked."""

import threading
from collections import deque
from concurrent.futures import Future

Place = Future[None]


class Places:
    """Unlike a semaphore, it lets a thread wait for a place and for its running calls at the same time."""

    def __init__(self, count: int) -> None:
        self._free, self._lock = count, threading.Lock()
        self._line: deque[Place] = deque()

    def ask(self) -> Place:
        """Done once the place is the asker's."""
        place = Place()
        with self._lock:
            if self._free:
                self._free -= 1
                place.set_result(None)
            else:
                self._line.append(place)
        return place

    def leave(self, place: Place) -> None:
        """Once for each `ask`, whether or not its turn has come."""
        with self._lock:
            if not place.done():
                self._line.remove(place)
            elif self._line:
                self._line.popleft().set_result(None)
            else:
                self._free += 1
