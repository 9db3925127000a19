"""`codex exec --json`: each turn is a cycle, and its usage is the thread's running total."""

from ...model.fields import Row
from ...model.trace import Kind, Trace
from ...model.usage import Usage
from ...model.values import Record, name, text
from ...model.values import record as as_record
from ...reading.formats.base import RecordFormat

_TOOL_ITEMS = ("command_execution", "file_change", "mcp_tool_call", "collab_tool_call", "web_search")


class CodexExec(RecordFormat):
    kind = Kind("codex-exec", "cycle")

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        super().__init__(trace, file)
        self._thread: str | None = None
        self._totals: dict[str | None, Usage] = {}
        self._tools: list[str] = []
        self._failed: list[str] = []

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        return record.get("type") in ("thread.started", "turn.started", "turn.completed", "turn.failed")

    def read_record(self, record: Record) -> None:
        match record.get("type"):
            case "thread.started":
                self._thread = name(record.get("thread_id"))
            case "turn.started":
                self._tools, self._failed = [], []
            case "item.completed":
                self._read_item(as_record(record.get("item")))
            case "turn.completed":
                total = self.checked_usage(as_record(record.get("usage")))
                before = self._totals.get(self._thread, Usage())
                if total.input is not None:
                    self._totals[self._thread] = total
                self._end_turn((total.minus(before) if total.covers(before) else total).fill(Row()))
            case "turn.failed":
                self._end_turn(Row(status="error", reason=text(as_record(record.get("error")).get("message"))))
            case _:
                pass

    def _read_item(self, item: Record) -> None:
        if item.get("type") in _TOOL_ITEMS:
            tool = name(item.get("tool")) or item["type"]
            self._tools.append(tool)
            if item.get("status") == "failed":
                self._failed.append(tool)

    def _end_turn(self, row: Row) -> None:
        row.tools, row.failed_tools = tuple(self._tools) or None, tuple(self._failed) or None
        self._tools, self._failed = [], []
        self.trace.append(row)
