"""One span, in the same terms whichever exporter wrote it and whichever convention its attributes follow."""

from functools import lru_cache
from typing import Any, Literal, NamedTuple

import orjson

from ..model.values import Record, count, is_nothing, moment, name, record, records, text
from .responses import answers_in, unwrapped
from .usage_keys import PARTS, role_of
from .usage_reading import Call, call_of

# The OpenTelemetry GenAI conventions, then OpenInference, the AI SDK to version 6, OpenLLMetry and Claude Code.
_ATTRIBUTES = {
    "operation": "gen_ai.operation.name",
    "other_operation": "openinference.span.kind ai.operationId llm.request.type traceloop.span.kind span.type",
    "model": "gen_ai.response.model llm.model_name ai.response.model",
    "asked_model": "gen_ai.request.model ai.model.id",
    "provider": "gen_ai.provider.name llm.provider ai.model.provider",
    "system": "gen_ai.system llm.system",
    "host": "server.address",
    "response_id": "gen_ai.response.id ai.response.id",
    "conversation": "gen_ai.conversation.id",
    "agent": "gen_ai.agent.name agent.name",
    "subagent_id": "agent_id",
    "subagent_type": "query_source_safe",
    "tool_name": "gen_ai.tool.name tool.name ai.toolCall.name traceloop.entity.name tool_name",
    "tool_call": "gen_ai.tool.call.id ai.toolCall.id",
    "arguments": "gen_ai.tool.call.arguments input.value ai.toolCall.args traceloop.entity.input tool_arguments",
    "result": "gen_ai.tool.call.result output.value ai.toolCall.result traceloop.entity.output tool_response",
    "error": "error.type",
    "logfire_type": "logfire.span_type",
    "usd": "operation.cost llm.cost.total cost_usd",
    "speed": "speed",
    "tier": "openai.response.service_tier gen_ai.openai.response.service_tier gen_ai.response.service_tier",
}
_MEANINGS = {key: meaning for meaning, keys in _ATTRIBUTES.items() for key in keys.split()}
_EXCEPTION = "exception.message"
_USAGE_PREFIXES = ("gen_ai.usage.", "llm.token_count.", "llm.usage.", "ai.usage.")
_COUNTS = ("input", "output", "bare_input", "bare_output")

SpanRole = Literal["call", "tool", "agent", "other"]
# By the last part of an operation's name.
_ROLES: dict[str, SpanRole] = {
    **dict.fromkeys(("chat", "text_completion", "generate_content", "completion", "llm", "llm_request"), "call"),
    **dict.fromkeys(("dogenerate", "dostream"), "call"),
    **dict.fromkeys(("execute_tool", "tool", "toolcall"), "tool"),
    **dict.fromkeys(("invoke_agent", "agent", "generatetext", "streamtext"), "agent"),
}
_NO_CALL = Call()


class OtelSpan(NamedTuple):
    trace: str | None
    id: str | None
    parent: str | None
    emitter: str | None  # tells one instrumentor's spans from another's
    start: float | None
    end: float | None
    failed: bool
    message: Any
    said: Record  # the attributes that matter, by their meaning
    role: SpanRole
    call: Call

    @property
    def has_usage(self) -> bool:
        return self.call.usage.input is not None or self.call.usage.output is not None

    @property
    def has_bad_count(self) -> bool:
        if self.call.usage.input is not None and self.call.usage.output is not None:
            return False
        written = map(self.said.get, _COUNTS)
        return any(count(each) is None and not is_nothing(each) for each in written)

    @property
    def is_under_way(self) -> bool:
        """Some processors write a span when it starts, and again when it ends."""
        return self.end is None and self.start is not None and not self.has_usage and not self.failed

    @property
    def model(self) -> str | None:
        return name(self.said.get("model") or self.said.get("asked_model"))

    @property
    def provider(self) -> str | None:
        provider = self.said.get("provider") or self.said.get("system")
        if "host" in self.said and text(provider).startswith("openai"):
            # OpenAI's client is used for many other providers, and calls each of them "openai".
            labels = text(self.said["host"]).split(".")
            if len(labels) > 1 and labels[-2].isalpha():
                return name(labels[-2])
        return name(provider)

    @property
    def reason(self) -> str:
        """Only a model call's message is the client's. Any other may hold what a tool raised."""
        message = text(self.message) if self.role == "call" else ""
        message, _, _ = message.partition("Traceback (most recent call last)")
        return message.strip() or text(self.said.get("error")) or "error"

    @property
    def result(self) -> Any:
        """A tool's. LangChain's is a whole message, with ids that are new each time."""
        written = self.said.get("result", self.message)
        if type(written) is not str or "tool_call_id" not in written:
            return written
        try:
            answers = answers_in(unwrapped(record(orjson.loads(written))))
        except orjson.JSONDecodeError:
            return written
        return answers[0].result if answers else written

    @property
    def seconds(self) -> float | None:
        if not self.start or not self.end:
            return None
        return round(max(0, self.end - self.start), 3)

    @property
    def stated_conversation(self) -> str | None:
        return name(self.said.get("conversation"))

    @property
    def conversation(self) -> str | None:
        # A call with no parent gets a trace of its own, which then says nothing about conversations.
        return self.stated_conversation or (self.trace if self.parent else None)

    @property
    def agent(self) -> str | None:
        return name(self.said.get("agent"))

    @property
    def response_id(self) -> str | None:
        return name(self.said.get("response_id"))

    @property
    def subagent(self) -> str | None:
        """Claude Code says which calls are a subagent's."""
        if "subagent_id" not in self.said or "subagent_type" not in self.said:
            return None
        return name(text(self.said["subagent_type"]).rpartition(".")[2])


def spans_of(line: Record) -> list[OtelSpan]:
    """In the order in which they ended. A batch holds them grouped by instrumentor."""
    spans = [
        _from_otlp(span, record(scope.get("scope")).get("name"))
        for resource in records(line.get("resourceSpans"))
        for scope in records(resource.get("scopeSpans"))
        for span in records(scope.get("spans"))
    ]
    if context := record(line.get("context")):
        spans.append(_from_console(line, context))
    if len(spans) > 1 and all(span.end for span in spans):
        spans.sort(key=lambda span: span.end or 0)
    return spans


def _from_otlp(span: Record, scope: Any) -> OtelSpan:
    said: Record = {}
    for attribute in records(span.get("attributes")):
        key = attribute.get("key")
        meaning = _meaning(key) if type(key) is str else None
        if meaning and not said.get(meaning):
            said[meaning] = _otlp_value(attribute)
    said = _unless_pending(said)
    status = record(span.get("status"))
    return OtelSpan(
        trace=name(span.get("traceId")),
        id=name(span.get("spanId")),
        parent=name(span.get("parentSpanId")),
        emitter=name(scope or span.get("name")),
        start=moment(span.get("startTimeUnixNano")),
        end=moment(span.get("endTimeUnixNano")),
        failed=status.get("code") in (2, "STATUS_CODE_ERROR") or "error" in said,
        message=status.get("message") or _raised(span),
        said=said,
        role=_role(said),
        call=_call(said),
    )


def _otlp_value(attribute: Record) -> Any:
    """It lies under the name of its type, as in `{"intValue": "500"}`."""
    return next(iter(record(attribute.get("value")).values()), None)


def _from_console(line: Record, context: Record) -> OtelSpan:
    said: Record = {}
    for key, value in record(line.get("attributes")).items():
        meaning = _meaning(key)
        if meaning and not said.get(meaning):
            said[meaning] = value
    said = _unless_pending(said)
    status = record(line.get("status"))
    return OtelSpan(
        trace=name(context.get("trace_id")),
        id=name(context.get("span_id")),
        parent=name(line.get("parent_id")),
        emitter=name(line.get("name")),
        start=moment(line.get("start_time")),
        end=moment(line.get("end_time")),
        failed=status.get("status_code") == "ERROR" or "error" in said,
        message=status.get("description") or _raised(line),
        said=said,
        role=_role(said),
        call=_call(said),
    )


def _raised(span: Record) -> Any:
    """The message of an exception that a span recorded as an event."""
    for event in records(span.get("events")):
        attributes = event.get("attributes")
        if message := record(attributes).get(_EXCEPTION):
            return message
        for each in records(attributes):
            if each.get("key") == _EXCEPTION:
                return _otlp_value(each)
    return None


def _unless_pending(said: Record) -> Record:
    """Logfire writes a copy of a span that has only started, which says nothing yet."""
    return {} if said.get("logfire_type") == "pending_span" else said


def _has_counts(said: Record) -> bool:
    return not said.keys().isdisjoint(_COUNTS)


def _call(said: Record) -> Call:
    return call_of(said) if _has_counts(said) else _NO_CALL


def _role(said: Record) -> SpanRole:
    operation = said.get("operation") or said.get("other_operation")
    if type(operation) is str:
        return _ROLES.get(operation.rpartition(".")[2].lower(), "other")
    return "call" if _has_counts(said) else "other"


@lru_cache(maxsize=4096)
def _meaning(key: str) -> str | None:
    if not key.startswith(_USAGE_PREFIXES):
        return _MEANINGS.get(key)
    rest = key.split(".", 2)[2]
    _, is_detail, detail = rest.lower().partition("details.")
    if not is_detail:
        return role_of(rest)
    role = role_of(detail)
    return role if role in PARTS else None
