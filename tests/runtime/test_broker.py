"""The embedded broker, through kombu as Celery uses it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import Empty

import pytest
from kombu import Connection

from console.runtime.bell import Bell, ring
from console.runtime.broker import Transport


@pytest.fixture
def open_queue(tmp_path):
    @contextmanager
    def opened():
        with (
            Connection(transport=Transport, transport_options={"folder": str(tmp_path)}) as connection,
            connection.SimpleQueue("calls", no_ack=True) as queue,
        ):
            yield queue

    return opened


def drain(open_queue):
    taken = []
    with open_queue() as queue:
        while True:
            try:
                taken.append(queue.get_nowait().payload)
            except Empty:
                return taken


def fill(open_queue, count):
    with open_queue() as queue:
        for number in range(count):
            queue.put(number)


def test_messages_wait_for_a_worker_and_keep_their_order(open_queue):
    fill(open_queue, 20)
    assert drain(open_queue) == list(range(20))
    assert drain(open_queue) == []


def test_each_message_goes_to_one_of_several_workers(open_queue):
    fill(open_queue, 300)
    with ThreadPoolExecutor(4) as pool:
        shares = list(pool.map(drain, [open_queue] * 4))
    assert sorted(number for share in shares for number in share) == list(range(300))


def test_a_waiting_worker_gets_a_later_message(open_queue):
    with open_queue() as queue, ThreadPoolExecutor() as pool:
        waiting = pool.submit(queue.get, timeout=60)
        fill(open_queue, 1)
        assert waiting.result().payload == 0


def test_a_file_left_empty_by_a_power_cut_is_passed_over(open_queue, tmp_path):
    fill(open_queue, 2)
    (tmp_path / "calls" / "0-empty").touch()
    assert drain(open_queue) == [0, 1]


def test_a_bell_carries_notes_and_never_blocks_the_ringer(tmp_path):
    path = tmp_path / "bell"
    bell = Bell(path)
    assert bell.wait(0) == b""
    assert ring(path, b"a")
    assert bell.wait(None) == b"a"
    assert all(ring(path, b"x" * 512) for _ in range(1000))
    bell.close()
    assert not ring(path)
