"""The stated limits of imported calls and spans, from both sides."""

import gzip
import json
import time
from uuid import uuid4

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.limits import KIB, MIB, Limit, refusal, try_both_sides
from tests.support.server import unique

HEADER = "id,at,skill,status,note\n"


def call(**fields):
    return json.dumps({"id": unique(), "at": "2025-01-01", "skill": "elsewhere", "status": "ok", **fields})


def record(size):
    return call(note="n" * (size - len(call(note=""))))


def row(note=""):
    return f"{unique()},2025-01-01,elsewhere,ok,{note}\n"


def file(make):
    return lambda server, n: server.api("admin").post("/calls/import", files={"file": ("calls", make(n))})


def array(make):
    return lambda server, n: server.api("admin").post(
        "/calls/import", content=make(n), headers={"Content-Type": "application/json"}
    )


def spans(count):
    request, now = ExportTraceServiceRequest(), time.time_ns()
    listed = request.resource_spans.add().scope_spans.add().spans
    for _ in range(count):
        span = listed.add(name="execute_tool elsewhere", trace_id=uuid4().bytes, span_id=b"12345678")
        span.start_time_unix_nano = span.end_time_unix_nano = now
        span.attributes.add(key="gen_ai.operation.name").value.string_value = "execute_tool"
    return request.SerializeToString()


def empty_spans(count):
    request = ExportTraceServiceRequest()
    request.resource_spans.add().scope_spans.add(spans=[{}] * 998)
    # Joined messages are one message, and each of these holds 1,000 objects.
    return request.SerializeToString() * (count // 1000)


def export(make, kind="json", packed=False):
    def send(server, n):
        headers = {
            "Content-Type": f"application/{kind}",
            "Content-Encoding": "gzip" if packed else "identity",
        }
        body = gzip.compress(make(n), 1) if packed else make(n)
        return server.api("admin").post(f"{server.url}/v1/traces", content=body, headers=headers)

    return send


LIMITS = {
    "request": Limit(array(lambda n: f"[{call()}]".ljust(n)), 32 * MIB, 100 * MIB, "32 MiB"),
    "line": Limit(file(lambda n: f"{call()}\n{record(n - 1)}\n"), MIB, 30 * MIB, "1 MiB"),
    "record in an array": Limit(array(lambda n: f"[{call()},{record(n)}]"), MIB, 30 * MIB, "1 MiB"),
    "cell": Limit(file(lambda n: HEADER + row() + row("n" * n)), 128 * KIB, 1000 * KIB, "128 KiB"),
    "id": Limit(array(lambda n: f"[{call(id=unique().ljust(n, 'x'))}]"), 256, 1000 * KIB, "256"),
    "spans": Limit(export(b"{}".ljust), 16 * MIB, 32 * MIB, "16 MiB"),
    "spans unpacked": Limit(export(b"{}".ljust, packed=True), 16 * MIB, 400 * MIB, "16 MiB"),
    "tool spans": Limit(export(spans, "x-protobuf"), 10_000, 100_000, "10000 tool spans"),
    "empty spans": Limit(export(empty_spans, "x-protobuf"), 1_000_000, 8_000_000, "1000000 spans"),
    "objects": Limit(
        export(lambda n: b'{"x": [%b0]}' % (b"{}," * (n - 1))), 1_000_000, 5_000_000, "1000000 spans"
    ),
}


@pytest.mark.parametrize("name", LIMITS)
def test_calls_are_taken_at_a_limit_and_none_is_stored_far_above(capped, name):
    try_both_sides(capped, LIMITS[name], keeps="/calls")


@pytest.mark.once
def test_a_file_far_over_a_million_calls_is_refused(capped):
    # A million take minutes to store, so only this side is tried.
    assert "1000000 calls" in refusal(file(lambda n: HEADER + row() + "x\n" * n)(capped, 15_000_000))
