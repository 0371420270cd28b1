"""Doing database work for the event loop, which must never wait for it."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from skills.core.turns import release_connection

Q = TypeVar("Q")
T = TypeVar("T")

MAX_BATCH = 32
# After this long the next batch starts anyway, so that one slow question holds up only its own batch.
_PATIENCE_SECONDS = 0.05

_threads = ThreadPoolExecutor(8, thread_name_prefix="gateway")


def in_thread(function: Callable[..., T], *args: Any) -> asyncio.Future[T]:
    def work() -> T:
        try:
            return function(*args)
        finally:
            release_connection()

    return asyncio.get_running_loop().run_in_executor(_threads, work)


class Desk(Generic[Q, T]):
    """Answers in one go the questions that gathered while it was busy.

    `work` gives an answer, or an exception, for each question. While they overlap, it rests between batches,
    so that each is larger. A question that comes alone never waits.
    """

    def __init__(
        self, work: Callable[[Sequence[Q]], Sequence[T | Exception]], rest_seconds: float = 0
    ) -> None:
        self._work, self._rest_seconds = work, rest_seconds
        self._waiting: list[tuple[Q, asyncio.Future[T]]] = []
        # What will start the next batch, unless the running one ends first.
        self._next: asyncio.Handle | None = None

    def ask(self, question: Q) -> asyncio.Future[T]:
        loop = asyncio.get_running_loop()
        self._waiting.append((question, answer := loop.create_future()))
        self._next = self._next or loop.call_soon(self._start)
        return answer

    def _start(self) -> None:
        batch, self._waiting = self._waiting[:MAX_BATCH], self._waiting[MAX_BATCH:]
        if not batch:
            self._next = None
            return
        loop = asyncio.get_running_loop()
        timer = self._next = loop.call_later(_PATIENCE_SECONDS, self._start)

        def deliver(done: asyncio.Future[Sequence[T | Exception]]) -> None:
            error = done.exception()
            for place, (_question, answer) in enumerate(batch):
                if answer.cancelled():
                    continue
                if isinstance(given := error or done.result()[place], BaseException):
                    answer.set_exception(given)
                else:
                    answer.set_result(given)
            if self._next is timer:
                timer.cancel()
                is_busy = 1 < len(batch) + len(self._waiting) < MAX_BATCH
                self._next = loop.call_later(self._rest_seconds * is_busy, self._start)

        in_thread(self._work, [question for question, _answer in batch]).add_done_callback(deliver)
