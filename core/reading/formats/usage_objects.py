"""One response or usage object a line, from OpenAI, Anthropic, Gemini or the AI SDK."""

from ...model.fields import Row
from ...model.trace import Kind, Trace
from ...model.usage import Usage, find_usage, first_count
from ...model.values import Record, amount, moment, name, records, text
from ...model.values import record as as_record
from .base import RecordFormat

_AI_SDK_STEP = {"stepNumber", "usage"}  # a step even where its counts are unknown, and so have vanished


def _error(response: Record) -> str | None:
    """The provider's message, if this is an error body."""
    error = as_record(response.get("error"))
    return text(error.get("message") or error.get("type") or error.get("code")) or "error" if error else None


def _unwrapped(line: Record) -> Record:
    """Stream events carry their response inside."""
    kind = text(line.get("type"))
    if kind == "message_start":
        return as_record(line.get("message"))
    return as_record(line.get("response")) or line if kind.startswith("response.") else line


def _tools(response: Record) -> tuple[str, ...] | None:
    blocks = records(response.get("content")) + records(response.get("output"))
    calls = [block for block in blocks if block.get("type") in ("tool_use", "function_call")]
    for choice in records(response.get("choices")):
        requested = records(as_record(choice.get("message")).get("tool_calls"))
        calls += [as_record(call.get("function")) for call in requested]
    for candidate in records(response.get("candidates")):
        parts = records(as_record(candidate.get("content")).get("parts"))
        calls += [as_record(part.get("functionCall") or part.get("function_call")) for part in parts]
    names = [call.get("name") for call in calls] + [call.get("toolName") for call in records(response.get("toolCalls"))]
    return tuple(filter(None, map(name, names))) or None


class UsageObjects(RecordFormat):
    kind = Kind("usage", "step")

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        super().__init__(trace, file)
        self._last: tuple[str | None, int, int | None] | None = None

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        # An `error` among other keys could be any program's log; a body with nothing else is a provider's.
        is_error_body = record.keys() <= {"type", "error", "request_id"} and _error(record) is not None
        return is_error_body or record.keys() >= _AI_SDK_STEP or find_usage(_unwrapped(record)) is not None

    def read_record(self, record: Record) -> None:
        response = _unwrapped(record)
        found, error = find_usage(response), _error(response)
        if found is None and error is None and not record.keys() >= _AI_SDK_STEP:
            return
        usage = self.checked_usage(found or {})
        key = name(response.get("id") or response.get("responseId") or response.get("response_id"))
        n = first_count(record, "stepNumber", "step")
        if n is None and (row := self._streamed_row(record, key, usage)):
            for field, value in zip(Usage._fields, usage, strict=True):
                if value is not None:
                    setattr(row, field, max(value, getattr(row, field) or 0))
            return
        model = response.get("model") or response.get("modelVersion") or response.get("model_version")
        row = usage.fill(Row(n, status="error" if error else "ok", reason=error, tools=_tools(response)))
        row.model = name(as_record(model).get("modelId") or model or as_record(record.get("response")).get("modelId"))
        row.time = moment(record.get("timestamp") or response.get("created") or response.get("created_at"))
        row.usd = amount(record.get("cost_usd"))
        self._last = key, self.trace.append(row), usage.input

    def _streamed_row(self, record: Record, key: str | None, usage: Usage) -> Row | None:
        """A stream repeats its running usage. Some servers reuse ids, so the input must be the same too."""
        if self._last is None:
            return None
        last_key, position, last_input = self._last
        is_repeat = (
            key is not None and key == last_key and (None in (usage.input, last_input) or usage.input == last_input)
        )
        return self.trace.edit(position) if is_repeat or record.get("type") == "message_delta" else None
