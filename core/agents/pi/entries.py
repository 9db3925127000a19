"""pi's stored sessions and its `--mode json` output, which have the same header and the same messages."""

from ...model.fields import OUTPUT_IS_FLOOR, Row
from ...model.trace import Kind, Trace
from ...model.unread import UnreadCause
from ...model.usage import Usage
from ...model.values import Record, amount, count, is_nothing, moment, name, records, text
from ...model.values import record as as_record
from ...reading.formats.base import RecordFormat
from ..recorder import Recorder, billed

_COUNTS = ("input", "output", "cacheRead", "cacheWrite", "cacheWrite1h")
_RUNS_A_SUBAGENT = "subagent"  # the tool of pi's own example extension


def is_header(record: Record) -> bool:
    return record.get("type") == "session" and "id" in record and type(record.get("cwd")) is str


class PiEntries(RecordFormat):
    kind = Kind("pi", "step")

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        super().__init__(trace, file)
        self._session = Recorder(trace, file or "pi")  # until a header names it
        self._forked: float | None = None
        self._has_header = False

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        if record.get("type") in ("message", "message_start", "message_update", "message_end", "turn_end"):
            message = as_record(record.get("message"))
            return "stopReason" in message and "cacheRead" in as_record(message.get("usage"))
        return is_header(record)

    def owns(self, record: Record) -> bool:
        return "parentId" in record or record.get("type") == "message_update" or super().owns(record)

    def read_record(self, record: Record) -> None:
        time = moment(record["timestamp"]) if "timestamp" in record else None
        kind = record.get("type")
        # Events and copies with counts come before the first call of its own, and would pass for usage objects.
        self.is_certain = self._has_header and (kind == "agent_start" or "parentId" in record)
        if kind == "session":
            self._read_header(record, time)
        elif not (self._forked and time and time < self._forked):  # a fork begins with copies of older entries
            self._read_entry(kind, record, time)

    def _read_header(self, header: Record, time: float | None) -> None:
        if is_header(header):
            self._session = Recorder(self.trace, name(header["id"]) or "pi")
            self._session.describe(folder=header["cwd"], may_ask=False)
            self._forked, self._has_header = time if header.get("parentSession") else None, True

    def _read_entry(self, kind: object, entry: Record, time: float | None) -> None:
        session = self._session
        match kind:
            case "message" | "message_end":
                self._read_message(as_record(entry.get("message")), time)
            case "agent_start":
                session.describe(headless=True)
            case "auto_retry_start" | "context_edit":
                session.retried(time)
            case "compaction":
                self._read_compaction(entry, time)
            case "compaction_end" if result := as_record(entry.get("result")):
                self._read_compaction(result, session.turn(None).last_line)
            case "usage" | "branch_summary":
                self._read_side_call(entry, name(entry.get("kind")) or "branch summary", time)
            case "entry_appended" if (appended := as_record(entry.get("entry"))).get("type") == "usage":
                self.read_record(appended)
            case _:
                pass

    def _read_message(self, message: Record, time: float | None) -> None:
        session, began = self._session, moment(message.get("timestamp"))
        match message.get("role"):
            case "user":
                # A message that steers the agent was typed before the lines that it follows.
                steers = session.is_open and began and began < (session.turn(None).last_line or 0)
                if not steers:
                    session.prompted(time or began)
            case "assistant":
                seconds = (amount(message.get("durationMs")) or 0) / 1000
                self._read_answer(message, Row(time=time or (began and began + seconds), seconds=seconds or None))
            case "toolResult":
                call, failed = name(message.get("toolCallId")) or "", message.get("isError") is True
                session.tool_answered(call, time or began, failed)
                self._read_side_call(message, name(message.get("toolName")) or "tool", time or began)
            case _:
                pass

    def _read_answer(self, message: Record, row: Row) -> None:
        session, why = self._session, message.get("stopReason")
        self._fill(row, message)
        if why == "error":
            session.failed(row, text(message.get("errorMessage")) or "error")
            return
        if why == "aborted":
            if row.input:
                row.flags |= OUTPUT_IS_FLOOR
                session.step(row)
            session.finished(row.time)
            return
        position = session.step(row)
        calls = [block for block in records(message.get("content")) if block.get("type") == "toolCall"]
        for call in calls:
            tool = name(call.get("name")) or "?"
            session.tool_called(position, name(call.get("id")) or tool, tool, row.time, tool == _RUNS_A_SUBAGENT)
        if not calls and why != "deferred":
            session.finished(row.time)

    def _read_compaction(self, compaction: Record, time: float | None) -> None:
        if "usage" in compaction:
            self._read_side_call(compaction, "compaction", time)
        else:
            self._session.left_out_a_call(after_last_step=True)
        self._session.compacted()

    def _read_side_call(self, entry: Record, agent: str, time: float | None) -> None:
        if "usage" in entry:
            row = self._fill(Row(time=time), entry)
            if row.input is not None:
                self._session.aside(row, agent)

    def _fill(self, row: Row, entry: Record) -> Row:
        """pi's input leaves out the cache, and its output holds the reasoning."""
        usage = as_record(entry.get("usage"))
        fresh, output, read, written, written_1h = counts = [count(usage.get(key)) for key in _COUNTS]
        if None in counts[:2] and not all(is_nothing(usage.get(key)) for key in _COUNTS[:2]):
            self.unread(self.line, UnreadCause.BAD_COUNT)
        row.model, row.provider = name(entry.get("model")), name(entry.get("provider"))
        row.usd = amount(as_record(usage.get("cost")).get("total"))
        tokens = None if fresh is None else fresh + (read or 0) + (written or 0)
        return billed(Usage(tokens, output, read, written, written_1h), row)
