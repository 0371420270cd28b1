"""Processes and services are killed under load. Nothing may be lost, and no write may run twice."""

import os
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from uuid import uuid4

import httpx2
import pytest

from tests.support.processes import eventually, still_running
from tests.support.server import Server, ok

pytestmark = pytest.mark.once
CLIENTS = 8


class Load:
    """Clients that make writes, every third one async.

    Half repeat each with its key until it is answered. The others have no key or limit, and so share commits.
    """

    def __init__(self, server, upstream):
        def slowly(request):
            time.sleep(0.05)
            return request.json

        parameters = {"properties": {"token": {"type": "string"}}}
        policy = {"timeout_seconds": 3, "breaker_failures": 0}
        self.skills = [
            server.live_skill(
                parameters=parameters, executor=upstream.executor(slowly), policy=policy | more
            )["skill"]
            for more in ({}, {"concurrency_limit": 200})
        ]
        self.server, self.upstream, self.answers, self._stop = server, upstream, {}, threading.Event()

    def _client(self, number):
        agent, token = self.server.api("agent"), uuid4().hex
        for _ in range(5000):
            if self._stop.wait(0.02):
                return
            token = token if number % 2 else uuid4().hex
            body = {"arguments": {"token": token}, "async": number % 3 == 0}
            path = f"/skills/{self.skills[number % 2]}/invoke"
            headers = {"Idempotency-Key": token} if number % 2 else {}
            with suppress(httpx2.TransportError):
                answer = agent.post(path, json=body, headers=headers, timeout=5)
                assert answer.status_code != 500
                if answer.status_code in (200, 202):
                    self.answers[token], token = answer.json(), uuid4().hex

    @contextmanager
    def running(self):
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = [pool.submit(self._client, number) for number in range(CLIENTS)]
            try:
                self.flows()
                yield self
            finally:
                self._stop.set()
        for client in clients:
            client.result()

    def flows(self):
        def successes():
            return sum(answer["status"] == "success" for answer in list(self.answers.values()))

        before = successes()
        eventually(lambda: successes() >= before + 15, 120, "calls to succeed")

    def check(self):
        server, admin = self.server, self.server.api("admin")
        # A pending call is also what holds a slot of the concurrency limit.
        eventually(lambda: not ok(admin.get("/calls?status=pending"))["count"], 120, "every call to end")
        logged = {
            str(pk).replace("-", ""): (status, code)
            for pk, status, code in server.sql("SELECT id, status, error_code FROM skills_call")
        }
        arrivals = Counter(request.json["token"] for request in self.upstream.requests)
        assert max(arrivals.values()) == 1
        for token, answer in self.answers.items():
            status, code = logged[answer["call_id"].replace("-", "")]
            assert answer["status"] in ("pending", status)
            assert arrivals[token] == 1 if status == "success" else code in ("OUTCOME_UNKNOWN", "TIMEOUT")
        counted = "SELECT success, failed FROM analytics_rollup WHERE scope = 'all' AND grain = 'ever'"
        statuses = Counter(status for status, _code in logged.values())
        eventually(
            lambda: server.sql(counted) == [(statuses["success"], statuses["failed"])], 60, "the rollups"
        )


def kill(*pids):
    for pid in pids:
        os.kill(pid, signal.SIGKILL)
    eventually(lambda: not still_running(pids))


def survive_the_faults_of_processes(load):
    server = load.server
    for role in ("web", "worker", "scheduler"):
        kill(server.children()[role])
        load.flows()
    kill(server.process.pid, *server.children().values())
    server.process.wait()
    server.start()
    load.flows()
    second = Server(env=server.env, options=["--only", "scheduler"])
    with second:
        load.flows()
        assert server.stop() == 0
        server.start()
        load.flows()


def test_the_embedded_mode(upstream):
    with Server(scaled=False) as server:
        with Load(server, upstream).running() as load:
            survive_the_faults_of_processes(load)
        load.check()


def test_the_scaled_mode(upstream, postgres, redis):
    with Server(env={"SKILLYARD_DATABASE_URL": postgres.url, "SKILLYARD_REDIS_URL": redis.url}) as server:
        with Load(server, upstream).running() as load:
            survive_the_faults_of_processes(load)
            for service in (redis, postgres):
                service.stop()
                time.sleep(1)
                service.start()
                load.flows()
        load.check()
