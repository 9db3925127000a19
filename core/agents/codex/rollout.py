"""Codex rollouts: each model call is a step, written as a `token_count`, a `token_usage_record`, or both."""

import re
from dataclasses import dataclass

from ...model.fields import ASIDE, COMPACTED, INPUT_IS_FLOOR, Row
from ...model.sessions import Ending, Turn
from ...model.trace import Kind, Trace
from ...model.usage import Usage, tier_of
from ...model.values import Record, count, moment, name, text
from ...model.values import record as as_record
from ...reading.formats.base import RecordFormat
from ...text.i18n import tr
from .header import Header, read_header
from .limits import Windows, ending_of

_LINE_TYPES = ("session_meta", "turn_context", "event_msg", "response_item", "token_usage_record")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_TOOL_ITEMS = ("CommandExecution", "FileChange", "McpToolCall")
_STARTS_A_SUBAGENT = "spawn_agent"
_RUNS_A_SUBAGENT = (_STARTS_A_SUBAGENT, "wait_agent")
_ASKS_A_PERSON = "request_user_input"
# How older versions begin the output of a command that failed.
_FAILED_OUTPUT = re.compile(r"(?:(?:Chunk ID|Wall time): .*\n)*(?:Exit code:|Process exited with code) -?[1-9]")


class SessionsOfThreads(dict[str, str]):
    """The session whose turns each subagent's thread works in. The files of one trace share it."""


@dataclass(slots=True)
class _ToolCall:
    tool: str
    position: int | None = None  # of the row, once the model call's counts have come
    has_failed: bool = False


class CodexRollout(RecordFormat):
    kind = Kind("codex", "step")

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        super().__init__(trace, file)
        self._header = Header(file or "codex")
        self._session = self._header.thread
        self._subagent: str | None = None
        self._windows = trace.memory(Windows)
        self._model: str | None = None
        self._tier: str | None = None
        self._window: int | None = None  # as a turn's start gives it, before its model is named
        self._is_in_copied_history = self._has_task_events = self._has_records = False
        self._total: object = None
        self._recorded: Usage | None = None  # the last record, until its token_count has gone by
        self._open_calls: dict[str, _ToolCall] = {}
        self._uncounted_calls: list[_ToolCall] = []
        self._next_flags = 0
        self._last_step: int | None = None

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        return record.get("type") in _LINE_TYPES and "payload" in record

    def read_record(self, record: Record) -> None:
        kind, payload = record.get("type"), as_record(record.get("payload"))
        if kind == "session_meta":
            self._read_meta(payload)
            return
        if self._is_in_copied_history:
            self._is_in_copied_history = not self._header.starts_own_work(record, payload)
        if kind == "turn_context":
            self._read_settings(payload)
        elif kind == "event_msg":
            self._read_event(record, payload)
        elif self._is_in_copied_history:
            return
        elif kind == "response_item":
            self._read_response_item(record, payload)
        elif kind == "token_usage_record":
            self._recorded, self._has_records = self.checked_usage(as_record(payload.get("usage"))), True
            key = name(payload.get("response_id"))
            key = key and f"{key} {self._recorded.input}"  # a relay may give every reply one id
            if key not in self.trace.keys:
                self._add(record, self._recorded.fill(Row(model=name(payload.get("model")))), key)
        elif kind == "compacted":
            self._read_compaction()

    def _read_compaction(self) -> None:
        """Only a `token_usage_record` is sure to hold the call that wrote the summary."""
        self._next_flags |= COMPACTED
        if not self._has_records and self._last_step is not None:
            self.trace.edit(self._last_step).flags |= INPUT_IS_FLOOR

    def _turn(self, line: Record) -> Turn:
        return self.trace.sessions.current(self._session, moment(line.get("timestamp")))

    def _read_meta(self, meta: Record) -> None:
        if self._is_in_copied_history or self._header.is_fork:
            return  # the parent's, copied into a fork
        header = self._header = read_header(meta, self.file or "codex")
        self._is_in_copied_history = header.has_copied_history
        self._next_flags = INPUT_IS_FLOOR if header.asks_for_a_title else 0
        parent = self._parent_session(header) if header.subagent else None
        self._session, self._subagent = parent or header.thread, parent and header.subagent
        if parent:
            self.trace.memory(SessionsOfThreads)[header.thread] = parent
        else:
            self._describe(folder=header.folder, headless=header.headless)

    def _parent_session(self, header: Header) -> str | None:
        """None where the parent is not read, so that the subagent is a session of its own."""
        sessions = self.trace.sessions
        if header.parent is None:
            return None if sessions.latest is None else sessions.turns[sessions.latest].session
        parent = self.trace.memory(SessionsOfThreads).get(header.parent, header.parent)
        return parent if parent in sessions.by_id else None

    def _describe(self, **facts: str | bool | None) -> None:
        if not self._subagent:
            self.trace.sessions.describe(self.trace.sessions.get(self._session)._replace(**facts))

    def _read_settings(self, settings: Record) -> None:
        self._model = name(settings.get("model")) or self._model
        if "service_tier" in settings:
            self._tier = tier_of(settings["service_tier"])
        if (policy := settings.get("approval_policy")) and not self._is_in_copied_history:
            self._describe(may_ask=policy != "never")

    def _read_event(self, line: Record, event: Record) -> None:
        kind = event.get("type")
        if kind == "token_count":
            self._read_token_count(line, event)
        elif kind == "thread_settings_applied":
            self._read_settings({"service_tier": None} | as_record(event.get("thread_settings")))
        elif self._is_in_copied_history:
            return
        elif kind == "item_completed":
            self._read_finished_item(line, as_record(event.get("item")))
        elif kind == "task_started":
            self._has_task_events, self._window = True, count(event.get("model_context_window"))
            self._read_task_start(line, event)
        elif kind == "task_complete":
            error = as_record(event.get("error"))
            reason = text(error.get("message"))
            self._end_turn(line, ending_of(reason) if error else Ending.FINISHED, reason if error else None)
        elif kind == "turn_aborted":
            if self.trace.sessions.get(self._session).headless and not self._subagent:
                self._end_turn(line, Ending.CUT_OFF, tr("cut off before it finished"))
            else:
                self._end_turn(line, Ending.FINISHED, None)
        elif not self._has_task_events and not self._subagent:  # older versions have only the messages
            if kind == "user_message":
                self._begin_turn(line)
            elif kind == "agent_message":
                self._turn(line).end(Ending.FINISHED)

    def _read_task_start(self, line: Record, event: Record) -> None:
        if self._subagent:
            return
        trigger = as_record(event.get("turn_attribution")).get("turn_trigger")
        if trigger in ("exec", "user"):  # a thread can be resumed either way
            self._describe(headless=trigger == "exec")
        is_set_off_by_task = event.get("root_turn_id") not in (None, event.get("turn_id"))
        if is_set_off_by_task and self.trace.sessions.peek(self._session):
            self._turn(line).model_answered()
        else:
            self._begin_turn(line)

    def _begin_turn(self, line: Record) -> None:
        self._open_calls.clear()
        self.trace.sessions.begin(self._session, moment(line.get("timestamp")))

    def _end_turn(self, line: Record, ending: Ending, error: str | None) -> None:
        if error is not None:
            self._add(line, Row(status="error", reason=error))
        if self._subagent:
            for call in self._open_calls:
                self._turn(line).tool_answered(call)
        else:
            resets = self._windows.resets if ending is Ending.OUT_OF_QUOTA else None
            self._turn(line).end(ending, None if ending is Ending.CUT_OFF else error, resets)
        self._open_calls.clear()

    def _read_response_item(self, line: Record, item: Record) -> None:
        kind = item.get("type")
        if kind in _CALLS:
            call, turn = _ToolCall(name(item.get("name")) or item["type"].removesuffix("_call")), self._turn(line)
            self._uncounted_calls.append(call)
            if turn.ending and not self._subagent:
                turn.model_answered()
            if call_id := name(item.get("call_id")):
                self._open_calls[call_id] = call
                turn.tool_called(call_id, call.tool, bool(self._subagent) or call.tool in _RUNS_A_SUBAGENT)
            if call.tool == _ASKS_A_PERSON:
                turn.asks_for = call.tool
        elif kind in _OUTPUTS and (call := self._open_calls.pop(call_id := name(item.get("call_id")) or "", None)):
            self._turn(line).tool_answered(call_id)
            if type(output := item.get("output")) is str and _FAILED_OUTPUT.match(output):
                self._fail(call)

    def _read_finished_item(self, line: Record, item: Record) -> None:
        kind, status = item.get("type"), item.get("status")
        if kind == "HookPrompt" and not self._subagent:
            self._turn(line).end(Ending.FINISHED)
            self._describe(fed_by_hook=True)
            self._begin_turn(line)
        elif kind in _TOOL_ITEMS and status in ("failed", "declined") and self._open_calls:
            # What the `exec` tool runs has an id of its own, so it is taken for the latest call's.
            call = self._open_calls.get(name(item.get("id")) or "") or next(reversed(self._open_calls.values()))
            self._fail(call)
            if status == "declined":
                self._turn(line).tool_denied(call.tool)

    def _fail(self, call: _ToolCall) -> None:
        if call.position is not None and not call.has_failed:
            row = self.trace.edit(call.position)
            row.failed_tools = (*(row.failed_tools or ()), call.tool)
        call.has_failed = True

    def _read_token_count(self, line: Record, event: Record) -> None:
        info = as_record(event.get("info"))
        before = self._total
        if info:
            total = as_record(info.get("total_token_usage"))
            self._total = total.get("input_tokens"), total.get("output_tokens")
        if self._is_in_copied_history:
            return
        if self._total != before:  # a new reading of the quota repeats the counts
            last = self.checked_usage(as_record(info.get("last_token_usage")))
            if last.input or last.output:
                recorded, self._recorded = self._recorded, None
                if recorded is None or (recorded.input, recorded.output) != (last.input, last.output):
                    self._add(line, last.fill(Row()))
        self.trace.set_window(self._model, count(info.get("model_context_window")))
        if limits := as_record(event.get("rate_limits")):
            self._windows.read(self.trace, limits, moment(line.get("timestamp")))

    def _add(self, line: Record, row: Row, key: str | None = None) -> None:
        row.time, row.model, row.agent = moment(line.get("timestamp")), row.model or self._model, self._subagent
        row.tier, row.provider = self._tier, self._header.provider
        row.flags = self._next_flags | (ASIDE if self._subagent else 0)
        self.trace.sessions.current(self._session, row.time)
        position = self._last_step = self.trace.append(row, key, self._session)
        if row.model not in self.trace.windows:  # a `token_count` has it too, but only once the tools have answered
            self.trace.set_window(row.model, self._window)
        if calls := self._uncounted_calls:
            row.tools = tuple([call.tool for call in calls])
            row.failed_tools = tuple([call.tool for call in calls if call.has_failed]) or None
            for call in calls:
                call.position = position
            if self.file is None and _STARTS_A_SUBAGENT in row.tools:
                row.flags |= INPUT_IS_FLOOR  # it is read alone, and the subagent has a rollout of its own
        self._uncounted_calls, self._next_flags = [], 0
