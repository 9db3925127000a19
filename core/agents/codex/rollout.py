"""Codex rollouts: each model call is a step, written as a `token_count`, a `token_usage_record`, or both."""

import re

from ...model.fields import ASIDE, COMPACTED, Row
from ...model.trace import Kind, Trace
from ...model.usage import Usage, read_usage
from ...model.values import Record, count, moment, name, text
from ...model.values import record as as_record
from ...reading.formats.base import RecordFormat

_UUID7 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")
_LINE_TYPES = ("session_meta", "turn_context", "event_msg", "response_item", "token_usage_record")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call")


class CodexRollout(RecordFormat):
    kind = Kind("codex", "step")

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        super().__init__(trace, file)
        self._thread: str | None = None
        self._agent: str | None = None
        self._model: str | None = None
        self._forked = self._in_copied_history = False
        self._first_own_ordinal: int | None = None
        self._total: Usage | None = None
        self._recorded: Usage | None = None  # the last record, until its token_count has gone by
        self._tools: list[str] = []
        self._compacted = False

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        return record.get("type") in _LINE_TYPES and "payload" in record

    def read_record(self, record: Record) -> None:
        kind, payload = record.get("type"), as_record(record.get("payload"))
        if kind == "session_meta":
            self._read_meta(payload)
            return
        event = payload.get("type") if kind == "event_msg" else None
        if self._in_copied_history:
            self._in_copied_history = not self._starts_own_work(record, event, payload)
        if kind == "turn_context":
            self._model = name(payload.get("model")) or self._model
        elif event == "token_count":
            self._read_token_count(record, as_record(payload.get("info")))
        elif self._in_copied_history:
            return
        elif kind == "token_usage_record":
            self._recorded = self.checked_usage(as_record(payload.get("usage")))
            key = name(payload.get("response_id"))
            if key not in self.trace.keys:
                self._add(record, self._recorded.fill(Row()), key)
        elif kind == "response_item" and payload.get("type") in _CALLS:
            self._tools.append(name(payload.get("name")) or payload["type"].removesuffix("_call"))
        elif kind == "compacted":
            self._compacted = True
        elif event == "task_complete" and (error := as_record(payload.get("error"))):
            self._add(record, Row(status="error", reason=text(error.get("message"))))

    def _read_meta(self, meta: Record) -> None:
        if self._in_copied_history or self._forked:
            return  # the parent's, copied into a fork
        self._thread = name(meta.get("id")) or self.file or ""
        self._first_own_ordinal = count(meta.get("subagent_history_start_ordinal"))
        self._forked = bool(meta.get("forked_from_id"))
        sortable = self._forked and bool(_UUID7.match(self._thread))
        self._in_copied_history = self._first_own_ordinal is not None or sortable
        if self.file and self.trace.next_position and "subagent" in as_record(meta.get("source")):
            self._agent = name(meta.get("agent_nickname")) or "subagent"

    def _starts_own_work(self, line: Record, event: object, payload: Record) -> bool:
        ordinal = count(line.get("ordinal"))
        if self._first_own_ordinal is not None and ordinal is not None:
            return ordinal >= self._first_own_ordinal
        # UUIDv7s sort by time, so the fork's own turns are those that sort after its thread id.
        turn = text(payload.get("turn_id"))
        return event == "task_started" and (not _UUID7.match(turn) or turn > (self._thread or ""))

    def _read_token_count(self, line: Record, info: Record) -> None:
        if not info:
            return
        total, before = read_usage(as_record(info.get("total_token_usage"))), self._total
        self._total = total
        if self._in_copied_history:
            return
        self.trace.set_window(self._model, count(info.get("model_context_window")))
        last = self.checked_usage(as_record(info.get("last_token_usage")))
        if total != before and (last.input or last.output):
            recorded, self._recorded = self._recorded, None
            if recorded is None or recorded[:2] != last[:2]:
                self._add(line, last.fill(Row()))

    def _add(self, line: Record, row: Row, key: str | None = None) -> None:
        row.time, row.model, row.agent = moment(line.get("timestamp")), self._model, self._agent
        row.tools = tuple(self._tools) or None
        row.flags = (ASIDE if self._agent else 0) | (COMPACTED if self._compacted else 0)
        self._tools, self._compacted = [], False
        self.trace.append(row, key, self._thread)
