"""Making a call from a web process. A request that waits holds neither a thread nor a transaction."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from django.db import OperationalError, close_old_connections
from django.utils import translation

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
_listing = threading.Lock()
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
    ended, listened = asyncio.Event(), []

    def accept() -> intake.Ticket:
        ticket = intake.accept(actor, request)
        if ticket.answer.body["status"] == "pending":
            # Listening starts before the call is enqueued, or a quick one would end unheard.
            listened.append(call_id := ticket.answer.body["call_id"])
            with _listing:
                _waiting.setdefault(call_id, []).append(ended)
            if ticket.work:
                enqueue(call_id)
        return ticket

    # Shielded, so that the thread has finished when the listener is taken off again.
    accepted = asyncio.ensure_future(in_thread(accept))
    try:
        ticket = await asyncio.shield(accepted)
        answer = await _ending(ticket, ended) if wait and listened else None
        return answer or ticket.answer
    finally:
        accepted.add_done_callback(lambda _done: _stop_listening(listened, ended))


async def _ending(ticket: intake.Ticket, ended: asyncio.Event) -> Answer | None:
    deadline = time.monotonic() + ticket.timeout_seconds + QUEUE_PATIENCE_SECONDS
    while time.monotonic() < deadline:
        poll = asyncio.get_running_loop().call_later(_POLL_SECONDS, ended.set)
        await ended.wait()
        poll.cancel()
        ended.clear()
        # The call is on record, so the caller can wait out a database that is restarting.
        with suppress(OperationalError):
            if answer := await in_thread(answers.stored, ticket.answer.body["call_id"]):
                return answer
    return None


def _stop_listening(call_ids: list[str], ended: asyncio.Event) -> None:
    with _listing:
        for call_id in call_ids:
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
        # Answers are stored and read by models, so they do not follow the viewer's language.
        with translation.override("en"):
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
