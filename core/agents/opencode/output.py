"""`opencode run --format json`: the parts of the main agent's messages, each once it is complete."""

from ...model.fields import ASIDE, INPUT_IS_FLOOR, Row
from ...model.trace import Kind, Trace
from ...model.unread import UnreadCause
from ...model.values import Record, moment, name
from ...model.values import record as as_record
from ...reading.formats.base import RecordFormat
from ..recorder import Recorder
from .messages import (
    RUNS_A_SUBAGENT,
    Tool,
    ends_the_turn,
    error_message,
    has_bad_count,
    read_tool,
    usage_row,
    with_tools,
)


class _Session(Recorder):
    def __init__(self, trace: Trace, session: str) -> None:
        super().__init__(trace, session)
        self.message: str | None = None  # of the step that is under way
        self.tools: list[Tool] = []


class OpencodeOutput(RecordFormat):
    kind = Kind("opencode-json", "step")

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        super().__init__(trace, file)
        self._sessions: dict[str, _Session] = {}

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        return "sessionID" in record and "type" in record and ("part" in record or "error" in record)

    def read_record(self, record: Record) -> None:
        if not (key := name(record.get("sessionID"))):
            return
        if key not in self._sessions:
            self._sessions[key] = _Session(self.trace, key)
            self._sessions[key].describe(headless=True, may_ask=False)
            self._sessions[key].left_out_a_call()  # the one for its title
        session, part, time = self._sessions[key], as_record(record.get("part")), moment(record.get("timestamp"))
        match record.get("type"):
            case "step_start":
                self._read_start(session, name(part.get("messageID")), time)
            case "tool_use":
                tool = read_tool(part)
                session.tools.append(tool)
                session.tool_called(None, tool.call, tool.name, tool.started or time, tool.name == RUNS_A_SUBAGENT)
                session.tool_answered(tool.call, tool.ended or time, denied=tool.is_denied)
            case "step_finish":
                self._read_finish(session, part, time)
            case "text" if as_record(part.get("metadata")).get("compaction_continue"):
                self._read_compaction(session, time)
            case "error":
                self._read_error(session, error_message(as_record(record.get("error"))), time)
            case _:
                pass

    def _read_start(self, session: _Session, message: str | None, time: float | None) -> None:
        """The output shows no prompts. A step that starts after the end, or in place of another, is a new run's."""
        was_cut_off = session.message not in (None, message)
        if was_cut_off:
            session.step(with_tools(Row(time=session.turn(None).last_line, flags=INPUT_IS_FLOOR), session.tools))
        if was_cut_off or not session.is_open:
            session.prompted(time)
        session.turn(time)
        session.message, session.tools = message, []

    def _read_finish(self, session: _Session, part: Record, time: float | None) -> None:
        key, tools = name(part.get("id")), session.tools
        session.message, session.tools = None, []
        if key and key in self.trace.keys:
            return
        if has_bad_count(part):
            self.unread(self.line, UnreadCause.BAD_COUNT)
        row = with_tools(usage_row(part), tools)
        row.time = time
        if RUNS_A_SUBAGENT in (row.tools or ()):
            row.flags |= INPUT_IS_FLOOR  # a subagent's calls are not in the output
        session.step(row, key)
        if ends_the_turn(part.get("reason"), tools):
            session.finished(time)

    def _read_compaction(self, session: _Session, time: float | None) -> None:
        """Only now does it show that the last step wrote a summary, and that the turn goes on."""
        if session.last_step is not None:
            row = self.trace.edit(session.last_step)
            row.agent, row.flags = "compaction", row.flags | ASIDE
        session.turn(time).model_answered()
        session.compacted()

    def _read_error(self, session: _Session, reason: str | None, time: float | None) -> None:
        if not session.is_open:
            session.prompted(time)
        if reason:
            session.failed(with_tools(Row(time=time), session.tools), reason)
        else:
            session.finished(time)
        session.message, session.tools = None, []
