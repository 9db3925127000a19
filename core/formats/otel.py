"""OpenTelemetry spans, as OTLP JSON or from the console exporter. They come in any order, most often children first."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from ..model.loop import Kind
from ..model.records import ERROR, Step
from ..model.sessions import ToolCall
from ..model.unread import UnreadCause
from ..model.usage import UNKNOWN, ClientTotal, Share, Usage
from ..model.values import Record, count, name, text
from .base import RecordFormat
from .hashes import Repeats, hash_of_call
from .otel_calls import CallsInSpans, ModelCall, ToolSpan
from .otel_spans import OtelSpan, SpanRole, spans_of
from .recorder import Recorder
from .usage_reading import Call, larger

_DEEPEST = 200  # also ends a chain of parents that loops
_EMITTERS_REMEMBERED = 8

# A model call beneath a span, with the name of the agent that lies between, if one does.
_CallBeneath = tuple[ModelCall, str | None]


@dataclass(slots=True, eq=False)
class _Node:
    """A span's place in its tree. It exists, with no role, from the moment a child names it."""

    role: SpanRole | None = None
    parent: "_Node | None" = None
    failed: bool = False
    model: str | None = None
    claimed: Usage = UNKNOWN  # by its own span
    below: Usage = UNKNOWN  # by its descendants
    row: int | None = None  # the row that holds what its descendants do not explain
    remainder_at: int | None = None  # or else how many rows there were when that became a remainder
    call: ModelCall | None = None
    last_child_call: ModelCall | None = None
    repeats: Repeats | None = None  # of the tools right beneath it
    tool: ToolSpan | None = None
    has_failed_run: bool = False
    agent: str | None = None
    waiting: list[_CallBeneath] | None = None  # until its own span comes

    @property
    def own(self) -> Usage:
        return self.claimed if self.below is UNKNOWN else self.claimed.minus(self.below)

    @property
    def total(self) -> Usage:
        return self.claimed if self.below is UNKNOWN else self.own.plus(self.below)

    def learns_from(self, span: OtelSpan) -> bool:
        """A span may be written twice, the second time with more in it."""
        if self.role is None or (span.failed and not self.failed):
            return True
        return span.has_usage and (self.claimed is UNKNOWN or not self.claimed.covers(span.call.usage))


class Spans(RecordFormat):
    kind = Kind("otel", "step")

    def __init__(self, recorder: Recorder, file: str | None = None) -> None:
        super().__init__(recorder, file)
        self._nodes = defaultdict[tuple[str | None, str], _Node](_Node)
        self._calls = CallsInSpans()
        self._main_conversation: dict[str | None, str] = {}  # by trace
        self._loose_repeats: dict[str | None, Repeats] = {}  # by trace: those that no open span holds

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        return "resourceSpans" in record or {"context", "attributes", "start_time"} <= record.keys()

    def read_records(self, records: Sequence[Record], lines: Sequence[int]) -> list[tuple[int, Record]]:
        unused = super().read_records(records, lines)
        for call in self._calls.with_new_tools:
            self.recorder.revise_row(call.position, calls=tuple(tool.call for tool in call.tools))
        self._calls.with_new_tools.clear()
        return unused

    def read_record(self, record: Record) -> None:
        for span in spans_of(record):
            node = self._nodes[span.trace, span.id] if span.id else _Node()
            if node.learns_from(span) and not span.is_under_way:
                self._read_span(span, node)

    def _read_span(self, span: OtelSpan, node: _Node) -> None:
        told_before = UNKNOWN if node.role is None else node.total  # what its ancestors know already
        node.role, node.failed = span.role, span.failed
        node.claimed = span.call.usage if span.has_usage else UNKNOWN
        node.parent = self._nodes[span.trace, span.parent] if span.parent else None
        if span.role == "tool":
            self._read_tool(span, node)
        elif span.role == "agent":
            node.agent = span.agent or "subagent"
        elif span.failed and node.parent and "tool_call" in span.said:  # Claude Code runs a tool in a span of its own
            self._fail_tool(node.parent)
        self._hand_on_repeats(span, node)
        if node.waiting:
            waiting, node.waiting = node.waiting, None
            self._find_subagents(waiting, node)
        if span.role == "call" or span.has_usage:
            node.model = span.model
            self._read_usage(span, node)
            if span.has_bad_count:
                self.unread(self.line, UnreadCause.BAD_COUNT)
        self._explain(node.parent, node.total.minus(told_before))

    # Model calls

    def _read_usage(self, span: OtelSpan, node: _Node) -> None:
        is_explained = bool(node.below.tokens)
        same_call = self._same_call(span, node) if span.role == "call" else None
        if same_call:
            self._describe(same_call, span, node)
            if is_explained:
                self._record_remainder(node)
        elif is_explained:
            self._record_remainder(node)
            if span.failed and span.role == "call":  # its failure is a row, though its counts are its descendants'
                self._add_call(span._replace(call=Call()), node)
                node.row = None
        elif span.role == "call":
            self._add_call(span, node)
        elif node.row is None:
            node.row = self.recorder.add_row(_step_that_is_no_call(span))
        else:
            self._count(node.row, span.call)

    def _same_call(self, span: OtelSpan, node: _Node) -> ModelCall | None:
        """The call that this span is, if an earlier copy, a span within or around it, or a twin has told of it."""
        if node.call:
            return node.call
        inner, outer = node.last_child_call, node.parent
        if inner and (inner.failed == span.failed or (span.failed and not inner.is_counted)):
            return inner
        if outer and outer.call and outer.row is not None and outer.call.failed == span.failed:
            # The outer span came first. It keeps only what the inner ones do not explain.
            node.row, outer.row = outer.row, None
            if span.has_usage:
                outer.call.is_counted = False
            return outer.call
        return self._calls.twin_of(span)

    def _add_call(self, span: OtelSpan, node: _Node) -> None:
        node.row = self.recorder.add_row(Step())
        self._describe(ModelCall(node.row, span.start or 0, span.end, span.model), span, node)

    def _describe(self, call: ModelCall, span: OtelSpan, node: _Node) -> None:
        """Adds what one more span says of a call."""
        is_new, is_copy = not call.emitters, node.call is call
        self._describe_counts(call, span, node)
        if span.failed:
            self._describe_failure(call, span)
        row = self.recorder.rows[call.position]
        told: Record = {
            "model": row.model or node.model,
            "provider": row.provider or span.provider,
            "agent": row.agent or span.agent,
        }
        if is_new or is_copy:
            told.update(time=span.end, seconds=span.seconds)
        self.recorder.revise_row(call.position, **told)
        call.response_id = call.response_id or span.response_id
        call.emitters = (*call.emitters[-_EMITTERS_REMEMBERED:], span.emitter)
        node.call = call
        if not is_copy:
            self._place(call, span, node, is_new)

    def _describe_counts(self, call: ModelCall, span: OtelSpan, node: _Node) -> None:
        known, usage = self.recorder.rows[call.position].usage, span.call.usage
        may_count = (node.call is call or not call.is_counted) and node.below is UNKNOWN
        if span.has_usage and may_count:
            self._count(call.position, span.call)
            call.is_counted, node.row = True, call.position
            self._calls.note_counts(call, span)
        elif span.has_usage and (usage.input, usage.output) == (known.input, known.output):
            self._count(call.position, span.call._replace(usage=larger(known, usage)))  # a twin may know the cache
        elif not call.is_counted and not known.unsplit:
            self.recorder.revise_row(call.position, usage=replace(known, unsplit=count(span.said.get("total"))))

    def _count(self, position: int, call: Call) -> None:
        row = self.recorder.rows[position]
        if call.usage.usd is None:  # of two spans for one call, only one may give its cost
            call = call._replace(usage=replace(call.usage, usd=row.usage.usd))
        self.recorder.revise_row(position, **call.fields(row.model))

    def _describe_failure(self, call: ModelCall, span: OtelSpan) -> None:
        if not call.failed and not call.is_counted:
            self._calls.note_counts(call, span)
        if not call.has_message:
            call.failed, call.has_message = True, bool(span.message)
            self.recorder.revise_row(call.position, status=ERROR, reason=span.reason)

    def _place(self, call: ModelCall, span: OtelSpan, node: _Node, is_new: bool) -> None:
        """Gives a call its conversation, and its place among its trace's calls and tools."""
        if node.parent:
            node.parent.last_child_call, call.parent = call, node.parent
        # An outer span may name the conversation better than an inner one did.
        call.conversation = call.conversation or span.stated_conversation
        conversation = call.conversation or self._conversation_of(call) or span.conversation
        if span.subagent:
            self._set_aside(call, span.subagent, self._main_conversation.get(span.trace))
        elif conversation and not call.is_aside:
            self.recorder.revise_row(call.position, conversation=conversation)
            self._main_conversation[span.trace] = conversation
        if is_new or call.trace != span.trace:
            self._calls.place(call, span.trace)
            if self._calls.follows_an_answer(span.trace):
                self._loose_repeats.pop(span.trace, None)  # the next may well start with the same calls
            self._find_subagents([(call, None)], node.parent)

    def _conversation_of(self, call: ModelCall) -> str | None:
        return self.recorder.rows[call.position].conversation

    # Tools and subagents

    def _read_tool(self, span: OtelSpan, node: _Node) -> None:
        tool = name(span.said.get("tool_name"))
        if tool and node.tool is None:
            shares_a_parent = node.parent is not None and node.parent.last_child_call is not None
            node.tool = ToolSpan(
                call=self._tool_call(tool, span, node),
                start=span.start or math.inf,
                parent=node.parent if shares_a_parent else None,
                conversation=span.stated_conversation,
            )
            self._calls.add_tool(node.tool, span.trace, inside={call for call, _ in node.waiting or ()})
        elif span.failed:
            self._fail_tool(node)

    def _tool_call(self, tool: str, span: OtelSpan, node: _Node) -> ToolCall:
        failed = span.failed or node.has_failed_run
        call = ToolCall(tool, started=span.start, ended=span.end, failed=failed)
        if "arguments" not in span.said:  # instrumentors record them only when asked to
            return call
        call_hash = hash_of_call(tool, span.said["arguments"])
        result_hash, is_repeat = self._repeats_beside(span, node).note(call_hash, span.result, failed)
        return replace(call, call_hash=call_hash, result_hash=result_hash, is_repeat=is_repeat)

    def _repeats_beside(self, span: OtelSpan, node: _Node) -> Repeats:
        """The earlier calls of a tool's conversation. Subagents that run side by side share a trace, but no parent."""
        parent = node.parent
        if parent is None or parent.role not in (None, "agent"):
            return self._loose_repeats.setdefault(span.trace, Repeats())
        if parent.repeats is None:
            parent.repeats = self._loose_repeats.pop(span.trace, None) or Repeats()
        return parent.repeats

    def _hand_on_repeats(self, span: OtelSpan, node: _Node) -> None:
        """Some frameworks give each step a span, and its conversation goes on in the next. An agent's ends with it."""
        if span.role == "agent":
            self._loose_repeats.pop(span.trace, None)
        elif node.repeats:
            self._loose_repeats[span.trace] = node.repeats
        node.repeats = None

    def _fail_tool(self, node: _Node) -> None:
        node.has_failed_run = True
        if node.tool:
            node.tool.call = replace(node.tool.call, failed=True)
            if node.tool.caller:
                self._calls.with_new_tools.add(node.tool.caller)

    def _find_subagents(self, calls: list[_CallBeneath], node: _Node | None) -> None:
        """A call is a subagent's if it lies beneath a tool that a model called, or in an agent within an agent."""
        for _ in range(_DEEPEST):
            if node is None or not calls:
                return
            if node.role is None:
                node.waiting = node.waiting or []
                node.waiting += calls
                return
            if node.tool and node.tool.caller:
                for call, agent in calls:
                    self._set_aside(call, agent or node.tool.call.name, self._conversation_of(node.tool.caller))
                return
            if node.agent:
                for call, agent in calls:
                    if agent and node.last_child_call:
                        self._set_aside(call, agent, self._conversation_of(node.last_child_call))
                calls = [(call, agent or node.agent) for call, agent in calls if not call.is_aside]
            node = node.parent

    def _set_aside(self, call: ModelCall, agent: str, conversation: str | None) -> None:
        call.is_aside = True
        agent = self.recorder.rows[call.position].agent or agent
        self.recorder.revise_row(call.position, is_aside=True, agent=agent, conversation=conversation)

    # Parents that have counts of their own

    def _explain(self, node: _Node | None, usage: Usage) -> None:
        """Tells the ancestors of some usage, so that each counts only what its descendants do not."""
        for _ in range(_DEEPEST):
            if node is None or not usage.tokens:
                return
            total_before = node.total
            node.below = node.below.plus(usage)
            if node.claimed is not UNKNOWN:
                self._record_remainder(node)
                usage = node.total.minus(total_before)
            node = node.parent

    def _record_remainder(self, node: _Node) -> None:
        own = replace(node.own, usd=None) if node.own.tokens else Usage(input=0, output=0)
        if node.row is not None:
            self.recorder.revise_row(node.row, usage=own, is_aside=True)
            return
        if node.remainder_at is None and own.tokens:
            node.remainder_at = len(self.recorder.rows)
        if node.remainder_at is not None:
            no_rows = range(node.remainder_at, node.remainder_at)
            self.recorder.total_of_rows(node, ClientTotal((Share(node.model, own),)), no_rows)


def _step_that_is_no_call(span: OtelSpan) -> Step:
    """For a span that has counts and is no chat, such as an embedding, or an agent whose calls have no spans."""
    step = span.call.step(
        span.model,
        time=span.end,
        seconds=span.seconds,
        label=text(span.said.get("operation") or span.said.get("other_operation")) or None,
        provider=span.provider,
        agent=span.agent,
        conversation=span.conversation,
        is_aside=True,
    )
    return replace(step, status=ERROR, reason=span.reason) if span.failed else step
