"""Makes a row of each model call, and notes its tools."""

from collections.abc import Callable

from ...model.fields import ASIDE, COMPACTED, INPUT_IS_FLOOR, OUTPUT_IS_FLOOR, Row
from ...model.sessions import Turn
from ...model.trace import Trace
from ...model.usage import Call as Counts
from ...model.values import Record, name, record, records
from .account import Settlements
from .conversation import Call, Conversation, Conversations
from .failures import SYNTHETIC, Failure

_LAST_WORDS = ("end_turn", "stop_sequence", "refusal")
_RUNS_A_SUBAGENT = ("Agent", "Task")
_ASKS_A_PERSON = ("AskUserQuestion", "ExitPlanMode")


class Calls:
    """The calls of one file. `agent` is a subagent's id, or None for the main agent."""

    def __init__(self, trace: Trace, read_counts: Callable[[Record], Counts]) -> None:
        self._trace, self._read_counts = trace, read_counts
        self._settlements = trace.memory(Settlements)
        self._agent_types = trace.memory(Conversations).agent_types
        self.open_tools: dict[str, tuple[Call, str]] = {}
        self.agent_names: dict[str | None, str] = {}
        self.is_in_copy = False  # the last prompt or call was one that another file has too

    def read(
        self, conversation: Conversation, agent: str | None, line: Record, message: Record, time: float | None
    ) -> Call | None:
        """One line of a reply. None if it is a copy."""
        key, usage = message.get("id"), message.get("usage")
        call = conversation.latest_calls.get(agent)
        if call is None or key is None or call.id != key or self.is_in_copy:
            call = None
        if call is None or usage != call.written_usage:  # most lines only repeat it
            counts = self._read_counts(record(usage))
            if call is None or _is_other_call(call, counts, line):
                call = self._find_or_start(conversation, agent, line, message, counts, time)
                if call is None:
                    return None
            call.written_usage = usage
            self._count(call, counts)
        turn = conversation.turn(time)
        for block in records(message.get("content")):
            if (kind := block.get("type")) == "tool_use" or kind == "server_tool_use":
                self._read_tool_call(conversation, agent, call, block, turn)
        if stop_reason := message.get("stop_reason"):
            if not call.is_final:
                self._finish(conversation, call)
            if agent is None and stop_reason in _LAST_WORDS and not call.tool_ids:
                conversation.agent_stopped(time)
        return call

    def skip_copy(self, conversation: Conversation, message: Record) -> None:
        """A call that the file itself shows to have been made before the fork."""
        position = self._trace.keys.get(_key(message, self._read_counts(record(message.get("usage")))))
        if position is not None:
            conversation.account.pending.append(position)
        elif message.get("model") != SYNTHETIC:
            conversation.account.inherits_unknown = True

    def _find_or_start(
        self,
        conversation: Conversation,
        agent: str | None,
        line: Record,
        message: Record,
        counts: Counts,
        time: float | None,
    ) -> Call | None:
        trace, key, request = self._trace, _key(message, counts), _request(line)
        position = trace.keys.get(key)
        if position is not None:
            row = trace.edit(position)
            if row.conversation == conversation.id and not self.is_in_copy:  # its lines are not next to each other
                return Call(message["id"], position, request, is_final=not row.flags & OUTPUT_IS_FLOOR)
            # A relay may give the same id to two sessions' first calls, but a copy keeps its time or its request.
            if self.is_in_copy or request or time in (None, row.time):
                conversation.account.pending.append(position)
                self.is_in_copy = True
                return None
        self.is_in_copy = False
        row = Row(time=time, model=name(message.get("model")))
        if "sessionId" not in line and "session_id" in line:
            row.flags = OUTPUT_IS_FLOOR  # a stream's count is a placeholder
        elif not message.get("stop_reason"):
            if conversation.has_stop_reasons:
                row.flags = OUTPUT_IS_FLOOR
            else:
                conversation.without_stop_reason.append(trace.next_position)
        call = Call(message.get("id"), self._append(conversation, agent, line, row, key), request)
        conversation.latest_calls[agent] = call
        return call

    def _append(self, conversation: Conversation, agent: str | None, line: Record, row: Row, key: str | None) -> int:
        row.flags |= conversation.compacted.pop(agent, 0)
        if not self._trace.sessions.peek(conversation.turns_of):
            conversation.describe(line)
        if agent is None:
            conversation.main_agent_called(row.time)
            position = self._trace.append(row, key, conversation.turns_of)
            conversation.account.pending.append(position)
            return position
        named = name(line.get("attributionAgent") or line.get("subagent_type"))
        row.agent = named or self.agent_names.get(agent) or self._agent_types.get(agent) or agent
        row.flags |= ASIDE
        conversation.turn(row.time).retries = 0
        position = self._trace.append(row, key, conversation.turns_of)
        if (earlier := conversation.turn_at(row.time)) is not None:
            row.turn = earlier
        conversation.account.add_subagent_row(position, row.turn)
        return position

    def _count(self, call: Call, counts: Counts) -> None:
        row, usage = self._trace.edit(call.position), counts.usage
        if (usage.output or 0) >= (row.output or 0) and (usage.input or not row.input):
            counts.fill(row)
            if counts.advisors:
                self._trace.shares[call.position] = counts.shares(row.model)
            self._settlements.row_changed(call.position)
        call.input = row.input

    def _finish(self, conversation: Conversation, call: Call) -> None:
        """The line with the stop reason has the call's true output. A log that has such lines can lack one."""
        call.is_final = True
        if not conversation.has_stop_reasons:
            conversation.has_stop_reasons = True
            for position in conversation.without_stop_reason:
                self._trace.edit(position).flags |= OUTPUT_IS_FLOOR
        self._trace.edit(call.position).flags &= ~OUTPUT_IS_FLOOR

    def set_output(self, call: Call, usage: Record) -> None:
        """With `--include-partial-messages`, a call's last event has its true counts, or only those that changed."""
        known = {key: value for key, value in usage.items() if value is not None}
        self._count(call, self._read_counts(record(call.written_usage) | known))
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
            key = key and f"{key} {time}"
            self.is_in_copy = key in self._trace.keys
            if self.is_in_copy:
                return False
            position = self._append(conversation, agent, line, Row(time=time), key)
        row = self._trace.edit(position)
        row.status, row.reason = "error", failure.reason
        if agent is None:
            conversation.turn(time).end(*failure)
        return True

    def compacted(self, conversation: Conversation, agent: str | None) -> None:
        """The call that wrote the summary has no line, so the totals are short until they are settled."""
        call = conversation.latest_calls.get(agent)
        if call and call.position not in self._settlements.of_row:
            self._trace.edit(call.position).flags |= INPUT_IS_FLOOR
            conversation.compacted[agent] = COMPACTED
        else:
            conversation.compacted[agent] = COMPACTED | INPUT_IS_FLOOR

    def _read_tool_call(
        self, conversation: Conversation, agent: str | None, call: Call, block: Record, turn: Turn
    ) -> None:
        tool, tool_id = name(block.get("name")), name(block.get("id"))
        if not tool or (tool_id and (tool_id in call.tool_ids or self._is_open(tool_id, call))):
            return  # the line was written twice
        row = self._trace.edit(call.position)
        row.tools = (*(row.tools or ()), tool)
        if block["type"] == "server_tool_use":  # the provider runs it within the call
            return
        call.tool_ids += (tool_id,)
        if agent is None:
            conversation.has_spoken_last = False
        if tool_id:
            self.open_tools[tool_id] = call, tool
            turn.tool_called(tool_id, tool, agent is not None or tool in _RUNS_A_SUBAGENT)
        if tool in _ASKS_A_PERSON and conversation.is_headless is False:
            turn.asks_for = tool
        elif tool in _RUNS_A_SUBAGENT and (kind := name((given := record(block.get("input"))).get("subagent_type"))):
            self._agent_types[tool_id] = kind
            if type(prompt := given.get("prompt")) is str:
                self._agent_types[hash(prompt)] = kind

    def _is_open(self, tool_id: str, call: Call) -> bool:
        return tool_id in self.open_tools and self.open_tools[tool_id][0].position == call.position

    def read_tool_result(self, conversation: Conversation, line: Record, block: Record, time: float | None) -> None:
        tool_id = name(block.get("tool_use_id")) or ""
        if (opened := self.open_tools.pop(tool_id, None)) is None:
            return
        call, tool = opened
        call.is_answered = True
        turn = conversation.turn(time)
        asks_for = turn.asks_for
        turn.tool_answered(tool_id)
        if asks_for != tool and any(each.tool == asks_for for each in turn.open_calls.values()):
            turn.asks_for = asks_for  # another call was answered
        if block.get("is_error") is True:
            row = self._trace.edit(call.position)
            row.failed_tools = (*(row.failed_tools or ()), tool)
            if line.get("toolDenialKind") or record(line.get("permissionDecision")).get("decision") == "reject":
                turn.tool_denied(tool)
        elif tool in _RUNS_A_SUBAGENT:
            outcome = record(line.get("toolUseResult"))
            if outcome.get("status") == "async_launched" and (subagent := name(outcome.get("agentId"))):
                conversation.background_agents.add(subagent)


def _key(message: Record, counts: Counts) -> str | None:
    """A relay may give every reply one id, so the input is part of the key."""
    return f"{key} {counts.usage.input}" if (key := name(message.get("id"))) else None


def _request(line: Record) -> object:
    return line.get("requestId") or line.get("request_id")


def _is_other_call(call: Call, counts: Counts, line: Record) -> bool:
    """For a line with the same id. Within one call, the input too can grow until the last line."""
    if not call.input or not counts.usage.input or call.input == counts.usage.input:
        return False
    request = _request(line)
    if request and call.request:
        return request != call.request or (call.is_final and call.is_answered)
    return call.is_final or call.is_answered or not record(line.get("message")).get("stop_reason")
