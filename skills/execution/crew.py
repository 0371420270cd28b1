"""Running the calls of one message side by side. Those that start or end together share a commit."""

import logging
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

from django.conf import settings
from django.db import Error

from skills.core import tracing
from skills.core.turns import release_connection
from skills.execution import records, worker
from skills.execution.places import Place, Places

logger = logging.getLogger(__name__)

# Takes the sealed answer of each call, by its id.
Announce = Callable[[dict[str, str]], None]

# How long a call that has ended waits for the others of its message.
_LINGER_SECONDS = 0.005

_places = Places(settings.WORKER_THREADS)
_threads = ThreadPoolExecutor(settings.WORKER_THREADS, thread_name_prefix="call")


def run(call_ids: Sequence[str], announce: Announce, is_stopping: Callable[[], bool]) -> None:
    """Returns when all have ended. A call is claimed only when it can start, and else stays queued."""
    waiting = {call_id: _places.ask() for call_id in dict.fromkeys(call_ids)}
    running: set[Future[records.Closing | None]] = set()
    try:
        while waiting or running:
            events: list[Future[Any]] = [*running, *waiting.values()]
            wait(events, return_when=FIRST_COMPLETED)
            if is_stopping():
                _leave(waiting)
            taken = _take(waiting)
            if len(taken) == 1 and not waiting and not running:
                return _record([_execute(*taken[0])], announce)
            running |= {_threads.submit(_execute, *each) for each in taken}
            if any(each.done() for each in running):
                ended, running = wait(running, _LINGER_SECONDS)
                _record([each.result() for each in ended], announce)
    finally:
        _leave(waiting)
    return None


def _leave(places: dict[str, Place]) -> None:
    while places:
        _places.leave(places.popitem()[1])


def _take(waiting: dict[str, Place]) -> list[tuple[str, worker.Execution, Place]]:
    """Remove from `waiting` those whose turn has come. Each that is returned still holds its place."""
    ready = {call_id: waiting.pop(call_id) for call_id, place in list(waiting.items()) if place.done()}
    if not ready:
        return []
    try:
        taken = worker.take(list(ready))
        return [(call_id, execution, ready.pop(call_id)) for call_id, execution in taken.items()]
    except Error as error:
        logger.warning("The database failed (%s), so these wait for the sweep: %s", error, " ".join(ready))
        return []
    finally:
        _leave(ready)
        release_connection()


def _execute(call_id: str, execution: worker.Execution, place: Place) -> records.Closing | None:
    named = tracing.current_call.set(call_id)
    try:
        return execution()
    except Exception:
        logger.exception("Call %s broke off, and is left to the sweep", call_id)
        return None
    finally:
        _places.leave(place)
        tracing.current_call.reset(named)
        release_connection()


def _record(ended: Iterable[records.Closing | None], announce: Announce) -> None:
    closings = [each for each in ended if each]
    try:
        written = records.finish_all(closings)
    except Exception:
        release_connection()
        if len(closings) == 1:
            pk = closings[0].work.pk
            logger.exception("The end of call %s could not be recorded", pk, extra={"facts": {"call_id": pk}})
        else:
            for each in closings:
                _record([each], announce)
        return
    release_connection()
    try:
        if written:
            announce({str(each.work.pk): each.changes["answer"] for each in written})
    except OSError as error:
        # Other calls of the message may be running, and only this thread will record them.
        logger.warning("Waiting calls fall back to polling, because their end cannot be announced: %s", error)
