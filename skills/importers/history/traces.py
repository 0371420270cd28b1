"""Tool spans as calls. A call's id is its trace's id, then that of the first span that told of it."""

import re
from collections import defaultdict
from datetime import UTC, datetime
from itertools import chain

from django.db import transaction
from django.utils.translation import gettext as _

from skills.access.models import Principal
from skills.calls.models import Call, Payload, Source, Status
from skills.importers.history import fields, moments
from skills.importers.history.fields import Reported
from skills.importers.history.intake import Report, reported_by, spent_ids
from skills.importers.history.matching import Group, Mark, Trace
from skills.importers.history.otlp import LAYERS, Span
from skills.importers.history.reporter import Reporter
from skills.importers.items import Unreadable

_IDS = re.compile(r"(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}")
# Traces to a transaction, so that other writers do not wait long.
_BATCH = 200
_INVALID_PARAMS = "-32602"
_DETAILS = ("session", "query")
_OUTCOME = ("status", "error_class", "error_code", "message", "attempts")


def record(actor: Principal, spans: list[Span]) -> Report:
    """`failed` counts the spans that were rejected, and `duplicates` those that added no call."""
    reporter, report = Reporter(actor, Source.TRACE), Report()
    reporter.prepare({span.tool for span in spans})
    by_trace: dict[str, list[tuple[Mark, Call]]] = defaultdict(list)
    # In order of time within a layer, and the outermost first: it saw what the agent saw.
    for span in sorted(spans, key=lambda span: (LAYERS.index(span.layer), span.start)):
        try:
            if obstacle := reporter.obstacle(span.tool):
                raise ValueError(obstacle)
            call = reporter.call(_told(span))
        except ValueError as error:
            report.fail(Unreadable(span.id[:16], str(error)))
            continue
        call_id = span.first("gen_ai.tool.call.id", "tool_call.id", "tool.id")[:128]
        mark = Mark(span.id, span.parent, span.layer, call.skill_name, call_id, span.start, span.end)
        by_trace[span.trace].append((mark, call))
    traces = list(by_trace.items())
    for start in range(0, len(traces), _BATCH):
        report.imported += _store(reporter, traces[start : start + _BATCH])
    report.duplicates = len(spans) - report.failed - report.imported
    return report


def _told(span: Span) -> Reported:
    if not _IDS.fullmatch(f"{span.trace}-{span.id}"):
        raise ValueError(_("A span needs a trace id of 16 bytes and a span id of 8, in hex if it is JSON."))
    if not span.tool:
        raise ValueError(_("The span names no tool."))
    code = span.first("error.type", "rpc.response.status_code")
    status = Status.FAILED if code or span.is_error else Status.SUCCESS
    return Reported(
        span.id,
        id=span.trace + span.id,
        at=moments.plausible(datetime.fromtimestamp(span.start / 1e9, UTC)),
        skill=fields.skill_name(span.tool),
        status=Status.INVALID_PARAMS if code == _INVALID_PARAMS else status,
        version=span.first("skillyard.version"),
        latency_ms=(span.end - span.start) / 1e6 if span.end >= span.start else None,
        query=span.first("skillyard.query"),
        session=span.first("skillyard.session", "gen_ai.conversation.id", "session.id", "mcp.session.id"),
        error_code=code,
        message=span.message,
    )


def _store(reporter: Reporter, traces: list[tuple[str, list[tuple[Mark, Call]]]]) -> int:
    new: dict[Group, None] = {}
    grown: dict[Group, None] = {}
    with transaction.atomic():
        reporter.take_turn()
        for trace_id, spans in traces:
            trace = _load(reporter.actor, trace_id)
            for mark, call in spans:
                if mark.span in trace:
                    continue
                if (group := trace.group_of(mark)) is None:
                    new[group := Group(call)] = None
                else:
                    _complete(group.call, call, is_stored=group not in new)
                trace.add(group, mark)
                grown[group] = None
        for group in _deleted(reporter.actor, list(new)):
            del new[group], grown[group]
        Call.objects.bulk_create([group.call for group in new])
        Payload.objects.bulk_create(
            [Payload(call_id=group.call.pk, log=group.log) for group in grown],
            update_conflicts=True,
            unique_fields=["call"],
            update_fields=["log"],
        )
    return len(new)


def _deleted(actor: Principal, groups: list[Group]) -> list[Group]:
    """Those that retention has deleted. Any of its spans may have given such a call its id."""
    ids = {group: {group.call.external_id[:32] + mark.span for mark in group.marks} for group in groups}
    spent = spent_ids(actor, chain.from_iterable(ids.values()))
    return [group for group in groups if ids[group] & spent]


def _load(actor: Principal, trace_id: str) -> Trace:
    ids = (trace_id + "0" * 16, trace_id + "f" * 16)
    calls = reported_by(actor).filter(external_id__range=ids).select_related("payload")
    trace = Trace()
    for call in sorted(calls, key=lambda call: call.at):
        trace.remember(Group.stored(call, call.payload.log if hasattr(call, "payload") else ""))
    return trace


def _complete(call: Call, other: Call, *, is_stored: bool) -> None:
    """Add what a further span knows. A stored outcome stays, since it may have been counted."""
    names = [name for name in _DETAILS if getattr(other, name) and not getattr(call, name)]
    # A framework may hand a tool's error to the model as an ordinary result.
    if not is_stored and call.status == Status.SUCCESS:
        names += _OUTCOME
    for name in names:
        setattr(call, name, getattr(other, name))
    if is_stored and names:
        call.save(update_fields=names)
