"""Trying a stated limit from both sides, on the `capped` server."""

from collections.abc import Callable
from typing import NamedTuple

from tests.support.server import ok

KIB, MIB = 1 << 10, 1 << 20


class Limit(NamedTuple):
    """`send` takes the server and a size. `words` are in the refusal."""

    send: Callable
    below: int
    above: int
    words: str


def refusal(response):
    """Why a request, its call or an item of its file was refused. Empty if none was."""
    assert response.status_code < 500, response.text[:2000]
    if not response.is_success:
        return response.text
    body = response.json() if response.content[:1] == b"{" else {"error": response.content}
    if body.get("status") == "failed":
        return f"{body['error_code']}: {body['message']}"
    return str(next(filter(None, map(body.get, ("errors", "failed", "error", "partialSuccess"))), ""))


def try_both_sides(server, limit, keeps="/versions"):
    """Far above comes first, to show that the server then still works. It must add nothing to `keeps`."""

    def count():
        return ok(server.api("admin").get(keeps, params={"limit": 1}))["count"]

    before = count()
    reason = refusal(limit.send(server, limit.above))
    assert reason, "It was taken."
    assert limit.words in reason, reason[:2000]
    assert len(reason) < 20_000, "The refusal repeats the input."
    assert count() == before
    reason = refusal(limit.send(server, limit.below))
    assert not reason, reason[:2000]


def nested(levels):
    return '{"a":' * levels + "1" + "}" * levels
