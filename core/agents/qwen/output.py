"""`qwen -p` with `--output-format json` or `stream-json`. It has Claude Code's shapes, but input includes the cache."""

from ...model.fields import INPUT_IS_FLOOR, Row
from ...model.sessions import Ending
from ...model.shares import Adjustment
from ...model.trace import Kind, Trace
from ...model.usage import Usage
from ...model.values import Record, count, name, records, text
from ...model.values import record as as_record
from ...reading.formats.base import RecordFormat
from ..recorder import Recorder, billed
from .tools import RUNS_A_SUBAGENT

_USAGE_KEYS = frozenset({"input_tokens", "output_tokens", "cache_read_input_tokens", "total_tokens"})


def _has_cache_inside(usage: Record) -> bool:
    total = count(usage.get("total_tokens"))
    parts = (count(usage.get("input_tokens")) or 0) + (count(usage.get("output_tokens")) or 0)
    return total == parts and usage.keys() <= _USAGE_KEYS


class _Session(Recorder):
    def __init__(self, trace: Trace, session: str) -> None:
        super().__init__(trace, session)
        self.model: str | None = None
        self.steps: list[int] = []  # since the last result
        self.uncounted_step: int | None = None  # of a call whose usage is still to come, on its last message
        self.reported = Usage()  # by the last result


class QwenOutput(RecordFormat):
    kind = Kind("qwen-json", "step")

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        super().__init__(trace, file)
        self._sessions = trace.memory(dict[str, _Session])  # a session can go on in another file

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        if "session_id" not in record:
            return False
        match record.get("type"):
            case "system":
                return "qwen_code_version" in record
            case "assistant":
                message = as_record(record.get("message"))
                usage, has_one_id = as_record(message.get("usage")), message.get("id", "") == record.get("uuid")
                return _has_cache_inside(usage) or (has_one_id and usage.keys() <= _USAGE_KEYS)
            case "result" if "subtype" in record and "modelUsage" not in record and "total_cost_usd" not in record:
                return _has_cache_inside(as_record(record.get("usage"))) or "message" in as_record(record.get("error"))
            case _:
                return False

    def owns(self, record: Record) -> bool:
        return "session_id" in record and "total_cost_usd" not in record

    def read_record(self, record: Record) -> None:
        if not (key := name(record.get("session_id"))):
            return
        if key not in self._sessions:
            self._sessions[key] = _Session(self.trace, key)
            self._sessions[key].describe(headless=True, may_ask=False)
        session = self._sessions[key]
        is_main = record.get("parent_tool_use_id") is None  # a subagent's lines have no counts; the result has them
        match record.get("type"):
            case "system":
                self._read_notice(session, record)
            case "assistant" if is_main:
                self._read_message(session, as_record(record.get("message")))
            case "user" if is_main:
                session.uncounted_step = None
                for block in records(as_record(record.get("message")).get("content")):
                    if call := name(block.get("tool_use_id")):
                        session.tool_answered(call, None, failed=block.get("is_error") is True)
            case "result" if not self._is_a_subagents(session, record):
                self._read_result(session, record)
            case _:
                pass

    def _read_notice(self, session: _Session, notice: Record) -> None:
        if notice.get("subtype") == "init":
            self.is_certain = "qwen_code_version" in notice
            session.model, session.uncounted_step = name(notice.get("model")), None
            session.describe(folder=cwd if type(cwd := notice.get("cwd")) is str else None)
            session.prompted(None)
        elif notice.get("subtype") == "retry" and "attempt" in as_record(notice.get("data")):  # a second ends the wait
            session.turn(None).retried(None)

    def _read_message(self, session: _Session, message: Record) -> None:
        """A call is a message for each run of blocks of one type, and only its last has the usage."""
        usage = self.checked_usage(as_record(message.get("usage")))
        calls = [block for block in records(message.get("content")) if block.get("type") == "tool_use"]
        key = name(message.get("id"))
        if not (usage.input or usage.output or calls) or (key and key in self.trace.keys):
            return
        if not session.is_open:
            session.prompted(None)
        session.model = name(message.get("model")) or session.model
        position = session.uncounted_step
        if position is None:
            position = session.step(Row(model=session.model), key)
            session.steps.append(position)
        row = billed(usage, self.trace.edit(position))
        session.uncounted_step = position if row.input is None else None
        for call in calls:
            tool = name(call.get("name")) or "?"
            session.tool_called(position, name(call.get("id")) or tool, tool, None, tool in RUNS_A_SUBAGENT)
            if tool in RUNS_A_SUBAGENT:
                row.flags |= INPUT_IS_FLOOR

    def _is_a_subagents(self, session: _Session, result: Record) -> bool:
        """A subagent that fails has a result of its own, which names no parent."""
        has_no_cache_count = "cache_read_input_tokens" not in as_record(result.get("usage"))
        return has_no_cache_count and result.get("duration_ms") == 0 and bool(session.steps)

    def _read_result(self, session: _Session, result: Record) -> None:
        if uuid := name(result.get("uuid")):
            if uuid in self.trace.keys:
                return
            self.trace.keys[uuid] = self.trace.next_position
        if not session.is_open:
            session.prompted(None)
        beyond_steps = self._beyond_steps(session, self.checked_usage(as_record(result.get("usage"))))
        for denial in records(result.get("permission_denials")):
            session.turn(None).tool_denied(name(denial.get("tool_name")) or "?")
        if beyond_steps.input and not session.steps:
            session.aside(beyond_steps.fill(Row(model=session.model)), "whole turn")
        elif beyond_steps.input:
            shares, turn = (beyond_steps.share(session.model),), session.turn(None).index
            self.trace.adjust(Adjustment(session.steps[-1], shares, settles=tuple(session.steps), turn=turn))
        if result.get("is_error") is True:
            reason = text(as_record(result.get("error")).get("message")) or text(result.get("subtype")) or "error"
            session.failed(Row(model=session.model), reason)
        else:
            session.turn(None).end(Ending.FINISHED)
        session.steps, session.uncounted_step = [], None

    def _beyond_steps(self, session: _Session, reported: Usage) -> Usage:
        """What subagents and side calls used. A result's usage runs on through a session that is continued."""
        counted = Usage()
        for position in session.steps:
            counted = counted.plus(Usage.of(self.trace.edit(position)))
        before = session.reported
        if reported.input:
            session.reported = reported
        return reported.minus(before).minus(counted)
