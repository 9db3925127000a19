"""OpenTelemetry spans, as OTLP JSON or from the console exporter. They come in any order, most often children first."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ...model.fields import ASIDE, Row
from ...model.shares import Adjustment
from ...model.trace import Kind, Trace
from ...model.unread import UnreadCause
from ...model.usage import Usage
from ...model.values import Record, count, name, text
from .base import RecordFormat
from .otel_calls import Calls, ModelCall, ToolCall
from .otel_spans import Role, Span, spans_of

_DEEPEST = 200  # also ends a chain of parents that loops
_NOTHING = Usage()


@dataclass(slots=True, eq=False)
class _Node:
    """A span's place in its tree. It exists, with no role, from the moment a child names it."""

    role: Role | None = None
    parent: "_Node | None" = None
    failed: bool = False
    model: str | None = None
    claimed: Usage = _NOTHING
    below: Usage = _NOTHING
    row: int | None = None  # the row, or else the adjustment, that holds what its descendants do not explain
    adjustment: int | None = None
    call: ModelCall | None = None
    last_child_call: ModelCall | None = None
    tool: ToolCall | None = None
    has_failed_run: bool = False
    agent: str | None = None
    # Until its span comes: the calls beneath it, each with the agent that lies between, if one does.
    waiting: list[tuple[ModelCall, str | None]] | None = None

    @property
    def own(self) -> Usage:
        return self.claimed if self.below is _NOTHING else self.claimed.minus(self.below)

    @property
    def total(self) -> Usage:
        return self.claimed if self.below is _NOTHING else self.own.plus(self.below)


class Spans(RecordFormat):
    kind = Kind("otel", "step")

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        super().__init__(trace, file)
        self._nodes: dict[tuple[str | None, str], _Node] = {}
        self._calls = Calls()
        self._conversations: set[str] = set()
        self._main_conversation: dict[str | None, str] = {}  # by trace

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        return "resourceSpans" in record or {"context", "attributes", "start_time"} <= record.keys()

    def read_records(self, records: list[Record], lines: Sequence[int]) -> None:
        super().read_records(records, lines)
        # A row's tools are stored whole, so a long list waits until it has doubled, which keeps reading linear.
        self._show_tools([call for call in self._calls.retooled if call.has_doubled_its_tools])

    def catch_up(self) -> None:
        self._show_tools(list(self._calls.retooled))

    def _show_tools(self, calls: list[ModelCall]) -> None:
        for call in calls:
            row, tools = self.trace.edit(call.position), call.tools or {}
            row.tools = tuple([tool.name for tool in tools]) or None
            row.failed_tools = tuple([tool.name for tool in tools if tool.failed]) or None
            call.tools_shown = len(tools)
        self._calls.retooled.difference_update(calls)

    def read_record(self, record: Record) -> None:
        for span in spans_of(record):
            node = self._node(span.trace, span.id)
            is_news = node.role is None or (span.failed and not node.failed) or _adds_to(span, node.claimed)
            if is_news and not span.is_under_way:
                self._read_span(span, node)

    def _node(self, trace: str | None, span: str | None) -> _Node:
        if span is None:
            return _Node()
        if (node := self._nodes.get((trace, span))) is None:
            node = self._nodes[trace, span] = _Node()
        return node

    def _read_span(self, span: Span, node: _Node) -> None:
        told = _NOTHING if node.role is None else node.total  # what its ancestors know already
        node.role, node.failed, node.claimed = span.role, span.failed, span.call.usage if span.has_usage else _NOTHING
        node.parent = self._node(span.trace, span.parent) if span.parent else None
        if span.role == "tool":
            self._read_tool(span, node)
        elif span.role == "agent":
            node.agent = name(span.said.get("agent")) or "subagent"
        elif span.failed and node.parent and "tool_call" in span.said:  # Claude Code runs a tool in a span of its own
            self._fail_tool(node.parent)
        if node.waiting:
            waiting, node.waiting = node.waiting, None
            self._pass_up(waiting, node)
        if span.role == "call" or span.has_usage:
            node.model = span.model
            self._read_usage(span, node)
            if None in (span.call.usage.input, span.call.usage.output) and span.has_bad_count:
                self.unread(self.line, UnreadCause.BAD_COUNT)
        self._explain(node.parent, node.total if told is _NOTHING else node.total.minus(told))

    def _read_usage(self, span: Span, node: _Node) -> None:
        is_explained = bool(node.below.input or node.below.output)
        same = self._same_call(span, node) if span.role == "call" else None
        if same:
            self._describe(same, span, node)
            if is_explained:
                self._store_remainder(node)
        elif is_explained:
            self._store_remainder(node)
            if span.failed and span.role == "call":
                self._add_call(span._replace(call=span.call._replace(usage=_NOTHING, usd=None)), node)
                node.row = None
        elif span.role == "call":
            self._add_call(span, node)
        elif node.row is None:
            row = span.call.fill(Row(time=span.end, seconds=_seconds(span), model=span.model, flags=ASIDE))
            row.provider, row.agent = span.provider, name(span.said.get("agent"))
            row.label = text(span.said.get("operation") or span.said.get("other_operation"))
            row.conversation = _conversation(span)
            if span.failed:
                row.status, row.reason = "error", span.reason
            node.row = self.trace.append(row)
        else:
            span.call.fill(self.trace.edit(node.row))

    def _same_call(self, span: Span, node: _Node) -> ModelCall | None:
        """The call that this span is, if an earlier copy, a span within or around it, or a twin has told of it."""
        if node.call:
            return node.call
        inner, outer = node.last_child_call, node.parent
        if inner and (inner.failed == span.failed or (span.failed and not inner.is_counted)):
            return inner
        if outer and outer.call and outer.row is not None and outer.call.failed == span.failed:
            # The outer span came first. It keeps only what the inner ones do not explain.
            node.row, outer.row = outer.row, None
            outer.call.is_counted = outer.call.is_counted and not span.has_usage
            return outer.call
        return self._calls.twin_of(span)

    def _add_call(self, span: Span, node: _Node) -> None:
        node.row = self.trace.append(Row())
        call = ModelCall(node.row, span.start or 0, span.end, span.model)
        self._describe(call, span, node)

    def _describe(self, call: ModelCall, span: Span, node: _Node) -> None:
        """Adds what one more span says of a call."""
        row, usage, said = self.trace.edit(call.position), span.call.usage, span.said
        is_new, is_copy = not call.emitters, node.call is call
        if span.has_usage and (is_copy or not call.is_counted) and node.below is _NOTHING:
            span.call.fill(row)
            call.is_counted, node.row = True, call.position
            self._calls.note_counts(call, span)
        elif span.has_usage and (usage.input, usage.output) == (row.input, row.output):
            span.call._replace(usage=Usage.of(row).larger(usage)).fill(row)
        row.unsplit = None if call.is_counted else row.unsplit or count(said.get("total"))
        if span.failed:
            if not call.failed and not call.is_counted:
                self._calls.note_counts(call, span)
            if not call.has_message:
                row.status, row.reason, call.failed, call.has_message = "error", span.reason, True, bool(span.message)
        if is_new or is_copy:
            row.time, row.seconds = span.end, _seconds(span)
        row.model, row.provider = row.model or node.model, row.provider or span.provider
        row.agent = row.agent or name(said.get("agent"))
        call.response_id = call.response_id or name(said.get("response_id"))
        call.emitters, node.call = (*call.emitters[-8:], span.emitter), call
        if not is_copy:
            self._place(call, row, span, node, is_new)

    def _place(self, call: ModelCall, row: Row, span: Span, node: _Node, is_new: bool) -> None:
        """Gives a call its conversation, and its place among its trace's calls and tools."""
        stated = name(span.said.get("conversation"))
        if node.parent:
            node.parent.last_child_call, call.parent = call, node.parent
        if subagent := span.subagent:
            self._set_aside(call, subagent, self._main_conversation.get(span.trace))
        elif not call.is_aside and (
            conversation := call.conversation or stated or row.conversation or _conversation(span)
        ):
            self._join(row, conversation)
            self._main_conversation[span.trace] = conversation
        call.conversation = call.conversation or stated
        if is_new or call.trace != span.trace:
            self._calls.place(call, span.trace)
            if node.parent:
                self._pass_up([(call, None)], node.parent)

    def _join(self, row: Row, conversation: str) -> None:
        """A conversation's first call starts a run. An outer span may name it better than an inner one did."""
        if conversation != row.conversation:
            is_first_of_all = self._conversations <= {row.conversation} and not row.starts_run
            row.conversation = conversation
            row.starts_run = conversation not in self._conversations and not is_first_of_all
            self._conversations.add(conversation)

    def _read_tool(self, span: Span, node: _Node) -> None:
        if node.tool is None and (tool := name(span.said.get("tool_name"))):
            parent = node.parent if node.parent and node.parent.last_child_call else None
            node.tool = ToolCall(tool, span.start or math.inf, False, parent, name(span.said.get("conversation")))
            self._calls.add_tool(node.tool, span.trace, [call for call, _ in node.waiting or ()])
        if span.failed or node.has_failed_run:
            self._fail_tool(node)

    def _fail_tool(self, node: _Node) -> None:
        node.has_failed_run = True
        if node.tool:
            node.tool.failed = True
            if node.tool.caller:
                self._calls.retooled.add(node.tool.caller)

    def _pass_up(self, calls: list[tuple[ModelCall, str | None]], node: _Node | None) -> None:
        """A call is a subagent's if it lies beneath a tool that a model called, or in an agent within an agent."""
        for _ in range(_DEEPEST):
            if node is None or not calls:
                return
            if node.role is None:
                node.waiting = node.waiting or []
                node.waiting += calls
                return
            if node.tool and node.tool.caller:
                conversation = self.trace.edit(node.tool.caller.position).conversation
                for call, agent in calls:
                    self._set_aside(call, agent or node.tool.name, conversation)
                return
            if node.agent and node.last_child_call:
                for call, agent in calls:
                    if agent:
                        self._set_aside(call, agent, self.trace.edit(node.last_child_call.position).conversation)
            if node.agent:
                calls = [(call, agent or node.agent) for call, agent in calls if not call.is_aside]
            node = node.parent

    def _set_aside(self, call: ModelCall, agent: str, conversation: str | None) -> None:
        row, call.is_aside = self.trace.edit(call.position), True
        row.flags |= ASIDE
        row.agent, row.conversation, row.starts_run = row.agent or agent, conversation, False

    def _explain(self, node: _Node | None, usage: Usage) -> None:
        """Tells the ancestors of some usage, so that each counts only what its descendants do not."""
        for _ in range(_DEEPEST):
            if node is None or not (usage.input or usage.output):
                return
            if node.claimed is _NOTHING:
                node.below = usage if node.below is _NOTHING else node.below.plus(usage)
            else:
                before, node.below = node.total, node.below.plus(usage)
                self._store_remainder(node)
                usage = node.total.minus(before)
            node = node.parent

    def _store_remainder(self, node: _Node) -> None:
        own = node.own if node.own.input or node.own.output else Usage(0, 0)
        shares = (own.share(node.model),)
        if node.row is not None:
            row = own.fill(self.trace.edit(node.row))
            row.flags, row.usd = row.flags | ASIDE, None
        elif node.adjustment is not None:
            self.trace.adjust(self.trace.adjustments[node.adjustment]._replace(shares=shares), node.adjustment)
        elif own.input or own.output:
            node.adjustment = self.trace.adjust(Adjustment(self.trace.next_position - 1, shares))


def _adds_to(span: Span, claimed: Usage) -> bool:
    return span.has_usage and (claimed is _NOTHING or not claimed.covers(span.call.usage))


def _seconds(span: Span) -> float | None:
    return round(max(0, span.end - span.start), 3) if span.start and span.end else None


def _conversation(span: Span) -> str | None:
    # A call with no parent gets a trace of its own, which then says nothing about conversations.
    return name(span.said.get("conversation")) or (span.trace if span.parent else None)
