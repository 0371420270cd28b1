"""The Celery app. A message carries only the ids of calls, and may be lost or repeated."""

import logging
import threading
from uuid import uuid4

from celery import Celery
from django.conf import settings
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)

CALLS, JOBS = "calls", "jobs"
RUN_CALL, RUN_JOB = "skillyard.run_call", "skillyard.run_job"

# No Django fix-up: it would reopen the database around every task.
app = Celery("skillyard", fixups=[])
app.conf.update(
    task_default_queue=CALLS,
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    worker_prefetch_multiplier=2,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)
if settings.REDIS_URL:
    app.conf.update(
        broker_url=settings.REDIS_URL,
        # The sweep sends lost messages again, so Redis need not track which are acknowledged.
        broker_transport_options={
            "global_keyprefix": "skillyard:",
            "socket_connect_timeout": 2,
            "socket_timeout": 2,
            "ack_emulation": False,
        },
    )
else:
    app.conf.update(
        broker_url="folder://localhost",
        broker_transport="console.runtime.broker:Transport",
        broker_transport_options={"folder": str(settings.DATA_DIR / "broker")},
    )


_is_down = threading.Event()
_trying = threading.Lock()


def enqueue(*call_ids: str) -> None:
    """While the broker is down, one thread at a time tries it: a silent one would hold them all."""
    if not _is_down.is_set():
        _publish(call_ids)
    elif _trying.acquire(blocking=False):
        try:
            _publish(call_ids)
        finally:
            _trying.release()
    else:
        logger.warning("The broker is down, so these wait for the sweep: %s", " ".join(call_ids))


def _publish(call_ids: tuple[str, ...]) -> None:
    """The least message that Celery's protocol allows, which costs half of what `send_task` does."""
    headers = {"lang": "py", "task": RUN_CALL, "id": str(uuid4())}
    try:
        with app.producer_pool.acquire(block=True) as producer:
            producer.publish(
                (call_ids, {}, {}),
                routing_key=CALLS,
                headers=headers,
                retry=True,
                retry_policy={"max_retries": 1, "interval_start": 0},
            )
        _is_down.clear()
    except (OperationalError, OSError) as error:
        _is_down.set()
        logger.warning("The broker is down (%s), so these wait for the sweep: %s", error, " ".join(call_ids))
