"""Calls that ran elsewhere, sent to a real server by the real OpenTelemetry SDK, REST and the command."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SimpleSpanProcessor
from opentelemetry.trace import SpanKind, StatusCode

from tests.support.server import ok, unique


@pytest.mark.parametrize(
    ("processor", "compression"),
    [(SimpleSpanProcessor, Compression.NoCompression), (BatchSpanProcessor, Compression.Gzip)],
)
def test_the_sdk_reports_each_call_once(server, processor, compression):
    name = server.live_skill()["skill"]
    headers = {"Authorization": server.api("agent").headers["Authorization"]}
    provider = TracerProvider()
    exporter = OTLPSpanExporter(f"{server.url}/v1/traces", headers=headers, compression=compression)
    provider.add_span_processor(processor(exporter))
    span = provider.get_tracer("agent").start_as_current_span
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    mcp = {**tool, "mcp.method.name": "tools/call"}
    with span("invoke_agent"):
        for _ in range(2):
            with (
                span(f"execute_tool {name}", attributes={**tool, "gen_ai.conversation.id": "one"}),
                span(f"tools/call {name}", kind=SpanKind.CLIENT, attributes=mcp),
                span("POST", kind=SpanKind.CLIENT),
                span(f"tools/call {name}", kind=SpanKind.SERVER, attributes=mcp),
            ):
                pass
    with span(name, attributes={"openinference.span.kind": "TOOL", "session.id": "two"}) as failing:
        failing.set_status(StatusCode.ERROR, "No such order.")
    provider.shutdown()

    calls = ok(server.api("agent").get("/calls", params={"skill": name}))["results"]
    assert sorted((call["session"], call["status"]) for call in calls) == [
        ("one", "success"),
        ("one", "success"),
        ("two", "failed"),
    ]


def test_traces_need_a_key(server):
    assert server.api(None).post(f"{server.url}/v1/traces", json={}).status_code == 401


def test_two_large_imports_at_once_store_each_call_once(server):
    name, at, operator = unique(), datetime.now(UTC).isoformat(), server.api("operator")
    row = {"at": at, "skill": name, "status": "success", "note": "x" * 1100}
    calls = [{"id": f"{name}-{n}", **row} for n in range(2000)]
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda _: ok(operator.post("/calls/import", json=calls)), range(2)))
    assert [sum(report[count] for report in reports) for count in ("imported", "duplicates")] == [2000, 2000]


def test_the_command(server, tmp_path):
    name = unique()
    server.api("operator")
    path = tmp_path / "calls.csv"
    path.write_text(f"id;at;skill;status\n{name};2025-03-14 09:30;{name};ok\n2;soon;{name};ok\n")
    done = server.run("importcalls", path, "--as", "operator")
    assert done.returncode == 1
    assert "1 imported, 0 duplicates, 1 failed" in done.stdout
    assert "line 3: at: soon is not a time" in done.stderr


def test_figures_up_to_a_last_day_need_a_first(server):
    answer = server.api("viewer").get("/analytics?to=2026-01-31")
    assert (answer.status_code, answer.json()["errors"][0]["field"]) == (400, "from")
