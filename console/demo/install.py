"""Keeping demo data and a real install's apart."""

import secrets
import socket
import subprocess

from django.conf import settings

from console.models import Demo
from console.runtime import supervisor
from console.runtime.home import SetupError
from skills.access.models import Principal
from skills.calls.models import Call
from skills.registry.models import Skill

PEOPLE = ("admin", "author", "reviewer", "operator", "viewer")


def prepare() -> Demo | None:
    """The demo, made now if this is its first start. None for a real install."""
    demo = Demo.objects.first()
    if not settings.DEMO:
        if demo:
            raise SetupError("this database holds the demo. Add --demo, or use another SKILLYARD_DATA_DIR.")
        return None
    if demo is None:
        people = Principal.objects.exclude(password__startswith="!", sso_subject=None)
        if Skill.objects.exists() or Call.objects.exists() or people.exists():
            raise SetupError("this database holds a real install. Give the demo another SKILLYARD_DATA_DIR.")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            demo = Demo.objects.create(password=secrets.token_hex(6), service_port=probe.getsockname()[1])
    if not demo.is_complete:
        # In a process of its own, which takes the embedding model and the turned-back clock with it.
        if subprocess.run([*supervisor.PROGRAM, "seeddemo"], env=supervisor.child_environment()).returncode:
            raise SetupError("the demo could not be made. Start it again.")
        demo.refresh_from_db()
    return demo
