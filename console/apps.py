from django.apps import AppConfig

from skills.execution import dispatch


class Console(AppConfig):
    name = "console"

    def ready(self) -> None:
        dispatch.use(_enqueue)


def _enqueue(call_id: str) -> None:
    # Imported late, because most commands never need Celery.
    from console.celery import enqueue

    enqueue(call_id)
