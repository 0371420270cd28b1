from functools import partial
from typing import Any

from django.core.management.base import BaseCommand
from django.db import transaction

from console.demo.story import Story
from console.models import Demo
from skills.routing.meaning import embedder


class Command(BaseCommand):
    help = "Fills a new demo for `serve --demo`. Not for direct use."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        say = partial(print, flush=True)
        say("Making the demo. This takes about a minute, once.")
        embedder.load()
        # All or nothing, so that an interrupted start can be repeated.
        with transaction.atomic():
            for demo in Demo.objects.filter(is_complete=False):
                Story(demo, say).play()
                demo.is_complete = True
                demo.save()
