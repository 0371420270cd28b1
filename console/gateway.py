"""Making a call from a web process. A request that waits holds neither a thread nor a transaction."""

import asyncio
import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from django.db import OperationalError
from django.utils import translation

from console.celery import enqueue
from console.runtime import endings
from console.runtime.threads import Desk, in_thread
from skills.access import keys
from skills.access.models import ApiKey, Principal
from skills.core.turns import release_connection
from skills.execution import answers, intake
from skills.execution.answers import Answer
from skills.execution.outlook import Outlook, outlook

# How long a waiting call may sit in the queue before the caller is told to poll.
QUEUE_PATIENCE_SECONDS = 30
_POLL_SECONDS = 1
_REMEMBERED = 1024
# Checking a larger request can take seconds, which the others of a batch would wait too.
_MAX_SHARING_BYTES = 16 * 1024

_waiting: dict[str, list[asyncio.Event]] = {}
# What was last announced. A quick call can end before its request has begun to wait.
_ended: OrderedDict[str, str] = OrderedDict()
_blocked: dict[str, threading.Event] = {}


class Pass(NamedTuple):
    """A usable key, and the state of things in which it was checked. It holds for one request."""

    key: ApiKey
    now: Outlook


def start_listening() -> None:
    loop = asyncio.get_running_loop()

    def listen() -> None:
        for ended in endings.listen():
            loop.call_soon_threadsafe(_wake, ended)

    threading.Thread(target=listen, name="endings", daemon=True).start()


def _wake(ended: dict[str, str]) -> None:
    _ended.update(ended)
    for call_id in ended:
        for event in _waiting.get(call_id, ()):
            event.set()
        if blocked := _blocked.get(call_id):
            blocked.set()
    while len(_ended) > _REMEMBERED:
        _ended.popitem(last=False)


def _check_keys(headers: Sequence[str]) -> list[Pass | None]:
    now = outlook()
    return [Pass(key, now) if (key := keys.authenticate(header, now.cached)) else None for header in headers]


def _accept(asked: Sequence[intake.Asked]) -> list[intake.Ticket | Exception]:
    tickets = intake.accept_all(asked)
    if new := [str(t.work.pk) for t in tickets if isinstance(t, intake.Ticket) and t.work]:
        enqueue(*new)
    return tickets


def _accept_alone(asked: intake.Asked) -> intake.Ticket:
    (ticket,) = _accept([asked])
    if isinstance(ticket, Exception):
        raise ticket
    return ticket


_keys: Desk[str, Pass | None] = Desk(_check_keys)
_calls: Desk[intake.Asked, intake.Ticket] = Desk(_accept, rest_seconds=0.006)
_answers: Desk[str, Answer | None] = Desk(answers.all_stored)


async def authenticate(authorization: str) -> Pass | None:
    return await _keys.ask(authorization)


async def call(holder: Pass, request: intake.Request, body_size: int, *, wait: bool = True) -> Answer:
    asked = intake.Asked(holder.key.principal, request, holder.now)
    ticket = await (in_thread(_accept_alone, asked) if body_size > _MAX_SHARING_BYTES else _calls.ask(asked))
    if not wait or ticket.answer.body["status"] != "pending":
        return ticket.answer
    call_id, ended = ticket.answer.body["call_id"], asyncio.Event()
    _waiting.setdefault(call_id, []).append(ended)
    if call_id in _ended:
        ended.set()
    try:
        return await _ending(call_id, ticket.timeout_seconds, ended) or ticket.answer
    finally:
        _waiting[call_id].remove(ended)
        if not _waiting[call_id]:
            del _waiting[call_id]


async def _ending(call_id: str, timeout_seconds: float, ended: asyncio.Event) -> Answer | None:
    deadline = time.monotonic() + timeout_seconds + QUEUE_PATIENCE_SECONDS
    while time.monotonic() < deadline:
        poll = asyncio.get_running_loop().call_later(_POLL_SECONDS, ended.set)
        await ended.wait()
        poll.cancel()
        ended.clear()
        if (heard := answers.unsealed(_ended.get(call_id, ""))) and heard.body["call_id"] == call_id:
            return heard
        # The call is on record, so the caller can wait out a database that is restarting.
        with suppress(OperationalError):
            if answer := await _answers.ask(call_id):
                return answer
    return None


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
