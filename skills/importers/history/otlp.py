"""OTLP/HTTP's two encodings, and the tool spans in them."""

import base64
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count, islice, repeat
from typing import Any

from django.utils.translation import gettext as _
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service
from opentelemetry.proto.trace.v1 import trace_pb2

from skills.core.errors import Invalid

MAX_BYTES = 16 * 1024 * 1024
MAX_TOOL_SPANS = 10_000
# An empty span is two bytes to send and 200 to hold. Real ones reach MAX_BYTES first.
MAX_OBJECTS = 1_000_000
# The layers that can each describe the same call, outermost first.
LAYERS = ("openinference", "genai", "mcp_client", "mcp_server")


@dataclass(frozen=True)
class Span:
    trace: str
    id: str
    parent: str
    layer: str
    tool: str
    # In nanoseconds since 1970.
    start: int
    end: int
    is_error: bool
    message: str
    attributes: dict[str, str]

    def first(self, *names: str) -> str:
        return next(filter(None, map(self.attributes.get, names)), "")


def unpack(body: bytes, encoding: str) -> bytes:
    """Stops one byte past the limit, so a small body cannot fill the memory."""
    if encoding in ("", "identity"):
        return body
    if encoding not in ("gzip", "deflate"):
        raise Invalid.at("Content-Encoding", _("Use gzip, deflate or none."))
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        data = inflater.decompress(body, MAX_BYTES + 1)
    except zlib.error:
        data = b""
    if len(data) <= MAX_BYTES and (not inflater.eof or inflater.unused_data):
        raise Invalid.at("body", _("The body is not one whole compressed stream."))
    return data


def tool_spans(body: bytes, *, is_json: bool) -> list[Span]:
    request = service.ExportTraceServiceRequest()
    try:
        if not is_json:
            if any(islice(_outline(body), MAX_OBJECTS, None)):
                raise _too_many()
            request.ParseFromString(body)
        elif isinstance(document := _json(body), dict):
            json_format.ParseDict(document, request, ignore_unknown_fields=True)
        else:
            raise ValueError(_("Write a JSON object, in braces."))
    except (DecodeError, json_format.ParseError, ValueError, RecursionError) as error:
        cause = ascii(str(error)[:200])[1:-1]
        raise Invalid.at("body", _("Not an OTLP trace export: %(cause)s") % {"cause": cause}) from None
    spans = list(_spans(request, is_json))
    if len(spans) > MAX_TOOL_SPANS:
        raise Invalid.at("body", _("Send up to %(most)d tool spans at a time.") % {"most": MAX_TOOL_SPANS})
    return spans


def _too_many() -> Invalid:
    return Invalid.at(
        "body", _("Send up to %(most)d spans and other objects at a time.") % {"most": MAX_OBJECTS}
    )


def _json(body: bytes) -> Any:
    seen = count(1)

    def counted(value: dict[str, Any]) -> dict[str, Any]:
        if next(seen) > MAX_OBJECTS:
            raise _too_many()
        return value

    return json.loads(body, object_hook=counted)


@cache
def _unread() -> Any:
    """A message type that leaves its first two fields as bytes."""
    file = descriptor_pb2.FileDescriptorProto(name="unread")
    fields = file.message_type.add(name="Unread").field
    for number, name in enumerate(("first", "second"), 1):
        fields.add(name=name, number=number, type="TYPE_BYTES", label="LABEL_REPEATED")
    (pool := descriptor_pool.DescriptorPool()).Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Unread"))


def _outline(body: bytes) -> Iterator[str]:
    """One word for each resource, scope and span, without building them."""
    for resource in _unread().FromString(body).first:
        yield "resource"
        for scope in _unread().FromString(resource).second:
            yield "scope"
            yield from repeat("span", len(_unread().FromString(scope).second))


def answer(rejected: int, reason: str, *, is_json: bool) -> bytes:
    response = service.ExportTraceServiceResponse()
    if rejected:
        response.partial_success.rejected_spans = rejected
        response.partial_success.error_message = reason
    return json_format.MessageToJson(response).encode() if is_json else response.SerializeToString()


def _spans(request: service.ExportTraceServiceRequest, is_json: bool) -> Iterator[Span]:
    def hexadecimal(raw: bytes) -> str:
        # OTLP's JSON has ids in hex, which protobuf has read as base64.
        return base64.b64encode(raw).decode().lower() if is_json else raw.hex()

    scopes = (scope for resource in request.resource_spans for scope in resource.scope_spans)
    for span in (span for scope in scopes for span in scope.spans):
        attributes = {
            pair.key: str(getattr(pair.value, kind))
            for pair in span.attributes
            if (kind := pair.value.WhichOneof("value")) in ("string_value", "int_value", "double_value")
        }
        if layer := _layer(span, attributes):
            named = attributes.get("gen_ai.tool.name") or attributes.get("tool.name")
            yield Span(
                trace=hexadecimal(span.trace_id),
                id=hexadecimal(span.span_id),
                parent=hexadecimal(span.parent_span_id)[:16],
                layer=layer,
                tool=(named or (span.name if layer == LAYERS[0] else span.name.partition(" ")[2])).strip(),
                start=span.start_time_unix_nano,
                end=span.end_time_unix_nano,
                is_error=span.status.code == trace_pb2.Status.STATUS_CODE_ERROR,
                message=span.status.message,
                attributes=attributes,
            )


def _layer(span: trace_pb2.Span, attributes: dict[str, str]) -> str:
    # MCP spans are marked `execute_tool` too.
    if attributes.get("mcp.method.name") == "tools/call":
        return "mcp_server" if span.kind == trace_pb2.Span.SPAN_KIND_SERVER else "mcp_client"
    if attributes.get("gen_ai.operation.name") == "execute_tool":
        return "genai"
    return "openinference" if attributes.get("openinference.span.kind", "").upper() == "TOOL" else ""
