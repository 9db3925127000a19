"""Qwen Code's stored chats. Every call has a telemetry line, and the main agent's have an `assistant` line too."""

from ...model.fields import Row
from ...model.sessions import Ending
from ...model.trace import Kind, Trace
from ...model.values import Record, amount, count, moment, name, records, text
from ...model.values import record as as_record
from ...reading.formats.base import RecordFormat
from ..failures import ending_of
from ..recorder import Recorder, billed
from .tools import ASKS_A_PERSON, RUNS_A_SUBAGENT

_MAIN_PROMPT = "########"  # in the prompt ids of the main conversation
_FED_BY_THE_CLIENT = ("cron", "goal_runtime")
_RATE_LIMITS = (429, 503)
_ATTEMPTS_AT_A_RATE_LIMIT, _ATTEMPTS_AT_A_SERVER_ERROR = 77, 7
_SIDE_CALL = "side call"
_COUNTS = {
    "promptTokenCount": "input_token_count",
    "candidatesTokenCount": "output_token_count",
    "thoughtsTokenCount": "thoughts_token_count",
    "cachedContentTokenCount": "cached_content_token_count",
    "totalTokenCount": "total_token_count",
}


def _attempts(status: int, reason: str) -> int:
    if ending_of(reason) is Ending.OUT_OF_QUOTA:
        return 1
    if status in _RATE_LIMITS:
        return _ATTEMPTS_AT_A_RATE_LIMIT
    return _ATTEMPTS_AT_A_SERVER_ERROR if status >= 500 else 1


class QwenChats(RecordFormat):
    kind = Kind("qwen", "step")

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        super().__init__(trace, file)
        self._session: Recorder | None = None
        self._repeats_its_parent = False
        self._unclaimed: Row | None = None  # telemetry of the main conversation, until its `assistant` line
        self._step: int | None = None

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        if "sessionId" not in record or "uuid" not in record:
            return False
        return "systemPayload" in record or "parts" in as_record(record.get("message"))

    def owns(self, record: Record) -> bool:
        return ("sessionId" in record and "usageMetadata" in record) or super().owns(record)

    def read_record(self, record: Record) -> None:
        session = self._session_of(record)
        if session is None or self._repeats_its_parent or "forkedFrom" in record:
            return
        time = moment(record.get("timestamp"))
        match record.get("type"), record.get("subtype"):
            case "user", subtype if subtype is None or subtype in _FED_BY_THE_CLIENT:
                self._read_prompt(session, subtype is not None, time)
            case "assistant", _:
                self._read_answer(session, record, time)
            case "tool_result", _:
                result = as_record(record.get("toolCallResult"))
                failed, denied = result.get("status") == "error", result.get("errorType") == "execution_denied"
                session.tool_answered(name(result.get("callId")) or "", time, failed, denied)
            case "system", "ui_telemetry":
                self._read_telemetry(session, as_record(as_record(record.get("systemPayload")).get("uiEvent")), time)
            case "system", "chat_compression":
                self._count_unclaimed(session)
                session.compacted()
                if not self._follows_a_side_call():
                    session.left_out_a_call(after_last_step=True)
            case _:
                pass

    def _session_of(self, line: Record) -> Recorder | None:
        key = name(line.get("sessionId"))
        if key and (self._session is None or key != self._session.session):
            # A subagent's own file counts only without its parent's, whose telemetry has the same calls.
            self._repeats_its_parent = line.get("isSidechain") is True and key in self.trace.sessions.by_id
            self._session, self._unclaimed, self._step = Recorder(self.trace, key), None, None
            if not self._repeats_its_parent and type(folder := line.get("cwd")) is str:
                self._session.describe(folder=folder)
        return self._session if key else None

    def _read_prompt(self, session: Recorder, is_fed: bool, time: float | None) -> None:
        self._count_unclaimed(session)
        if is_fed:
            session.describe(fed_by_hook=True)
        session.prompted(time)
        self._step = None

    def _read_answer(self, session: Recorder, line: Record, time: float | None) -> None:
        metadata = as_record(line.get("usageMetadata"))
        if metadata or "model" in line:  # in a subagent's file, each tool call is a line after its step's
            row = billed(self.checked_usage(metadata), Row(time=time, model=name(line.get("model"))))
            if self._unclaimed:
                telemetry, self._unclaimed = self._unclaimed, None
                row.seconds = telemetry.seconds
                if row.input is None:
                    row = telemetry
            self.trace.set_window(row.model, count(line.get("contextWindowSize")))
            self._step = session.step(row)
        parts = records(as_record(line.get("message")).get("parts"))
        calls = [as_record(part["functionCall"]) for part in parts if "functionCall" in part]
        for call in calls:
            tool = name(call.get("name")) or "?"
            session.tool_called(self._step, name(call.get("id")) or tool, tool, time, tool in RUNS_A_SUBAGENT)
            if tool in ASKS_A_PERSON:
                session.turn(time).asks_for = tool
        if not calls:
            session.finished(time)

    def _read_telemetry(self, session: Recorder, event: Record, time: float | None) -> None:
        subagent = name(event.get("subagent_type") or event.get("subagent_name"))
        is_main = not subagent and _MAIN_PROMPT in text(event.get("prompt_id"))
        match event.get("event.name"):
            case "qwen-code.api_response" if is_main:
                self._count_unclaimed(session)
                self._unclaimed = self._telemetry_row(event)
            case "qwen-code.api_response":
                session.aside(self._telemetry_row(event), subagent or _SIDE_CALL)
            case "qwen-code.api_error" if is_main:
                self._read_failure(session, event, time)
            case _:
                pass

    def _read_failure(self, session: Recorder, event: Record, time: float | None) -> None:
        """The log does not say that a call will be tried again, so this goes by the client's rule."""
        self._count_unclaimed(session)
        session.retried(time)
        reason, status = text(event.get("error_message")) or "error", count(event.get("status_code")) or 0
        turn = session.turn(time)
        if turn.retries + 1 < _attempts(status, reason):
            turn.retried(reason)
        else:
            session.failed(Row(time=time, model=name(event.get("model"))), reason)

    def _count_unclaimed(self, session: Recorder) -> None:
        """A call that was billed and gave the conversation no answer: a summary, or an answer that was thrown away."""
        if self._unclaimed:
            session.aside(self._unclaimed, _SIDE_CALL)
            self._unclaimed = None

    def _follows_a_side_call(self) -> bool:
        last = self.trace.next_position - 1
        return last >= 0 and self.trace.edit(last).agent == _SIDE_CALL

    def _telemetry_row(self, event: Record) -> Row:
        milliseconds = amount(event.get("duration_ms"))
        row = Row(time=moment(event.get("event.timestamp")), model=name(event.get("model")))
        row.seconds = milliseconds and milliseconds / 1000
        return billed(self.checked_usage({key: event.get(written) for key, written in _COUNTS.items()}), row)
