"""Making a call from a web process. A request that waits holds neither a thread nor a transaction."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from django.db import close_old_connections

from console.celery import enqueue
from console.runtime import endings
from skills.access.models import Principal
from skills.core.turns import release_connection
from skills.execution import answers, intake
from skills.execution.answers import Answer

T = TypeVar("T")

# How long a waiting call may sit in the queue before the caller is told to poll.
QUEUE_PATIENCE_SECONDS = 30
_POLL_SECONDS = 1

_threads = ThreadPoolExecutor(8, thread_name_prefix="gateway")
_waiting: dict[str, list[asyncio.Event]] = {}
_blocked: dict[str, threading.Event] = {}


def start_listening() -> None:
    loop = asyncio.get_running_loop()

    def wake(call_id: str) -> None:
        for event in _waiting.get(call_id, ()):
            event.set()

    def listen() -> None:
        for call_id in endings.listen():
            if call_id in _waiting:
                loop.call_soon_threadsafe(wake, call_id)
            if blocked := _blocked.get(call_id):
                blocked.set()

    threading.Thread(target=listen, name="endings", daemon=True).start()


async def in_thread(function: Callable[..., T], *args: Any) -> T:
    """Run database work off the event loop, and give its connection back."""

    def work() -> T:
        try:
            return function(*args)
        finally:
            close_old_connections()

    return await asyncio.get_running_loop().run_in_executor(_threads, work)


async def call(actor: Principal, request: intake.Request, *, wait: bool = True) -> Answer:
    ticket = await in_thread(intake.accept, actor, request)
    if ticket.answer.body["status"] != "pending":
        return ticket.answer
    call_id = ticket.answer.body["call_id"]
    # Listening starts before the call is enqueued, or a quick one would end unheard.
    _waiting.setdefault(call_id, []).append(ended := asyncio.Event())
    try:
        if ticket.work:
            await in_thread(enqueue, call_id)
        with suppress(TimeoutError):
            async with asyncio.timeout(ticket.timeout_seconds + QUEUE_PATIENCE_SECONDS):
                while wait:
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_POLL_SECONDS):
                            await ended.wait()
                    ended.clear()
                    if answer := await in_thread(answers.stored, call_id):
                        return answer
        return ticket.answer
    finally:
        _waiting[call_id].remove(ended)
        if not _waiting[call_id]:
            del _waiting[call_id]


def call_blocking(actor: Principal, request: intake.Request) -> Answer:
    """For Django's views, which have a thread of their own to wait in."""
    return call_all_blocking(actor, [request])[0]


def call_all_blocking(actor: Principal, requests: Sequence[intake.Request]) -> list[Answer]:
    """All are enqueued before any is waited for, so that they run side by side."""
    tickets = []
    for request in requests:
        tickets.append(ticket := intake.accept(actor, request))
        if ticket.work:
            enqueue(ticket.answer.body["call_id"])
    started = time.monotonic()
    return [_wait(ticket, started + ticket.timeout_seconds + QUEUE_PATIENCE_SECONDS) for ticket in tickets]


def _wait(ticket: intake.Ticket, deadline: float) -> Answer:
    if ticket.answer.body["status"] != "pending":
        return ticket.answer
    call_id = ticket.answer.body["call_id"]
    ended = _blocked[call_id] = threading.Event()
    try:
        while not (answer := answers.stored(call_id)) and time.monotonic() < deadline:
            release_connection()
            ended.wait(_POLL_SECONDS)
            ended.clear()
        return answer or ticket.answer
    finally:
        _blocked.pop(call_id, None)
