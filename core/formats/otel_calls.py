"""The model calls that spans tell of: which spans are the same call, and which call asked for each tool."""

import math
from bisect import bisect_left, bisect_right, insort
from dataclasses import dataclass, field
from operator import attrgetter

from ...model.values import name
from .otel_spans import Span

# How far back a search goes. It keeps reading linear, and is more than the calls that run side by side.
_RECENT = 64
_START = attrgetter("start")


@dataclass(slots=True, eq=False)
class ModelCall:
    position: int
    start: float
    end: float | None
    model: str | None
    response_id: str | None = None
    emitters: tuple[str | None, ...] = ()
    failed: bool = False
    has_message: bool = False  # as opposed to only the type of its error
    is_counted: bool = False
    trace: str | None = None
    parent: object = None
    conversation: str | None = None  # as its span gives it
    is_aside: bool = False
    tools: "dict[ToolCall, None] | None" = None  # an ordered set
    tools_shown: int = 0

    @property
    def has_doubled_its_tools(self) -> bool:
        """Or has so few that showing them again costs nothing."""
        return self.tools_shown < _RECENT or len(self.tools or ()) >= 2 * self.tools_shown

    def is_twin_of(self, span: Span) -> bool:
        """Whether a span with the same counts is this call again, as a second instrumentor saw it."""
        is_other_emitter = span.emitter not in self.emitters
        overlaps = bool(span.start and span.end and self.end and span.start <= self.end and self.start <= span.end)
        if not is_other_emitter and not overlaps:
            return False
        if self.response_id and (response_id := name(span.said.get("response_id"))):
            return response_id == self.response_id
        if not (is_other_emitter and overlaps and span.failed == self.failed):
            return False
        model = span.model
        return not model or not self.model or model in self.model or self.model in model


@dataclass(slots=True, eq=False)
class ToolCall:
    name: str
    start: float
    failed: bool
    parent: object  # None unless model calls share it
    conversation: str | None
    caller: ModelCall | None = None

    def may_be_from(self, call: ModelCall) -> bool:
        if self.parent is not None:
            return call.parent is self.parent
        if self.conversation and call.conversation:
            return call.conversation == self.conversation
        return not call.is_aside


@dataclass(slots=True)
class _Timeline:
    """One trace's calls, by when they started, and its tools, as they came."""

    calls: list[ModelCall] = field(default_factory=list[ModelCall])
    tools: list[ToolCall] = field(default_factory=list[ToolCall])


class Calls:
    def __init__(self) -> None:
        self.retooled: set[ModelCall] = set()  # whose rows do not show their tools yet
        self._by_counts: dict[tuple[int | None, int | None], list[ModelCall]] = {}
        self._timelines: dict[str | None, _Timeline] = {}

    def twin_of(self, span: Span) -> ModelCall | None:
        alike = self._by_counts.get((span.call.usage.input, span.call.usage.output))
        if alike is None or not (span.has_usage or span.failed):
            return None
        # A twin ended after this span started. A span with no times is held against the last call alone.
        first = bisect_left(alike, span.start, key=_end) if span.start else max(0, len(alike) - 1)
        return next((call for call in alike[first : first + _RECENT] if call.is_twin_of(span)), None)

    def note_counts(self, call: ModelCall, span: Span) -> None:
        insort(self._by_counts.setdefault((span.call.usage.input, span.call.usage.output), []), call, key=_end)

    def place(self, call: ModelCall, trace: str | None) -> None:
        """Puts a call among its trace's. A streamed call ends after the tools that it asked for."""
        call.trace, timeline = trace, self._timeline(trace)
        insort(timeline.calls, call, key=_START)
        for tool in reversed(timeline.tools[-_RECENT:]):
            if not call.start < tool.start < math.inf or not call.start:
                break
            self._credit(tool, timeline, ())

    def add_tool(self, tool: ToolCall, trace: str | None, inside: list[ModelCall]) -> None:
        """`inside` holds the calls that the tool itself made."""
        timeline = self._timeline(trace)
        self._credit(tool, timeline, set(inside) if inside else ())
        timeline.tools.append(tool)

    def _timeline(self, trace: str | None) -> _Timeline:
        if trace not in self._timelines:
            self._timelines[trace] = _Timeline()
        return self._timelines[trace]

    def _credit(self, tool: ToolCall, timeline: _Timeline, inside: set[ModelCall] | tuple[()]) -> None:
        caller = _caller(tool, timeline, inside)
        if caller is None or caller is tool.caller:
            return
        if tool.caller and tool.caller.tools:
            del tool.caller.tools[tool]
            self.retooled.add(tool.caller)
        tool.caller, caller.tools = caller, caller.tools or {}
        caller.tools[tool] = None
        self.retooled.add(caller)


def _end(call: ModelCall) -> float:
    return call.end or 0


def _caller(tool: ToolCall, timeline: _Timeline, inside: set[ModelCall] | tuple[()]) -> ModelCall | None:
    """The same agent's last call that started before the tool did."""
    after = bisect_right(timeline.calls, tool.start, key=_START)
    for index in range(after - 1, max(after - _RECENT - len(inside), 0) - 1, -1):
        call = timeline.calls[index]
        if call not in inside and tool.may_be_from(call):
            return call
    # A long subagent lies between, which the tool before this one ran.
    earlier = timeline.tools[-1].caller if timeline.tools else None
    return earlier if earlier and earlier not in inside and tool.may_be_from(earlier) else None
