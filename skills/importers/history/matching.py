"""Which spans of a trace describe the same call.

Spans arrive in any order, and the one that links two others may come last. So time decides too,
and a call takes only one span of each layer, which keeps parallel calls of one tool apart.
"""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field

from skills.calls.models import Call

# A server has its own clock.
_SERVER = "mcp_server"
_SKEW_NS = 2 * 10**9
# Bounds the work for a trace that calls one tool thousands of times.
_MOST_COMPARED = 200


@dataclass(frozen=True)
class Mark:
    """What is kept of a span, to recognise the rest of its call."""

    span: str
    parent: str
    layer: str
    tool: str
    call_id: str
    start: int
    end: int


@dataclass(eq=False)
class Group:
    call: Call
    marks: list[Mark] = field(default_factory=list)

    @classmethod
    def stored(cls, call: Call, log: str) -> "Group":
        return cls(call, [Mark(**json.loads(line)) for line in log.splitlines()])

    @property
    def log(self) -> str:
        return "\n".join(json.dumps(asdict(mark)) for mark in self.marks)

    def has(self, layer: str) -> bool:
        return any(mark.layer == layer for mark in self.marks)


class Trace:
    def __init__(self) -> None:
        self._by_span: dict[str, Group] = {}
        self._by_parent: dict[str, list[Group]] = defaultdict(list)
        self._by_call_id: dict[tuple[str, str], Group] = {}
        self._by_tool: dict[str, list[Group]] = defaultdict(list)

    def __contains__(self, span_id: str) -> bool:
        return span_id in self._by_span

    def remember(self, group: Group) -> None:
        """A stored call. Its id names its first span, even when its marks have been deleted."""
        self._by_span[group.call.external_id[32:]] = group
        marks, group.marks = group.marks, []
        for mark in marks:
            self.add(group, mark)

    def add(self, group: Group, mark: Mark) -> None:
        if all(mark.tool != other.tool for other in group.marks):
            self._by_tool[mark.tool].append(group)
        group.marks.append(mark)
        self._by_span[mark.span] = group
        self._by_parent[mark.parent].append(group)
        if mark.call_id:
            self._by_call_id[mark.tool, mark.call_id] = group

    def group_of(self, mark: Mark) -> Group | None:
        if group := self._by_call_id.get((mark.tool, mark.call_id)):
            return group
        for group in (self._by_span.get(mark.parent), *self._by_parent.get(mark.span, ())):
            if group and _is_linked(group, mark):
                return group
        return self._nearest(mark)

    def _nearest(self, mark: Mark) -> Group | None:
        same_tool = self._by_tool.get(mark.tool, [])[-_MOST_COMPARED:]
        fitting = [
            (abs(mark.start - other.start) + abs(mark.end - other.end), group)
            for group in same_tool
            if not group.has(mark.layer) and not _is_other_call(group, mark) and _is_in_step(group, mark)
            for other in group.marks
            if _overlap(mark, other)
        ]
        return min(fitting, key=lambda fit: fit[0])[1] if fitting else None


def _is_other_call(group: Group, mark: Mark) -> bool:
    return bool(mark.call_id) and any(other.call_id not in ("", mark.call_id) for other in group.marks)


def _is_linked(group: Group, mark: Mark) -> bool:
    for other in group.marks:
        if mark.parent != other.span and other.parent != mark.span:
            continue
        if mark.layer == other.layer:
            # Two instrumentations of one layer.
            if mark.tool == other.tool and not _is_other_call(group, mark):
                return True
        elif not group.has(mark.layer) and _is_same_tool(mark.tool, other.tool):
            return other.layer != _SERVER or _is_in_step(group, mark)
    return False


def _is_in_step(group: Group, mark: Mark) -> bool:
    """A server's span may have been paired on a loose time. Those on the agent's clock must overlap."""
    return all(_overlap(mark, other) for other in group.marks if other.layer != _SERVER)


def _is_same_tool(one: str, other: str) -> bool:
    """Frameworks put the server's name before the name of an MCP tool."""
    short, long = sorted((one, other), key=len)
    return long == short or long.endswith(tuple(mark + short for mark in "_-.:/"))


def _overlap(one: Mark, other: Mark) -> bool:
    slack = _SKEW_NS if _SERVER in (one.layer, other.layer) else 0
    return one.start < other.end + slack and other.start < one.end + slack
