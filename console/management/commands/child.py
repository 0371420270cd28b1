import gc
import os
import signal
import socket
import threading
import time
import warnings
from argparse import ArgumentParser
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from console.runtime import health
from console.runtime.supervisor import STOP_SECONDS


class Command(BaseCommand):
    help = "One of the processes that `serve` starts. Not for direct use."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("role", choices=STOP_SECONDS)
        parser.add_argument("name")
        parser.add_argument("listener", type=int, nargs="?")

    def handle(self, *args: Any, role: str, name: str, listener: int, **options: Any) -> None:
        threading.Thread(target=_end_with_supervisor, daemon=True).start()
        if role == "web":
            _serve_web(name, listener)
        elif role == "demo":
            health.start_heartbeat(name, role)
            import_module("console.demo.traffic").run(socket.socket(fileno=listener).getsockname())
        else:
            _work(role, name)


def _end_with_supervisor() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(5)
    os.killpg(0, signal.SIGKILL)


def _collect_less_often() -> None:
    """What start-up made lives for good, and most of what a call makes is freed without the collector."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)


def _serve_web(name: str, listener: int) -> None:
    import uvicorn

    config = uvicorn.Config(
        "console.asgi:application",
        lifespan="on",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        # Longer than a proxy's or client's own idle time, so that they are the ones who close.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=STOP_SECONDS["web"] - 2,
    )
    config.load()
    _collect_less_often()
    health.start_heartbeat(name, "web")
    uvicorn.Server(config).run([socket.socket(fileno=listener)])


def _work(role: str, name: str) -> None:
    from celery import beat, signals
    from celery.exceptions import SecurityWarning

    from console.celery import CALLS, JOBS, app

    import_module("console.jobs.tasks")
    _collect_less_often()

    def on_ready(**details: Any) -> None:
        health.start_heartbeat(name, role)
        if role == "scheduler":
            schedule = beat.Service(app, scheduler_cls=beat.Scheduler)
            threading.Thread(target=schedule.start, name="beat", daemon=True).start()

    signals.worker_ready.connect(on_ready, weak=False)
    # Django has set up logging. Any receiver of this signal stops Celery from doing it again.
    signals.setup_logging.connect(lambda **details: None, weak=False)
    # Celery's warning about root concerns pickle, and we accept only JSON.
    warnings.simplefilter("ignore", SecurityWarning)
    # Jobs have their own queue and threads, so that a backlog of calls cannot delay them.
    queue, threads = (JOBS, 6) if role == "scheduler" else (CALLS, settings.WORKER_THREADS)
    app.Worker(
        hostname=name,
        queues=[queue],
        pool_cls="threads",
        concurrency=threads,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
