"""Makes a row of each model call."""

from collections import deque

from ...model.fields import ASIDE, COMPACTED, INPUT_IS_FLOOR, OUTPUT_IS_FLOOR, Row
from ...model.usage import Call as Counts
from ...model.values import Record, name, record, records
from ...reading.formats.base import RecordFormat
from .account import Settlements
from .conversation import Call, Conversation, is_from_stream
from .counts import read_counts
from .failures import SYNTHETIC, Failure, end_with
from .subagent_names import SubagentNames
from .tools import Tools

_MOST_CALLS_AT_ONCE = 16
_LAST_WORDS = ("end_turn", "stop_sequence", "refusal")
_TOOL_BLOCKS = ("tool_use", "server_tool_use")


class Calls:
    """The calls of one file. `agent` is a subagent's id, or None for the main agent."""

    def __init__(self, reader: RecordFormat) -> None:
        self._reader, self._trace = reader, reader.trace
        self._settlements = self._trace.memory(Settlements)
        self._recent = deque[Call](maxlen=_MOST_CALLS_AT_ONCE)
        self.tools = Tools(self._trace)
        self.is_in_copy = False  # the last prompt or call was one that has been read before, or is a parent's

    def read(
        self, conversation: Conversation, agent: str | None, line: Record, message: Record, time: float | None
    ) -> Call | None:
        """One line of a reply. None if it is a copy."""
        call = conversation.latest_calls.get(agent)
        if call is None or call.id is None or call.id != message.get("id") or self.is_in_copy:
            call = self._find_or_start(conversation, agent, line, message, time)
        elif message.get("usage") != call.written_usage:  # most lines only repeat it
            counts = self._counts(message.get("usage"))
            if _is_other_call(call, counts, line):
                call = self._find_or_start(conversation, agent, line, message, time)
            else:
                call.written_usage = message.get("usage")
                self._revise(call, counts)
        if call is None:
            return None
        turn = conversation.turn(time)
        for block in records(message.get("content")):
            if block.get("type") in _TOOL_BLOCKS:
                self.tools.read_call(conversation, call, block, turn)
        if stop_reason := message.get("stop_reason"):
            if not call.is_final:
                self._finish(conversation, call)
            if stop_reason in _LAST_WORDS and agent is None and conversation.has_spoken_last:
                conversation.agent_stopped(time)
        return call

    def skip_copy(self, conversation: Conversation, message: Record) -> None:
        """A call that the file itself shows to have been made before the fork."""
        position = self._trace.keys.get(_key(message.get("id"), read_counts(record(message.get("usage")))))
        if position is not None:
            conversation.account.pending.append(position)
        elif message.get("model") != SYNTHETIC:
            conversation.account.inherits_unknown = True

    def set_output(self, call: Call, usage: Record) -> None:
        """With `--include-partial-messages`, a call's last event has its true counts, or only those that changed."""
        known = {key: value for key, value in usage.items() if value is not None}
        self._revise(call, self._counts(record(call.written_usage) | known))
        self._trace.edit(call.position).flags &= ~OUTPUT_IS_FLOOR

    def add_failure(
        self, conversation: Conversation, agent: str | None, line: Record, failure: Failure, time: float | None
    ) -> bool:
        """False if it is a copy."""
        message = record(line.get("message"))
        if message and message.get("model") != SYNTHETIC:  # a reply that broke off, with counts
            if (call := self.read(conversation, agent, line, message, time)) is None:
                return False
            position = call.position
        else:
            key = name(message.get("id") or line.get("uuid"))
            key = key and f"{key} {time or conversation.id}"
            self.is_in_copy = key in self._trace.keys
            if self.is_in_copy:
                return False
            position = self._append(conversation, agent, line, Row(time=time), key)
        row = self._trace.edit(position)
        row.status, row.reason = "error", failure.reason
        if agent is None:
            end_with(failure, conversation.turn(time), self._trace)
        return True

    def compacted(self, conversation: Conversation, agent: str | None) -> None:
        """The call that wrote the summary has no line, so the totals are short until they are settled."""
        call = conversation.latest_calls.get(agent)
        if call and call.position not in self._settlements.of_row:
            self._trace.edit(call.position).flags |= INPUT_IS_FLOOR
            conversation.next_flags[agent] = COMPACTED
        else:
            conversation.next_flags[agent] = COMPACTED | INPUT_IS_FLOOR

    def _counts(self, written: object) -> Counts:
        counts = read_counts(record(written))
        if counts.usage.input is None or counts.usage.output is None:
            self._reader.checked_usage(record(written))
        return counts

    def _find_or_start(
        self, conversation: Conversation, agent: str | None, line: Record, message: Record, time: float | None
    ) -> Call | None:
        trace, written = self._trace, message.get("usage")
        counts, request = self._counts(written), line.get("requestId") or line.get("request_id")
        call = Call(message.get("id"), trace.next_position, request, written, counts.usage.input)
        key = _key(call.id, counts)
        if (known := trace.keys.get(key)) is not None:
            if not self.is_in_copy and trace.edit(known).conversation == conversation.id:
                # Another call's lines came between this one's.
                earlier = next((each for each in self._recent if each.position == known), None)
                call.position = known
                self._revise(earlier or call, counts)
                if message.get("stop_reason"):
                    self._finish(conversation, earlier or call)
                return earlier
            # A relay may give two sessions' first calls one id, but a copy keeps its request or its time.
            if self.is_in_copy or (not is_from_stream(line) and (request or time == trace.edit(known).time)):
                conversation.account.pending.append(known)
                self.is_in_copy = True
                return None
        self.is_in_copy = False
        row = counts.fill(Row(time=time, model=name(message.get("model"))))
        if counts.advisors:
            trace.shares[call.position] = counts.shares(row.model)
        if message.get("stop_reason"):
            call.is_final = conversation.has_stop_reasons
        elif conversation.has_stop_reasons or is_from_stream(line):
            row.flags = OUTPUT_IS_FLOOR
        else:
            conversation.without_stop_reason.append(call.position)
        self._append(conversation, agent, line, row, key)
        conversation.latest_calls[agent] = call
        self._recent.append(call)
        return call

    def _append(self, conversation: Conversation, agent: str | None, line: Record, row: Row, key: str | None) -> int:
        if conversation.next_flags:
            row.flags |= conversation.next_flags.pop(agent, 0)
        if agent is None:
            conversation.main_agent_called(line, row.time)
            position = self._trace.append(row, key, conversation.turns_of)
            conversation.account.pending.append(position)
            return position
        log = self._trace.paths.get(self._reader.file or "")
        row.agent, row.flags = self._trace.memory(SubagentNames).of(agent, line, log), row.flags | ASIDE
        conversation.subagent_called(line, row.time)
        position = self._trace.append(row, key, conversation.turns_of)
        if (earlier := conversation.turn_at(row.time)) is not None:
            row.turn = earlier
        conversation.account.add_subagent_row(position, row.turn)
        return position

    def _revise(self, call: Call, counts: Counts) -> None:
        row, usage = self._trace.edit(call.position), counts.usage
        if (usage.output or 0) >= (row.output or 0) and (usage.input or not row.input):
            counts.fill(row)
            if counts.advisors:
                self._trace.shares[call.position] = counts.shares(row.model)
            self._settlements.row_changed(call.position)
        if call.id and usage.input != call.input:
            self._trace.keys[_key(call.id, counts)] = call.position
            call.input = row.input

    def _finish(self, conversation: Conversation, call: Call) -> None:
        """The line with the stop reason has the call's true output. A log that has such lines can lack one."""
        call.is_final = True
        if not conversation.has_stop_reasons:
            conversation.has_stop_reasons = True
            for position in conversation.without_stop_reason:
                self._trace.edit(position).flags |= OUTPUT_IS_FLOOR
        self._trace.edit(call.position).flags &= ~OUTPUT_IS_FLOOR


def _key(message_id: object, counts: Counts) -> str | None:
    """A relay may give every reply one id, so the input is part of the key."""
    return f"{message_id} {counts.usage.input}" if message_id else None


def _is_other_call(call: Call, counts: Counts, line: Record) -> bool:
    """For a line with the same id. Within one call too, the input can grow until the last line."""
    if not call.input or not counts.usage.input or call.input == counts.usage.input:
        return False
    request = line.get("requestId") or line.get("request_id")
    if request and call.request:
        return request != call.request or (call.is_final and call.is_answered)
    return call.is_final or call.is_answered or not record(line.get("message")).get("stop_reason")
