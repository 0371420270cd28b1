from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from console.demo import install
from console.management.base import OperatorCommand
from console.models import Demo
from console.runtime import database, health, supervisor
from console.runtime.home import SetupError
from skills.access import invitations

# The worker is last, so that it stops last and can answer the calls in flight.
_ROLES = ("web", "scheduler", "worker")
_EVERYWHERE = ("0.0.0.0", "::", "")


class Command(OperatorCommand):
    help = "Migrate, then run the web server, a Celery worker and the scheduler until stopped."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)"
        )
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
        parser.add_argument(
            "--only", action="append", choices=_ROLES, help="run only this part; may be repeated"
        )
        parser.add_argument(
            "--web-processes", type=int, choices=range(1, 65), default=1, metavar="N", help="default: 1"
        )
        parser.add_argument(
            "--demo", action="store_true", help="with made-up skills and history, in a data folder of its own"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        host, wanted = options["host"], options["only"] or _ROLES
        if options["only"] and settings.DEMO:
            raise SetupError("the demo needs all of its parts. Leave out --only.")
        listener = supervisor.listen(host, options["port"]) if "web" in wanted else None
        database.prepare()
        if not health.redis_is_up():
            raise SetupError("cannot reach Redis. Start it, or correct SKILLYARD_REDIS_URL.")
        demo = install.prepare()
        named = f"[{host}]" if ":" in host else host
        if listener:
            local = f"http://{'127.0.0.1' if host in _EVERYWHERE else named}:{listener.getsockname()[1]}"
            # Printed first, so that a script that sees /healthz succeed can count on finding the link.
            self._greet(settings.PUBLIC_URL or local, demo)
        environment = {"SKILLYARD_LISTEN_HOST": "*" if host in _EVERYWHERE else named}
        roles = ["demo"] * bool(demo) + ["web"] * (options["web_processes"] - 1) * bool(listener)
        roles += [role for role in _ROLES if role in wanted]
        supervisor.Supervisor(listener, environment, roles).run(
            on_ready=lambda: self._say("Ready. Press Ctrl+C to stop.")
        )

    def _greet(self, url: str, demo: Demo | None) -> None:
        self._say(f"Skillyard is starting at {url}, with its data in {settings.DATA_DIR}")
        if demo:
            self._say(f"Everything in this demo is made up. Sign in at {url}/login")
            self._say(f"  Name:      {', '.join(install.PEOPLE)}")
            self._say(f"  Password:  {demo.password}")
            self._say(f"  Agent key: {demo.keys['agent']}")
        elif invitations.needs_first_admin():
            self._say("Create the first admin with this one-time link:")
            self._say(f"  {url}/welcome/{invitations.first_admin_token()}")

    def _say(self, line: str) -> None:
        self.stdout.write(line)
        self.stdout.flush()
