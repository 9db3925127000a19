"""Claude Code's transcripts and `stream-json`: each model call is a step, written over several lines."""

from collections import defaultdict

from ...model.fields import ASIDE, COMPACTED, OUTPUT_IS_FLOOR, Row
from ...model.trace import Adjustment, Kind, Share, Trace
from ...model.values import Record, count, moment, name, records, text
from ...model.values import record as as_record
from ...reading.formats.base import RecordFormat
from .results import Meter, Spent, result_error, result_row

_SYNTHETIC = "<synthetic>"


class ClaudeSteps(RecordFormat):
    kind = Kind("claude", "step")

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        super().__init__(trace, file)
        self._meter = Meter(trace)
        self._open_tools: dict[str | None, tuple[int, str]] = {}
        self._agent_types: dict[str | None, str] = {}
        self._turns: defaultdict[str | None, list[int]] = defaultdict(list)  # a stream's rows awaiting their result
        self._streaming: dict[str | None, int] = {}
        self._compacted: set[str | None] = set()
        self._main_agent: str | None = None
        self._last_usage: tuple[int, Record] | None = None

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        kind = record.get("type")
        if kind == "assistant" and "usage" in as_record(record.get("message")):
            return True
        has_session = "sessionId" in record or "session_id" in record
        return (
            kind == "file-history-snapshot"
            or "leafUuid" in record
            or (has_session and kind in ("user", "system", "queue-operation"))
        )

    def read_record(self, record: Record) -> None:
        match record.get("type"):
            case "assistant":
                self._read_call(record, as_record(record.get("message")))
            case "user":
                self._read_tool_results(as_record(record.get("message")))
            case "stream_event":
                self._read_event(record, as_record(record.get("event")))
            case "system" if record.get("subtype") == "compact_boundary":
                self._compacted.add(self._agent(record))
            case "result":
                self._read_result(record)
            case _:
                pass

    def _agent(self, line: Record) -> str | None:
        """The subagent that wrote a line; None for the main agent."""
        if line.get("isSidechain") is True:
            agent = name(line.get("agentId"))
            if self.file is None and not self.trace.next_position:
                self._main_agent = agent  # a subagent's own file was opened, so it is the subject
            return None if agent and agent == self._main_agent else agent or "subagent"
        parent = line.get("parent_tool_use_id")
        return None if parent is None else self._agent_types.get(name(parent)) or name(parent)

    def _read_call(self, line: Record, message: Record) -> int | None:
        failed = line.get("isApiErrorMessage") or line.get("is_api_error_message") or line.get("error")
        synthetic = message.get("model") == _SYNTHETIC
        if not failed and (synthetic or not message):
            return None
        key = name(message.get("id"))
        position = self.trace.keys.get(key)
        if position is None:
            position = self._start_call(line, key)
        row = self.trace.edit(position)
        if failed:
            # Only a synthetic message is the client speaking; any other holds the model's reply.
            said = [block.get("text") for block in records(message.get("content"))] if synthetic else []
            row.status, row.reason = "error", text(said[0] if said else line.get("error"))
        if synthetic:
            row.flags &= ~OUTPUT_IS_FLOOR
        else:
            written = position, as_record(message.get("usage"))
            if written != self._last_usage:  # most lines only repeat it
                self._last_usage, usage = written, self.checked_usage(written[1])
                if (usage.output or 0) >= (row.output or 0) and (usage.input or not row.input):
                    usage.fill(row)
                row.model = row.model or name(message.get("model"))
            self._read_tool_calls(message, position, row)
        return position

    def _start_call(self, line: Record, key: str | None) -> int:
        agent = self._agent(line)
        row = Row(time=moment(line.get("timestamp")), agent=agent, flags=ASIDE if agent else 0)
        if agent in self._compacted:
            self._compacted.remove(agent)
            row.flags |= COMPACTED
        session = name(line.get("sessionId") or line.get("session_id"))
        position = self.trace.append(row, key, session)
        if "session_id" in line and "sessionId" not in line:
            row.flags |= OUTPUT_IS_FLOOR
            self._turns[session].append(position)
        return position

    def _read_tool_calls(self, message: Record, position: int, row: Row) -> None:
        for block in records(message.get("content")):
            if block.get("type") in ("tool_use", "server_tool_use") and (tool := name(block.get("name"))):
                call = name(block.get("id"))
                if call and self.trace.keys.get(call) == position:
                    continue  # the line was written twice
                self.trace.keys[call or ""] = position
                self._open_tools[call] = position, tool
                row.tools = (*(row.tools or ()), tool)
                if kind := name(as_record(block.get("input")).get("subagent_type")):
                    self._agent_types[call] = kind

    def _read_tool_results(self, message: Record) -> None:
        for block in records(message.get("content")):
            call = self._open_tools.pop(name(block["tool_use_id"]), None) if "tool_use_id" in block else None
            if call and block.get("is_error") is True:
                row = self.trace.edit(call[0])
                row.failed_tools = (*(row.failed_tools or ()), call[1])

    def _read_event(self, line: Record, event: Record) -> None:
        """With `--include-partial-messages`, a call's last event has its true output."""
        parent = name(line.get("parent_tool_use_id"))
        if event.get("type") == "message_start":
            if (position := self._read_call(line, as_record(event.get("message")))) is not None:
                self._streaming[parent] = position
        elif event.get("type") == "message_delta" and parent in self._streaming:
            output = count(as_record(event.get("usage")).get("output_tokens"))
            if output is not None:
                row = self.trace.edit(self._streaming[parent])
                row.output, row.flags = output, row.flags & ~OUTPUT_IS_FLOOR

    def _read_result(self, result: Record) -> None:
        """A result's totals replace those of its turn's steps, which lack most output and some subagent calls."""
        spent = self._meter.read(result)
        if spent is None:
            return
        session = name(result.get("session_id"))
        turn = self._turns.pop(session, [])
        error = result_error(result)
        if not turn:
            if error or spent.usage.input:
                row = result_row(result, spent)
                row.flags |= ASIDE  # a whole turn's input is not the size of a context
                self.trace.append(row)
            return
        if error and self.trace.edit(turn[-1]).status != "error":
            self.trace.append(Row(status="error", reason=error), conversation=session)
        if spent.usage.input:
            shares = self._beyond_rows(spent, turn)
            self.trace.adjust(Adjustment(self.trace.next_position - 1, shares, spent.usd, tuple(turn)))

    def _beyond_rows(self, spent: Spent, turn: list[int]) -> tuple[Share, ...]:
        rows = [self.trace.edit(position) for position in turn]
        if not spent.shares:
            rows = [row for row in rows if not row.flags & ASIDE]  # plain `usage` is the main loop's alone
        usage = spent.usage
        whole = Share(rows[0].model if rows else None, usage.input or 0, usage.output or 0, usage.cache_read or 0)
        counted = [Share(row.model, -(row.input or 0), -(row.output or 0), -(row.cache_read or 0)) for row in rows]
        return (*(spent.shares or [whole._replace(usd=spent.usd)]), *counted)
