"""`codex exec --json`: each turn is a cycle, and its usage is the thread's running total."""

from ...model.fields import INPUT_IS_FLOOR, Row
from ...model.sessions import Ending, Session, Turn
from ...model.trace import Kind, Trace
from ...model.usage import Usage
from ...model.values import Record, name, text
from ...model.values import record as as_record
from ...reading.formats.base import RecordFormat
from ...text.i18n import tr
from .limits import ending_of

_SUBAGENT_ITEM = "collab_tool_call"
_TOOL_ITEMS = ("command_execution", "file_change", "mcp_tool_call", "web_search", _SUBAGENT_ITEM)


class ThreadTotals(dict[str, Usage]):
    """The last total of each thread. The files of one trace share it."""


class CodexExec(RecordFormat):
    kind = Kind("codex-exec", "cycle")

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        super().__init__(trace, file)
        self._thread = file or "codex"
        self._totals = trace.memory(ThreadTotals)
        self._row: Row | None = None  # of the open turn
        self._is_expecting_turn = False
        self._cut_off: list[tuple[str, int]] = []  # the thread and the position of each

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        return record.get("type") in ("thread.started", "turn.started", "turn.completed", "turn.failed")

    def read_record(self, record: Record) -> None:
        match record.get("type"):
            case "item.completed":
                self._read_item(as_record(record.get("item")), is_done=True)
            case "item.started":
                self._read_item(as_record(record.get("item")), is_done=False)
            case "thread.started":
                self._cut_off_open_turn()
                self._thread, self._is_expecting_turn = name(record.get("thread_id")) or self._thread, True
            case "turn.started":
                self._cut_off_open_turn()
                self._open_turn()
            case "turn.completed":
                self._close_turn(self.checked_usage(as_record(record.get("usage"))), None)
            case "turn.failed":
                self._close_turn(Usage(), text(as_record(record.get("error")).get("message")))
            case "error" if self._row and (said := text(record.get("message"))).startswith("Reconnecting"):
                self._turn().retried(said.partition(" (")[2].removesuffix(")") or None)
            case _:
                pass

    def _turn(self) -> Turn:
        return self.trace.sessions.current(self._thread, None)

    def _open_turn(self) -> Row:
        sessions = self.trace.sessions
        prompts = sessions.by_id[self._thread].prompts if self._thread in sessions.by_id else 0
        session = Session(self._thread, headless=True, may_ask=False, prompts=prompts + 1)
        self._row, self._is_expecting_turn = Row(turn=sessions.begin_in(session, None).index), False
        return self._row

    def _read_item(self, item: Record, is_done: bool) -> None:
        kind = item.get("type")
        if kind == "error" or not (self._row or self._is_expecting_turn):  # a warning, or a line after the turn
            return
        row = self._row or self._open_turn()
        turn = self._turn()
        if turn.retries:
            turn.model_answered()
        if kind not in _TOOL_ITEMS:
            return
        call, tool = name(item.get("id")) or "", name(item.get("tool")) or item["type"]
        if kind == _SUBAGENT_ITEM:
            row.flags |= INPUT_IS_FLOOR  # the thread's total leaves out its subagents
        if not is_done:
            turn.tool_called(call, tool, is_delegated=kind == _SUBAGENT_ITEM)
            return
        turn.tool_answered(call)
        row.tools = (*(row.tools or ()), tool)
        if (status := item.get("status")) == "declined":
            turn.tool_denied(tool)
        if status in ("failed", "declined"):
            row.failed_tools = (*(row.failed_tools or ()), tool)

    def _cut_off_open_turn(self) -> None:
        """A process that is killed writes no closing line, and so no usage."""
        if row := self._row:
            row.status, row.reason, self._row = "error", tr("cut off before it finished"), None
            self._turn().end(Ending.CUT_OFF)
            self._cut_off.append((self._thread, self.trace.append(row)))

    def _close_turn(self, total: Usage, error: str | None) -> None:
        if self._cut_off and not (self._row or self._is_expecting_turn):
            # It was not killed after all: several processes write to this file at once.
            self._thread, position = self._cut_off.pop()
            row = self.trace.edit(position)
        else:
            row = self._row or self._open_turn()
            self.trace.append(row)
        self._row = None
        before = self._totals.get(self._thread)
        if total.input is not None:
            self._totals[self._thread] = total
        (total.minus(before) if before and total.covers(before) else total).fill(row)
        row.flags |= 0 if error is None else INPUT_IS_FLOOR  # a failed turn's calls were billed, and have no usage
        row.status, row.reason = ("ok", None) if error is None else ("error", error)
        self._turn().end(Ending.FINISHED if error is None else ending_of(error), error)
