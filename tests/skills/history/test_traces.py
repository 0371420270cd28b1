import gzip
import json
import time
from datetime import timedelta
from itertools import permutations

import pytest
from django.utils import timezone

from analytics import retention
from skills.access import grants
from skills.calls.models import Call
from skills.importers.history import otlp

START = time.time_ns() - 60 * 10**9
GENAI = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "order.track"}
MCP = {**GENAI, "mcp.method.name": "tools/call"}


def span(id, attributes, ms=(0, 10), parent=0, trace=1, **more):
    return {
        "traceId": f"{0xABC0 + trace:032X}",
        "spanId": f"{id:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "startTimeUnixNano": str(START + ms[0] * 10**6),
        "endTimeUnixNano": str(START + ms[1] * 10**6),
        "attributes": [{"key": key, "value": {"stringValue": text}} for key, text in attributes.items()],
        "unheardOf": True,
        **more,
    }


def layers(first, trace=1, begin=0):
    """One call as the agent, the MCP client and a server with a fast clock see it."""
    return [
        span(first, {**GENAI, "skillyard.query": "Where?"}, (begin, begin + 10), trace=trace),
        span(first + 1, MCP, (begin + 1, begin + 9), first, trace, kind=3),
        span(first + 2, MCP, (begin + 502, begin + 508), first + 1, trace, kind=2),
    ]


@pytest.fixture
def export(client_of):
    def post(spans, role="operator"):
        body = json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})
        response = client_of(role).post("/v1/traces", body, "application/json")
        assert response.status_code == 200, response.content
        return response.json()

    return post


def test_a_call_counts_once_in_any_order_and_when_sent_again(export):
    for trace, order in enumerate(permutations(range(3))):
        for index in order * 2:
            assert export([layers(1, trace)[index]]) == {}
    assert list(Call.objects.values_list("query", flat=True)) == ["Where?"] * 6


def test_a_call_that_retention_has_deleted_does_not_come_back(export):
    export(layers(1)[1:2])
    Call.objects.update(counted=True, at=timezone.now() - timedelta(days=400))
    retention.run()
    export(layers(1) + layers(4, begin=5000))
    assert [int(call.external_id[32:], 16) for call in Call.objects.all()] == [4]


@pytest.mark.parametrize("gap", [0, 20])
def test_parallel_and_repeated_calls_of_one_tool_stay_apart(export, gap):
    orders = list(permutations(range(6)))[::23]
    for trace, order in enumerate(orders):
        spans = layers(1, trace) + layers(4, trace, gap)
        for index in order:
            export([spans[index]])
    assert Call.objects.count() == 2 * len(orders)


def test_the_outer_span_gives_the_latency_and_any_span_the_failure(export):
    outer = span(1, {**GENAI, "gen_ai.tool.name": "shop__order.track", "gen_ai.conversation.id": "c1"})
    inner = span(2, {**MCP, "error.type": "tool_error"}, (1, 9), 1)
    nested = span(3, {"openinference.span.kind": "TOOL", "tool.name": "geo"}, (2, 4), 2, status={"code": 2})
    export([inner, nested, outer, span(4, {"gen_ai.operation.name": "chat"})])
    assert set(Call.objects.values_list("status", "error_code", "latency_ms", "session")) == {
        ("failed", "tool_error", 10, "c1"),
        ("failed", "", 2, ""),
    }


def test_rejected_spans_are_a_partial_success(export, approved, people):
    grants.grant(people.admin, principal=people.agent, skill=approved().skill)
    hidden = span(2, {**GENAI, "gen_ai.tool.name": approved("payroll").skill.name})
    partial = export([span(1, GENAI), hidden, span(0, GENAI), span(3, GENAI, (10**9, 10**9))], "agent")
    assert partial["partialSuccess"]["rejectedSpans"] == "3"
    assert Call.objects.get().skill.name == "order.track"


@pytest.mark.parametrize(
    ("body", "kind", "encoding", "status"),
    [
        (b"", "application/x-protobuf", "", 200),
        (b"\xff\xff", "application/x-protobuf", "", 400),
        (b"[]", "application/json", "", 400),
        (b'{"resourceSpans": [3]}', "application/json", "", 400),
        (b"{}", "text/plain", "", 415),
        (b"{}", "application/json", "gzip", 400),
        (gzip.compress(b"{}"), "application/json", "gzip", 200),
        (gzip.compress(b" " * (otlp.MAX_BYTES + 1)), "application/json", "gzip", 413),
    ],
    ids=range(8),
)
def test_bodies(client_of, body, kind, encoding, status):
    client = client_of("operator")
    response = client.generic("POST", "/v1/traces", body, CONTENT_TYPE=kind, HTTP_CONTENT_ENCODING=encoding)
    assert response.status_code == status
