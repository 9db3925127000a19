"""One response, message or usage object a line, from a provider's API or from a framework."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec.structs import replace

from ..model.loop import Kind
from ..model.records import ERROR, Cycle, Step
from ..model.sessions import ToolCall
from ..model.unread import UnreadCause
from ..model.usage import Usage
from ..model.values import Record, count, name, text
from . import responses
from .base import RecordFormat
from .cells import CellReader
from .hashes import Repeats, hash_of_call
from .own_rows import fields_for
from .recorder import Recorder
from .responses import ToolAnswer, ToolRequest
from .shape import Shape
from .usage_reading import Call, find_usage, is_usage, larger, total_in, with_total
from .vocabulary import known_status, meaning_of

_AI_SDK_STEP = {"stepNumber", "usage"}  # a step even where its counts are unknown, and so have vanished
_REMEMBERED = 1024  # how many streams, tool calls or conversations may be open at once
_NEVER_BESIDE_USAGE = {*Usage.__struct_fields__, "compacted", "keep_is_guess", "aside"} - {"usd"}
_MODEL_KEYS = ("model", "model_name", "modelVersion", "model_version")
_WENT_WELL = ("ok", "success", "succeeded", "completed", "done", "200")


class _Written(NamedTuple):
    position: int
    input: int | None


class _Asked(NamedTuple):
    """Where a tool call is that has had no answer yet."""

    position: int
    place: int  # among its row's calls
    repeats: Repeats


class UsageObjects(RecordFormat):
    kind = Kind("usage", "step")
    takes_any_counts = True

    def __init__(self, recorder: Recorder, file: str | None = None) -> None:
        super().__init__(recorder, file)
        self._by_id: dict[Hashable, _Written] = {}
        self._latest: _Written | None = None
        self._streamed_requests: dict[str | None, list[ToolRequest]] = {}  # by the stream's id
        self._asked: dict[str | None, _Asked] = {}  # by the call's id
        self._repeats: dict[str | None, Repeats] = {}  # by conversation

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        response = responses.unwrapped(record)
        return bool(find_usage(response) or responses.error_in(response) or record.keys() >= _AI_SDK_STEP)

    @classmethod
    def is_lead_in(cls, record: Record) -> bool:
        return "choices" in record and bool(responses.requests_in_chunk(record))

    def read_record(self, record: Record) -> None:
        response = responses.unwrapped(record)
        usage, error = find_usage(response), responses.error_in(response)
        if usage or error or record.keys() >= _AI_SDK_STEP:
            position = self._read_call(record, response, usage)
            self._read_requests(position, record, response)
            if error:
                self.recorder.revise_row(position, status=ERROR, reason=error)
        else:
            self._note_streamed_requests(response)
        if self._asked:
            for answer in responses.answers_in(response):
                self._read_answer(answer)

    # Model calls

    def _read_call(self, line: Record, response: Record, usage: Record | None) -> int:
        """Returns the position of its row, which may be an earlier line's."""
        call = self.checked_call(usage) if usage else Call()
        if usage and "choices" in response:
            call = _with_hidden_output(call, usage)
        total = total_in(usage) if usage else None
        key = None if "stepNumber" in line or "step" in line else _key_of(response, call.usage)
        earlier = self._latest if line.get("type") == "message_delta" else self._by_id.get(key)
        # A stream repeats its running usage. Some servers reuse ids, so the input must be the same too.
        if earlier and (key is None or _may_be_equal(call.usage.input, earlier.input)):
            row = self.recorder.rows[earlier.position]
            call = call._replace(usage=with_total(larger(row.usage, call.usage), total or None))
            self.recorder.revise_row(earlier.position, **fields_for(type(row), call.fields(row.model)))
            return earlier.position
        call = call._replace(usage=with_total(call.usage, total or None))
        self._latest = _Written(self._add_row(line, response, call), call.usage.input)
        if key is not None:
            _remember(self._by_id, key, self._latest)
        return self._latest.position

    def _add_row(self, line: Record, response: Record, call: Call) -> int:
        told = responses.described(line, response)
        told |= call.fields(told["model"])
        self._add_own_fields(line, told)
        row_type = Step if self.kind.unit == "step" else Cycle
        row = row_type(**fields_for(row_type, told))
        position = self.recorder.add_row(row)
        self.look_for_verdicts([row])
        return position

    def _add_own_fields(self, line: Record, told: Record) -> None:
        """What the line's writer put beside the usage fills in what the response left out."""
        reader = _beside_usage(tuple(line))
        if not reader.shape.sources:
            return
        own, fault = reader.read(line)
        if fault and fault is not UnreadCause.BAD_COUNT:  # the usage has the counts, and a `step` may be a name
            self.unread(self.line, fault)
        own_usd, status = own.pop("usage").usd, own.pop("status")
        if own_usd is not None and told["usage"].usd is None:
            told["usage"] = replace(told["usage"], usd=own_usd)
        if status not in _WENT_WELL:
            # Beside a provider's object, a status is the provider's word and not the loop's.
            told["status"] = status if is_usage(line) else known_status(status)
        told.update({field: value for field, value in own.items() if told.get(field) is None})

    # Tool calls

    def _note_streamed_requests(self, chunk: Record) -> None:
        """A stream names its tools some chunks before its usage. Anthropic's chunks have no id."""
        if requests := responses.requests_in_chunk(chunk):
            stream = name(chunk.get("id"))
            so_far = self._streamed_requests.get(stream, [])
            _remember(self._streamed_requests, stream, (so_far + requests)[:_REMEMBERED])

    def _read_requests(self, position: int, line: Record, response: Record) -> None:
        stream = None if line.get("type") == "message_delta" else name(response.get("id"))
        requests = responses.requests_in(response) or self._streamed_requests.pop(stream, [])
        row = self.recorder.rows[position]
        if row.starts_run or not (requests or row.calls or responses.error_in(response)):
            # An answer with no tool call ends a piece of work. The next may well start with the same calls.
            self._repeats.pop(row.conversation, None)
        if not requests or any(call.call_hash for call in row.calls):
            return
        repeats = self._repeats.get(row.conversation) or Repeats()
        _remember(self._repeats, row.conversation, repeats)
        self.recorder.revise_row(position, calls=tuple(map(_tool_call, requests)))
        for place, request in enumerate(requests):
            if request.id:
                _remember(self._asked, request.id, _Asked(position, place, repeats))

    def _read_answer(self, answer: ToolAnswer) -> None:
        asked = self._asked.pop(answer.id, None)
        if asked is None:
            return
        calls = list(self.recorder.rows[asked.position].calls)
        if asked.place < len(calls):
            call = calls[asked.place]
            result_hash, is_repeat = asked.repeats.note(call.call_hash, answer.result, answer.failed)
            calls[asked.place] = replace(call, failed=answer.failed, result_hash=result_hash, is_repeat=is_repeat)
            self.recorder.revise_row(asked.position, calls=tuple(calls))


def _tool_call(request: ToolRequest) -> ToolCall:
    if request.arguments is None:
        return ToolCall(request.tool)
    return ToolCall(request.tool, call_hash=hash_of_call(request.tool, request.arguments))


def _remember(latest: dict[Any, Any], key: Hashable, value: object) -> None:
    """Keeps only the newest, so that a long log needs no more memory for this than a short one."""
    latest.pop(key, None)
    latest[key] = value
    if len(latest) > 2 * _REMEMBERED:
        for old in list(latest)[:_REMEMBERED]:
            del latest[old]


def _may_be_equal(one: int | None, other: int | None) -> bool:
    return one is None or other is None or one == other


def _key_of(response: Record, usage: Usage) -> Hashable:
    """What is the same in every line about one call."""
    ids = map(response.get, ("id", "responseId", "response_id", "provider_response_id"))
    key = name(next(filter(None, ids), None))
    is_a_whole_message = response.get("type") == "message" and response.get("stop_reason")
    if key and (is_a_whole_message or response.get("object") == "chat.completion"):
        # A whole response is no running count, so only its exact copy is the same call.
        return key, usage.output, text(response.get("created"))
    return key


def _with_hidden_output(call: Call, usage: Record) -> Call:
    """Some OpenAI-style servers, Gemini's among them, bill reasoning that shows only in a response's total."""
    total, counted = count(usage.get("total_tokens")), call.usage
    if total is None or counted.input is None or counted.output is None or total <= counted.input + counted.output:
        return call
    return call._replace(usage=replace(counted, output=total - counted.input))


@lru_cache(maxsize=1024)
def _beside_usage(keys: tuple[str, ...]) -> CellReader:
    """The keys that a line's writer put beside the usage, to be read as in people's own rows."""
    # Beside a provider's object, or a tool's name, an error may be the text of a tool's result.
    names_a_tool = any(key.lower().startswith("tool") for key in keys)
    has_own_error = is_usage(dict.fromkeys(keys)) and not names_a_tool

    def is_own(key: str) -> bool:
        meaning = meaning_of(key)
        if meaning is None or meaning.field in _NEVER_BESIDE_USAGE or key in _MODEL_KEYS:
            return False
        if meaning.field == "reason":
            return has_own_error or "err" not in meaning.name
        return not (meaning.field == "n" and meaning.is_loose)  # a request's `n` is how many replies it asks for

    return CellReader(Shape(tuple(filter(is_own, keys))), is_whole_row=False)
