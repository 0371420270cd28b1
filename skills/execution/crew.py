"""Running the calls of one message side by side. Those that start or end together share a commit."""

import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from django.conf import settings
from django.db import Error

from skills.core import tracing
from skills.core.turns import release_connection
from skills.execution import records, worker

logger = logging.getLogger(__name__)

# Takes the sealed answer of each call, by its id.
Announce = Callable[[dict[str, str]], None]

# How long a call that has ended waits for the others of its message.
_LINGER_SECONDS = 0.005
_LOOK_FOR_PLACES_SECONDS = 0.05

# One for each call that may run at once in this process.
_places = threading.Semaphore(settings.WORKER_THREADS)
_threads = ThreadPoolExecutor(settings.WORKER_THREADS, thread_name_prefix="call")


def run(call_ids: Sequence[str], announce: Announce, is_stopping: Callable[[], bool]) -> None:
    """Returns when all have ended. A call is claimed only when it can start, and else stays queued."""
    waiting = list(call_ids)
    running: set[Future[records.Closing | None]] = set()
    while waiting or running:
        taken = _take(waiting, is_stopping, block=not running)
        if len(taken) == 1 and not waiting and not running:
            return _record([_execute(*taken.popitem())], announce)
        running |= {_threads.submit(_execute, *each) for each in taken.items()}
        if wait(running, _LOOK_FOR_PLACES_SECONDS if waiting else None, FIRST_COMPLETED).done:
            ended, running = wait(running, _LINGER_SECONDS)
            _record([each.result() for each in ended], announce)
    return None


def _take(waiting: list[str], is_stopping: Callable[[], bool], *, block: bool) -> dict[str, worker.Execution]:
    """Remove from `waiting` as many as have a place. Each that is returned holds one."""
    places, taken = 0, {}
    while places < len(waiting) and _places.acquire(blocking=block and not places):
        places += 1
    call_ids, waiting[:] = waiting[:places], waiting[places:]
    try:
        if is_stopping():
            waiting.clear()
        elif call_ids:
            taken = worker.take(call_ids)
    except Error as error:
        logger.warning("The database failed (%s), so these wait for the sweep: %s", error, " ".join(call_ids))
    finally:
        if unused := places - len(taken):
            _places.release(unused)
        release_connection()
    return taken


def _execute(call_id: str, execution: worker.Execution) -> records.Closing | None:
    named = tracing.current_call.set(call_id)
    try:
        return execution()
    except Exception:
        logger.exception("Call %s broke off, and is left to the sweep", call_id)
        return None
    finally:
        _places.release()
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
