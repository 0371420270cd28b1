"""A loopback HTTP server that stands where a team's own service would."""

import json
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit


@dataclass
class Received:
    method: str
    path: str
    query: dict[str, list[str]]
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body) if self.body else None


@dataclass
class Reply:
    """`body` is bytes or a JSON value. With `chunks`, those are sent as they come instead."""

    body: Any = None
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    chunks: Iterable[bytes] | None = None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            super().handle()

    def answer(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Received(self.command, url.path, parse_qs(url.query, True), self.headers, body)
        self.server.requests.append(request)
        reply = self.server.routes.get(url.path, Reply({"error": "no such route"}, 404))
        reply = reply(request) if callable(reply) else reply
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        framing = {"Connection": "close"} if reply.chunks else {"Content-Length": str(len(data))}
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", **framing, **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in reply.chunks or [data]:
            self.wfile.write(chunk)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, *words):
        pass


class Upstream(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.routes = {}
        self.requests = []
        self.released = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.released.set()
        self.shutdown()
        self.server_close()

    def route(self, path, reply):
        """Answer `path` with a JSON value, a Reply, or a function of the request that gives either."""
        self.routes[path] = reply
        return self.url + path

    def executor(self, reply, method="POST", path=None):
        """The `executor` of a skill that reaches a new route."""
        return {"type": "http", "method": method, "url": self.route(path or f"/{len(self.routes)}", reply)}

    def held(self, request):
        """A route that answers only after `released.set()`."""
        self.released.wait()
        return {"released": True}
