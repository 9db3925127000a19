"""A call's tools, from the block that asks for one to the line with its result."""

from ...model.sessions import Turn
from ...model.trace import Trace
from ...model.values import Record, name, record
from .conversation import Call, Conversation
from .subagent_names import SubagentNames

_RUNS_A_SUBAGENT = ("Agent", "Task")
_ASKS_A_PERSON = ("AskUserQuestion", "ExitPlanMode")


class Tools:
    """The tool calls of one file."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._open: dict[str, tuple[Call, str]] = {}

    def read_call(self, conversation: Conversation, call: Call, block: Record, turn: Turn) -> None:
        tool, tool_id = name(block.get("name")), name(block.get("id"))
        if not tool or tool_id in call.tool_ids:  # a line can be written twice
            return
        row = self._trace.edit(call.position)
        row.tools = (*row.tools, tool) if row.tools else (tool,)
        if tool_id:
            call.tool_ids += (tool_id,)
        if block["type"] == "server_tool_use":  # the provider runs it within the call
            return
        if not row.agent:
            conversation.has_spoken_last = False
        if tool_id:
            self._open[tool_id] = call, tool
            turn.tool_called(tool_id, tool, bool(row.agent) or tool in _RUNS_A_SUBAGENT)
        if tool in _RUNS_A_SUBAGENT:
            self._trace.memory(SubagentNames).note_start(tool_id, record(block.get("input")))
        elif tool in _ASKS_A_PERSON and conversation.is_headless is False:
            turn.asks_for = tool

    def read_result(self, conversation: Conversation, line: Record, block: Record, time: float | None) -> None:
        tool_id = block["tool_use_id"]
        if type(tool_id) is not str or (opened := self._open.pop(tool_id, None)) is None:
            return
        call, tool = opened
        call.is_answered = True
        turn = conversation.turn(time)
        asks_for = turn.asks_for
        turn.tool_answered(tool_id)
        if asks_for and asks_for != tool and any(each.tool == asks_for for each in turn.open_calls.values()):
            turn.asks_for = asks_for  # it was another call that ended
        if block.get("is_error") is True:
            row = self._trace.edit(call.position)
            row.failed_tools = (*(row.failed_tools or ()), tool)
            if line.get("toolDenialKind") or record(line.get("permissionDecision")).get("decision") == "reject":
                turn.tool_denied(tool)
        elif tool in _RUNS_A_SUBAGENT:
            outcome = record(line.get("toolUseResult"))
            if outcome.get("status") == "async_launched" and (subagent := name(outcome.get("agentId"))):
                conversation.background_agents.add(subagent)
