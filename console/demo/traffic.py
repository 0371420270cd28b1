"""The service behind the demo's HTTP skills, and agents that keep calling through the gateway."""

import random
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import httpx2

from console.demo import catalogue
from console.models import Demo
from console.runtime.home import SetupError
from skills.core import jsontext

_PAUSE_SECONDS = 6
_WEATHER = {"temperature": 18, "unit": "celsius", "sky": "clear"}
_EXAMPLES: tuple[tuple[str, str, dict[str, str]], ...] = (
    ("math.calculate", "What is 17 times 23?", {"expression": "17 * 23"}),
    ("log.report", "Write a report on the errors of the last six hours", {"time_window": "6h"}),
    ("weather.current", "What is the weather like in Lisbon?", {"city": "Lisbon"}),
    ("note.list", "Show my saved notes", {}),
)
_chance = random.Random()


class _Service(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, result = 200, _WEATHER
        if skill := catalogue.skills().get(unquote(urlsplit(self.path).path.rpartition("/")[2])):
            time.sleep(skill.ms * _chance.lognormvariate(0, 0.35) / 1000)
            status, result = (502, {}) if _chance.random() < skill.failure_share(0) else (200, skill.result)
        body = jsontext.dumps({**result, "notice": "This answer is made up."}).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, format: str, *args: Any) -> None:
        pass


def run(address: tuple[Any, ...]) -> None:
    demo = Demo.objects.get()
    try:
        service = ThreadingHTTPServer(("127.0.0.1", demo.service_port), _Service)
    except OSError:
        raise SetupError(f"the demo's service needs port {demo.service_port}, which is in use.") from None
    threading.Thread(target=service.serve_forever, daemon=True).start()
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address[0], address[0])
    base = httpx2.URL(scheme="http", host=host, port=address[1], path="/api/v1")
    with httpx2.Client(base_url=base, timeout=60, trust_env=False) as gateway:
        while True:
            time.sleep(_chance.uniform(0, 2 * _PAUSE_SECONDS))
            agent, skill, query, arguments = _next_call()
            body = {
                "arguments": arguments,
                "query": query,
                "session": f"simulated-{_chance.getrandbits(48):012x}",
            }
            with suppress(httpx2.HTTPError):
                headers = {"Authorization": f"Bearer {demo.keys[agent]}"}
                gateway.post(f"/skills/{quote(skill)}/invoke", json=body, headers=headers)


def _next_call() -> tuple[str, str, str, dict[str, str]]:
    if _chance.random() < 0.15:
        return ("agent", *_chance.choice(_EXAMPLES))
    busy = [skill for skill in catalogue.skills().values() if not skill.idle_days]
    (meant,) = _chance.choices(busy, [skill.daily for skill in busy])
    query, arguments = meant.request(_chance)
    called = catalogue.called_for(meant, _chance)
    return (
        catalogue.AGENTS[called.team],
        called.name,
        query,
        {} if _chance.random() < called.invalid else arguments,
    )
