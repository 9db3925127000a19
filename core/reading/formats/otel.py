"""OpenTelemetry GenAI spans, as OTLP JSON or from the console exporter."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ...model.fields import ASIDE, Row
from ...model.trace import Adjustment, Kind, Share, Trace
from ...model.usage import Usage, first_count, with_cache_inside
from ...model.values import Record, moment, name, record, records, text
from .base import RecordFormat

_MODEL_CALLS = ("chat", "text_completion", "generate_content")
_INPUT = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
_OUTPUT = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion")
_CACHE_READ = (
    "gen_ai.usage.cache_read.input_tokens",
    "gen_ai.usage.cache_read_input_tokens",
    "llm.token_count.prompt_details.cache_read",
)
_CACHE_WRITE = (
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_write.input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
    "llm.token_count.prompt_details.cache_write",
)
_DEEPEST = 200  # also ends a chain of parents that loops


class _Span(NamedTuple):
    trace: str | None
    id: str | None
    parent: str | None
    attributes: Record
    start: float | None
    end: float | None
    failed: bool
    message: object


@dataclass(slots=True)
class _Node:
    """A span's place in its tree. It exists, unseen, from the moment a child names it."""

    seen: bool = False
    parent: "_Node | None" = None
    model: str | None = None
    claimed: Usage = Usage()  # noqa: RUF009
    below: Usage = Usage()  # noqa: RUF009
    row: int | None = None
    adjustment: int | None = None

    @property
    def own(self) -> Usage:
        return self.claimed.minus(self.below)

    @property
    def total(self) -> Usage:
        return self.own.plus(self.below)


def _spans(line: Record) -> Iterator[_Span]:
    for resource in records(line.get("resourceSpans")):
        for scope in records(resource.get("scopeSpans")):
            for span in records(scope.get("spans")):
                status = record(span.get("status"))
                attributes = {
                    each["key"]: next(iter(record(each.get("value")).values()), None)
                    for each in records(span.get("attributes"))
                    if type(each.get("key")) is str
                }
                yield _Span(
                    *map(name, map(span.get, ("traceId", "spanId", "parentSpanId"))),
                    attributes=attributes,
                    start=moment(span.get("startTimeUnixNano")),
                    end=moment(span.get("endTimeUnixNano")),
                    failed=status.get("code") in (2, "STATUS_CODE_ERROR"),
                    message=status.get("message"),
                )
    if context := record(line.get("context")):
        status = record(line.get("status"))
        yield _Span(
            trace=name(context.get("trace_id")),
            id=name(context.get("span_id")),
            parent=name(line.get("parent_id")),
            attributes=record(line.get("attributes")),
            start=moment(line.get("start_time")),
            end=moment(line.get("end_time")),
            failed=status.get("status_code") == "ERROR",
            message=status.get("description"),
        )


class Spans(RecordFormat):
    kind = Kind("otel", "step")

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        super().__init__(trace, file)
        self._nodes: dict[tuple[str | None, str], _Node] = {}
        self._last_call: dict[str | None, int] = {}

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        return "resourceSpans" in record or {"context", "attributes", "start_time"} <= record.keys()

    def read_record(self, record: Record) -> None:
        for span in _spans(record):
            node = self._node(span.trace, span.id)
            if not node.seen:
                node.seen = True
                node.parent = self._node(span.trace, span.parent) if span.parent else None
                self._read_span(span, node)
                self._explain(node.parent, node.total)

    def _node(self, trace: str | None, span: str | None) -> _Node:
        return self._nodes.setdefault((trace, span), _Node()) if span else _Node()

    def _read_span(self, span: _Span, node: _Node) -> None:
        attributes = span.attributes
        operation = attributes.get("gen_ai.operation.name")
        failed = span.failed or "error.type" in attributes
        if operation == "execute_tool":
            self._read_tool(span, failed)
        node.claimed = with_cache_inside(
            *(first_count(attributes, *keys) for keys in (_INPUT, _OUTPUT, _CACHE_READ, _CACHE_WRITE))
        )
        node.model = name(
            attributes.get("gen_ai.response.model")
            or attributes.get("gen_ai.request.model")
            or attributes.get("llm.model_name")
        )
        has_usage = node.claimed.input is not None or node.claimed.output is not None
        if node.below.input or node.below.output:
            self._store_remainder(node)
        elif has_usage or operation in _MODEL_CALLS:
            is_call = operation is None or operation in _MODEL_CALLS
            row = node.claimed.fill(Row(time=span.end, model=node.model, flags=0 if is_call else ASIDE))
            row.agent = name(attributes.get("gen_ai.agent.name"))
            row.label = None if is_call else text(operation)
            row.seconds = round(max(0, span.end - span.start), 3) if span.start and span.end else None
            if failed:
                row.status, row.reason = "error", text(span.message) or text(attributes.get("error.type"))
            # A call with no parent gets a trace of its own, which then says nothing about conversations.
            conversation = name(attributes.get("gen_ai.conversation.id")) or (span.trace if span.parent else None)
            node.row = self._last_call[span.trace] = self.trace.append(row, conversation=conversation)

    def _read_tool(self, span: _Span, failed: bool) -> None:
        tool = name(span.attributes.get("gen_ai.tool.name"))
        if tool and span.trace in self._last_call:
            row = self.trace.edit(self._last_call[span.trace])
            row.tools = (*(row.tools or ()), tool)
            if failed:
                row.failed_tools = (*(row.failed_tools or ()), tool)

    def _explain(self, node: _Node | None, usage: Usage) -> None:
        """Tells the ancestors of some usage, so that each counts only what its descendants do not."""
        for _ in range(_DEEPEST):
            if node is None or not (usage.input or usage.output):
                return
            before = node.total
            node.below = node.below.plus(usage)
            if node.seen:
                self._store_remainder(node)
            node, usage = node.parent, node.total.minus(before)

    def _store_remainder(self, node: _Node) -> None:
        own = node.own
        shares = (Share(node.model, own.input or 0, own.output or 0, own.cache_read or 0),)
        if node.row is not None:
            row = own.fill(self.trace.edit(node.row))
            row.flags |= ASIDE
        elif node.adjustment is not None:
            self.trace.adjust(self.trace.adjustments[node.adjustment]._replace(shares=shares), node.adjustment)
        elif own.input or own.output:
            node.adjustment = self.trace.adjust(Adjustment(self.trace.next_position - 1, shares))
