"""One span, in the same terms whichever exporter wrote it and whichever convention its attributes follow."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from ...model.usage import Call, call_of
from ...model.usage_keys import PARTS, role_of
from ...model.values import Record, count, is_nothing, moment, name, record, records, text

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

Role = Literal["call", "tool", "agent", "other"]
# By the last part of an operation's name.
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("chat", "text_completion", "generate_content", "completion", "llm", "llm_request"), "call"),
    **dict.fromkeys(("dogenerate", "dostream"), "call"),
    **dict.fromkeys(("execute_tool", "tool", "toolcall"), "tool"),
    **dict.fromkeys(("invoke_agent", "agent", "generatetext", "streamtext"), "agent"),
}
_NO_CALL = Call()


class Span(NamedTuple):
    trace: str | None
    id: str | None
    parent: str | None
    emitter: str | None  # tells one instrumentor's spans from another's
    start: float | None
    end: float | None
    failed: bool
    message: Any
    said: Record  # the attributes that matter, by their meaning
    role: Role
    call: Call

    @property
    def has_usage(self) -> bool:
        return self.call.usage.input is not None or self.call.usage.output is not None

    @property
    def has_bad_count(self) -> bool:
        return any(
            count(self.said[key]) is None and not is_nothing(self.said[key]) for key in self.said.keys() & _COUNTS
        )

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
        message = text(self.message).partition("Traceback (most recent call last)")[0] if self.role == "call" else ""
        return message.strip() or text(self.said.get("error")) or "error"

    @property
    def subagent(self) -> str | None:
        """Claude Code says which calls are a subagent's."""
        if "subagent_id" not in self.said or "subagent_type" not in self.said:
            return None
        return name(text(self.said["subagent_type"]).rpartition(".")[2])


def spans_of(line: Record) -> list[Span]:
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


def _from_otlp(span: Record, scope: Any) -> Span:
    said: Record = {}
    for each in records(span.get("attributes")):
        key = each.get("key")
        if type(key) is str and (meaning := _meaning(key)) and not said.get(meaning):
            for said[meaning] in record(each.get("value")).values():  # one value, under the name of its type
                break
    status = record(span.get("status"))
    return _span(
        (span.get("traceId"), span.get("spanId"), span.get("parentSpanId"), scope or span.get("name")),
        moment(span.get("startTimeUnixNano")),
        moment(span.get("endTimeUnixNano")),
        status.get("code") in (2, "STATUS_CODE_ERROR"),
        status.get("message") or _raised(span),
        said,
    )


def _from_console(line: Record, context: Record) -> Span:
    said: Record = {}
    for key, value in record(line.get("attributes")).items():
        if (meaning := _meaning(key)) and not said.get(meaning):
            said[meaning] = value
    status = record(line.get("status"))
    return _span(
        (context.get("trace_id"), context.get("span_id"), line.get("parent_id"), line.get("name")),
        moment(line.get("start_time")),
        moment(line.get("end_time")),
        status.get("status_code") == "ERROR",
        status.get("description") or _raised(line),
        said,
    )


def _raised(span: Record) -> Any:
    """The message of an exception that a span recorded as an event."""
    for event in records(span.get("events")):
        attributes = event.get("attributes")
        if message := record(attributes).get(_EXCEPTION):
            return message
        for each in records(attributes):
            if each.get("key") == _EXCEPTION:
                return record(each.get("value")).get("stringValue")
    return None


def _span(
    names: Iterable[Any], start: float | None, end: float | None, failed: bool, message: Any, said: Record
) -> Span:
    trace, span_id, parent, emitter = map(name, names)
    if said.get("logfire_type") == "pending_span":  # Logfire's copy of a span that has only started
        said = {}
    has_counts = not said.keys().isdisjoint(_COUNTS)
    operation = said.get("operation") or said.get("other_operation")
    role = _role(operation) if type(operation) is str else "call" if has_counts else "other"
    call = call_of(said) if has_counts else _NO_CALL
    return Span(trace, span_id, parent, emitter, start, end, failed or "error" in said, message, said, role, call)


@lru_cache(maxsize=256)
def _role(operation: str) -> Role:
    return _ROLES.get(operation.rpartition(".")[2].lower(), "other")


@lru_cache(maxsize=4096)
def _meaning(key: str) -> str | None:
    if not key.startswith(_USAGE_PREFIXES):
        return _MEANINGS.get(key)
    rest = key.split(".", 2)[2]
    _, is_detail, detail = rest.lower().partition("details.")
    if is_detail:
        return role if (role := role_of(detail)) in PARTS else None
    return role_of(rest)
