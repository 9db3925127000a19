"""The model calls that spans tell of: which spans are the same call, and which call asked for each tool."""

import math
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from operator import attrgetter

from ..model.sessions import ToolCall
from .otel_spans import OtelSpan

# How far back a search goes. It keeps reading linear, and is more than the calls that run side by side.
_RECENT = 64
_START = attrgetter("start")


@dataclass(slots=True, eq=False)
class ModelCall:
    position: int  # of its row
    start: float
    end: float | None
    model: str | None
    response_id: str | None = None
    emitters: tuple[str | None, ...] = ()  # of the latest spans that told of it
    failed: bool = False
    has_message: bool = False  # as opposed to only the type of its error
    is_counted: bool = False
    trace: str | None = None
    parent: object = None
    conversation: str | None = None  # as its span gives it
    is_aside: bool = False
    tools: "dict[ToolSpan, None]" = field(default_factory=dict["ToolSpan", None])  # an ordered set

    def is_twin_of(self, span: OtelSpan) -> bool:
        """Whether a span with the same counts is this call again, as a second instrumentor saw it."""
        is_from_another = span.emitter not in self.emitters
        overlaps = self._overlaps(span)
        if self.response_id and span.response_id:
            return span.response_id == self.response_id and (is_from_another or overlaps)
        return is_from_another and overlaps and span.failed == self.failed and self._may_be_by(span.model)

    def _overlaps(self, span: OtelSpan) -> bool:
        if not (span.start and span.end and self.end):
            return False
        return span.start <= self.end and self.start <= span.end

    def _may_be_by(self, model: str | None) -> bool:
        """One instrumentor may give the name that was asked for, and the other the dated one that answered."""
        return not model or not self.model or model in self.model or self.model in model


@dataclass(slots=True, eq=False)
class ToolSpan:
    call: ToolCall
    start: float  # infinite if it is not known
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
class _CallsOfTrace:
    """One trace's model calls, by when they started, and its tools, as they came."""

    calls: list[ModelCall] = field(default_factory=list[ModelCall])
    tools: list[ToolSpan] = field(default_factory=list[ToolSpan])

    def caller_of(self, tool: ToolSpan, inside: Collection[ModelCall]) -> ModelCall | None:
        """The same agent's last call that started before the tool did. The tool itself made those `inside`."""
        stop = bisect_right(self.calls, tool.start, key=_START)
        candidates = self.calls[max(0, stop - _RECENT - len(inside)) : stop][::-1]
        # If none of those will do, a long subagent lies between, which the tool before this one ran.
        if self.tools and self.tools[-1].caller:
            candidates.append(self.tools[-1].caller)
        return next((call for call in candidates if call not in inside and tool.may_be_from(call)), None)


class CallsInSpans:
    def __init__(self) -> None:
        self.with_new_tools: set[ModelCall] = set()  # whose rows do not show them yet
        self._by_counts = defaultdict[tuple[int | None, int | None], list[ModelCall]](list)
        self._by_trace = defaultdict[str | None, _CallsOfTrace](_CallsOfTrace)

    def twin_of(self, span: OtelSpan) -> ModelCall | None:
        alike = self._by_counts.get(_counts(span))
        if alike is None or not (span.has_usage or span.failed):
            return None
        # A twin ended after this span started. A span with no times is held against the last call alone.
        first = bisect_left(alike, span.start, key=_end) if span.start else len(alike) - 1
        return next((call for call in alike[first : first + _RECENT] if call.is_twin_of(span)), None)

    def note_counts(self, call: ModelCall, span: OtelSpan) -> None:
        insort(self._by_counts[_counts(span)], call, key=_end)

    def place(self, call: ModelCall, trace: str | None) -> None:
        """Puts a call among its trace's. A streamed call ends after the tools that it asked for."""
        call.trace, of_trace = trace, self._by_trace[trace]
        insort(of_trace.calls, call, key=_START)
        for tool in reversed(of_trace.tools[-_RECENT:]):
            if not call.start or not call.start < tool.start < math.inf:
                break
            self._credit(tool, of_trace.caller_of(tool, inside=()))

    def follows_an_answer(self, trace: str | None) -> bool:
        """Whether the call before a trace's latest asked for no tool, and so ended a piece of work."""
        calls = self._by_trace[trace].calls
        return len(calls) > 1 and not (calls[-2].tools or calls[-2].failed or calls[-2].is_aside)

    def add_tool(self, tool: ToolSpan, trace: str | None, inside: Collection[ModelCall]) -> None:
        of_trace = self._by_trace[trace]
        self._credit(tool, of_trace.caller_of(tool, inside))
        of_trace.tools.append(tool)

    def _credit(self, tool: ToolSpan, caller: ModelCall | None) -> None:
        if caller is None or caller is tool.caller:
            return
        if tool.caller:
            del tool.caller.tools[tool]
            self.with_new_tools.add(tool.caller)
        tool.caller = caller
        caller.tools[tool] = None
        self.with_new_tools.add(caller)


def _counts(span: OtelSpan) -> tuple[int | None, int | None]:
    return span.call.usage.input, span.call.usage.output


def _end(call: ModelCall) -> float:
    return call.end or 0
