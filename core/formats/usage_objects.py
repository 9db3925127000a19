"""One response, message or usage object a line, from a provider's API or from a framework."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ...model.fields import EXPORTED_FLAGS, Row
from ...model.trace import Kind, Trace
from ...model.unread import UnreadCause
from ...model.usage import Call, Usage, find_usage, held_usage, is_usage, tier_of, unsplit_of
from ...model.values import Record, amount, count, moment, name, records, text
from ...model.values import record as as_record
from ..shape import Shape
from ..vocabulary import known_status, meaning_of
from .base import RecordFormat

_AI_SDK_STEP = {"stepNumber", "usage"}  # a step even where its counts are unknown, and so have vanished
_ERROR_BODY = {"type", "error", "request_id", "user_id"}
_BESIDE_A_MODEL = _ERROR_BODY | {"model", "timestamp", "created", "id"}
_IN_AN_ERROR = {
    *("message", "type", "code", "param", "status", "details", "errors", "metadata", "innererror", "inner_error"),
    *("failed_generation", "provider_specific_fields", "request_id"),
}
_RESPONSES = ("response", "chat.completion", "chat.completion.chunk")
_OPEN_STREAMS = 1024
_READ_WITH_THE_USAGE = {*Usage._fields, "unsplit", *EXPORTED_FLAGS}
_WENT_WELL = ("ok", "success", "succeeded", "completed", "done", "200")
_MODEL_KEYS = ("model", "model_name", "modelVersion", "model_version")


class _Written(NamedTuple):
    position: int
    input: int | None


def _error(response: Record) -> str | None:
    """The provider's message, if this is its error body. An `error` among other keys could be any program's."""
    if "ResponseMetadata" in response and (error := as_record(response.get("Error"))):
        return text(error.get("Message") or error.get("Code")) or "error"
    if not response.get("error") or not (error := as_record(response["error"])):
        return None
    allowed = _BESIDE_A_MODEL if "model" in response else _ERROR_BODY
    is_body = response.keys() <= allowed and response.get("type", "error") == "error" and error.keys() <= _IN_AN_ERROR
    if is_body or response.get("object") in _RESPONSES:
        return text(error.get("message") or error.get("type") or error.get("code")) or "error"
    return None


def _unwrapped(line: Record) -> Record:
    """The response itself, where a stream event, a batch's result or a serialiser has put it inside."""
    kind = line.get("type")
    if kind == "message_start":
        return as_record(line.get("message"))
    if kind == "constructor":  # LangChain's `dumpd`
        return as_record(line.get("kwargs"))
    if kind == "ai" and "data" in line:  # and its `message_to_dict`
        return as_record(line["data"])
    if "custom_id" in line:
        result = as_record(line.get("result") or line.get("response"))
        return as_record(result.get("message") or result.get("body") or result.get("error")) or result or line
    if "usage" not in line:
        for key in ("response", "metadata"):
            if key in line and (find_usage(inner := as_record(line[key])) or inner.get("object") == "response"):
                return inner
        if kind is None and not is_usage(line) and not held_usage(line):  # an agent's events all have a type
            return next((inner for inner in map(as_record, line.values()) if inner and held_usage(inner)), line)
        if kind == "ai" and not held_usage(line) and held_usage(about := as_record(line.get("response_metadata"))):
            return line | about
    return line


def _tools(response: Record) -> tuple[str, ...] | None:
    calls: list[Record] = []
    if "choices" in response:
        for choice in records(response["choices"]):
            calls += records(as_record(choice.get("message")).get("tool_calls"))
    elif "candidates" in response:
        for candidate in records(response["candidates"]):
            parts = records(as_record(candidate.get("content")).get("parts"))
            calls += [as_record(part.get("functionCall") or part.get("function_call")) for part in parts]
    elif listed := response.get("tool_calls") or response.get("toolCalls"):
        calls = records(listed)
    elif "parts" in response:
        calls = [part for part in records(response["parts"]) if part.get("part_kind") == "tool-call"]
    elif message := as_record(response.get("message") or as_record(response.get("output")).get("message")):
        uses = [as_record(block.get("toolUse")) for block in records(message.get("content"))]
        calls = uses + records(message.get("tool_calls"))
    else:
        blocks = records(response.get("content") or response.get("output"))
        calls = [block for block in blocks if block.get("type") in ("tool_use", "function_call", "custom_tool_call")]
    return tuple(filter(None, map(_tool_name, calls))) or None if calls else None


def _tools_in_chunk(chunk: Record) -> tuple[str, ...]:
    calls = [as_record(chunk["content_block"])] if "content_block" in chunk else []
    for choice in records(chunk.get("choices")):
        calls += records(as_record(choice.get("delta")).get("tool_calls"))
    return tuple(filter(None, map(_tool_name, calls)))


def _tool_name(call: Record) -> str | None:
    named = as_record(call["function"]) if "function" in call else call
    return name(named.get("name") or named.get("toolName") or named.get("tool_name"))


def _described(line: Record, response: Record) -> Row:
    """What a response says beside its usage."""
    row = Row(tools=_tools(response))
    about = as_record(response.get("response_metadata") or response.get("response"))  # LangChain's, the AI SDK's
    model = response.get("model") or response.get("model_name") or response.get("modelVersion")
    provider = response.get("provider_name") or about.get("model_provider")
    if type(model) is dict:
        model, provider = as_record(model).get("modelId"), as_record(model).get("provider")
    if not model:
        model = response.get("model_version") or about.get("model_name") or about.get("model") or about.get("modelId")
    row.model = name(model)
    if "eval_count" in response or "prompt_eval_count" in response or "eval_count" in about:
        provider = "ollama"
        nanoseconds = amount(response.get("total_duration"))
        row.seconds = None if nanoseconds is None else round(nanoseconds / 1e9, 3)
    elif "provider" in response:
        # In OpenRouter's responses it is whoever served the call for OpenRouter.
        provider = "openrouter" if text(response.get("id")).startswith("gen-") else response["provider"]
    row.provider = name(provider) if provider else None
    if "custom_id" in line:
        row.tier = "batch"
    elif response is not line or about:  # else it is among the line's own keys
        row.tier = tier_of(response.get("service_tier") or about.get("service_tier"))
    if response.get("object") == "response":
        row.searches = sum(item.get("type") == "web_search_call" for item in records(response.get("output"))) or None
    if response is not line:
        row.time = moment(response.get("created") or response.get("created_at"))
    return row


@lru_cache(maxsize=1024)
def _beside_usage(keys: tuple[str, ...]) -> Shape:
    """The keys that a line's writer put beside the usage, read as in people's own rows."""
    # Beside a provider's object, or a tool's name, an error may be the text of a tool's result.
    has_own_error = is_usage(dict.fromkeys(keys)) and not any(key.lower().startswith("tool") for key in keys)

    def is_own(key: str) -> bool:
        meaning = meaning_of(key)
        if meaning is None or meaning.field in _READ_WITH_THE_USAGE or key in _MODEL_KEYS:
            return False
        if meaning.field == "reason":
            return has_own_error or "err" not in meaning.name
        return not (meaning.field == "n" and meaning.is_loose)  # a request's `n` is how many replies it asks for

    return Shape(tuple(filter(is_own, keys)), is_whole_row=False)


def _with_hidden_output(call: Call, usage: Record) -> Call:
    """Some OpenAI-style servers, Gemini's among them, bill reasoning that shows only in a response's total."""
    total, counted = count(usage.get("total_tokens")), call.usage
    if total is None or counted.input is None or counted.output is None or total <= counted.input + counted.output:
        return call
    return call._replace(usage=counted._replace(output=total - counted.input))


class UsageObjects(RecordFormat):
    kind = Kind("usage", "step")
    takes_any_counts = True
    may_show_verdicts = True

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        super().__init__(trace, file)
        self._by_id: dict[object, _Written] = {}
        self._last_start: _Written | None = None
        self._streamed_tools: dict[str | None, tuple[str, ...]] = {}
        self._added: defaultdict[tuple[str, ...], list[tuple[Row, Record, int]]] = defaultdict(list)  # by their keys

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        response = _unwrapped(record)
        return find_usage(response) is not None or _error(response) is not None or record.keys() >= _AI_SDK_STEP

    @classmethod
    def is_lead_in(cls, record: Record) -> bool:
        return "choices" in record and bool(_tools_in_chunk(record))

    def read_records(self, records: list[Record], lines: Sequence[int]) -> None:
        super().read_records(records, lines)
        for keys, added in self._added.items():
            if (shape := _beside_usage(keys)).sources:
                self._fill_own_fields(shape, *zip(*added, strict=True))
        self._added.clear()

    def _fill_own_fields(
        self, shape: Shape, rows: Sequence[Row], records: Sequence[Record], lines: Sequence[int]
    ) -> None:
        cells = {key: [record[key] for record in records] for key in shape.wanted_keys}

        def unread(index: int, why: UnreadCause) -> None:
            if why is not UnreadCause.BAD_COUNT:  # the usage has the counts, and a `step` may be a name
                self.unread(lines[index], why)

        columns = shape.read(cells, len(rows), unread)
        is_flat = is_usage(records[0])  # else a status is the provider's word, and not the loop's
        for row, status in zip(rows, columns.pop("status"), strict=True):
            if status not in _WENT_WELL and row.status == "ok":
                row.status = status if is_flat else known_status(status)
        for field, column in columns.items():
            for row, value in zip(rows, column, strict=True):
                if getattr(row, field) is None:
                    setattr(row, field, value)

    def read_record(self, record: Record) -> None:
        response = _unwrapped(record)
        found, error = find_usage(response), _error(response)
        if found is None and error is None and not record.keys() >= _AI_SDK_STEP:
            self._note_streamed_tools(response)
            return
        call = self.checked_call(found) if found else Call()
        if found and "choices" in response:
            call = _with_hidden_output(call, found)
        key = None if "stepNumber" in record or "step" in record else _key(response, call.usage)
        earlier = self._last_start if record.get("type") == "message_delta" else self._by_id.get(key)
        # A stream repeats its running usage. Some servers reuse ids, so the input must be the same too.
        if earlier and (key is None or None in (call.usage.input, earlier.input) or call.usage.input == earlier.input):
            position, row = earlier.position, self.trace.edit(earlier.position)
            call._replace(usage=Usage.of(row).larger(call.usage)).fill(row)
            row.tools = row.tools or _tools(response)
        else:
            row = call.fill(_described(record, response))
            self._added[tuple(record)].append((row, record, self.line))
            position = self.trace.append(row, conversation=name(response.get("conversation_id")))
            self._remember(key, _Written(position, row.input))
        row.unsplit = unsplit_of(found, Usage.of(row)) if found and None in (row.input, row.output) else None
        if self._streamed_tools:
            stream = None if record.get("type") == "message_delta" else name(response.get("id"))
            row.tools = row.tools or self._streamed_tools.pop(stream, None)
        if error:
            row.status, row.reason = "error", error
        if call.advisors:
            self.trace.shares[position] = call._replace(usage=Usage.of(row)).shares(row.model)

    def _note_streamed_tools(self, chunk: Record) -> None:
        """A stream names its tools some chunks before its usage. Anthropic's chunks have no id."""
        if tools := _tools_in_chunk(chunk):
            if len(self._streamed_tools) >= _OPEN_STREAMS:
                self._streamed_tools.clear()
            stream = name(chunk.get("id"))
            self._streamed_tools[stream] = (self._streamed_tools.get(stream, ()) + tools)[:_OPEN_STREAMS]

    def _remember(self, key: object, written: _Written) -> None:
        self._last_start = written
        if key is not None:
            if len(self._by_id) >= 2 * _OPEN_STREAMS:
                self._by_id = dict(list(self._by_id.items())[_OPEN_STREAMS:])
            self._by_id.pop(key, None)
            self._by_id[key] = written


def _key(response: Record, usage: Usage) -> object:
    """What is the same in every line about one call."""
    key = response.get("id") or response.get("responseId") or response.get("response_id")
    key = name(key or response.get("provider_response_id"))
    # A whole response is no running count, so only its exact copy is the same call.
    is_whole = response.get("object") == "chat.completion" or (
        response.get("type") == "message" and response.get("stop_reason")
    )
    return (key, usage.output, text(response.get("created"))) if key and is_whole else key
