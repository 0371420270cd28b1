import threading
from unittest.mock import MagicMock

from console import celery


def test_one_thread_at_a_time_tries_a_broker_that_is_down(monkeypatch):
    tried = []

    def publish(body, **options):
        tried.extend(body[0])
        if tried == ["fails"]:
            raise TimeoutError
        if tried[-1] in ("tries again", "after"):
            meanwhile = threading.Thread(target=celery.enqueue, args=[f"beside {tried[-1]}"])
            meanwhile.start()
            meanwhile.join()

    monkeypatch.setattr(celery, "app", app := MagicMock())
    app.producer_pool.acquire().__enter__().publish = publish
    for call_id in ("fails", "tries again", "after"):
        celery.enqueue(call_id)
    assert tried == ["fails", "tries again", "after", "beside after"]
