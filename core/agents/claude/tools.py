"""A tool call, from the block that asks for it to the line with its result."""

from ...model.values import Record, name, record
from .conversation import ClaudeSession, Reply, Voice
from .subagents import UNNAMED_SUBAGENT, SubagentNames

CALL_BLOCKS = ("tool_use", "server_tool_use")

_SHELLS = ("Bash", "PowerShell")
_RUNS_A_SUBAGENT = ("Agent", "Task")
_WORKFLOW = "Workflow"
_ASKS_A_PERSON = ("AskUserQuestion", "ExitPlanMode")
# By tool: the argument that names the file which it changes.
_EDITED_PATH = {"Edit": "file_path", "MultiEdit": "file_path", "Write": "file_path", "NotebookEdit": "notebook_path"}
# By tool: the argument that only describes the call. The model words it anew each time, even when it repeats itself.
_CAPTION = dict.fromkeys((*_SHELLS, *_RUNS_A_SUBAGENT, "Monitor"), "description") | {"ScheduleWakeup": "reason"}


def read_tool_call(
    session: ClaudeSession, voice: Voice, reply: Reply, block: Record, time: float | None, names: SubagentNames
) -> None:
    tool, call_id = name(block.get("name")), name(block.get("id"))
    if not tool or call_id in reply.tool_ids:  # a line can be written twice
        return
    if call_id:
        reply.tool_ids += (call_id,)
    given = record(block.get("input"))
    asked_for = reply.draft.turn.asks_for
    call = voice.speaker.tool_called(
        call_id or "",
        tool,
        time,
        step=reply.draft,
        arguments=_without_caption(tool, given),
        command=_text_of(given, "command") if tool in _SHELLS else None,
        edits=_edited_paths(tool, given),
        runs_a_subagent=tool in _RUNS_A_SUBAGENT,
    )
    is_run_by_provider = block["type"] == "server_tool_use"
    if call_id and not is_run_by_provider:
        session.open_calls[call_id] = reply, tool
    else:
        voice.speaker.tool_answered(call_id or "", time)  # no line will answer it
    if voice.is_main and not is_run_by_provider:
        session.has_spoken_last = False
    if tool in _RUNS_A_SUBAGENT:
        names.note_start(call_id, given)
    if tool in _ASKS_A_PERSON and session.is_headless is False:
        asked_for = tool
    session.keep_asking(call.turn, asked_for)


def read_tool_result(session: ClaudeSession, voice: Voice, line: Record, block: Record, time: float | None) -> None:
    call_id = name(block["tool_use_id"])
    if call_id not in session.open_calls:
        return
    reply, tool = session.open_calls.pop(call_id)
    reply.is_answered = True
    turn = reply.draft.turn
    asked_for = turn.asks_for
    failed = block.get("is_error") is True
    denied = failed and _was_denied(line)
    voice.speaker.tool_answered(call_id, time, failed, denied, result=block.get("content") or "")
    session.keep_asking(turn, asked_for)
    if not failed and (tool in _RUNS_A_SUBAGENT or tool == _WORKFLOW):
        _note_delegated_work(session, voice, reply, tool, record(line.get("toolUseResult")))


def _note_delegated_work(session: ClaudeSession, voice: Voice, reply: Reply, tool: str, outcome: Record) -> None:
    if tool == _WORKFLOW:
        task, work = name(outcome.get("taskId")), name(outcome.get("runId"))
    else:
        task = work = name(outcome.get("agentId"))
        if work is None and outcome.get("totalTokens"):
            work = UNNAMED_SUBAGENT
    if work:
        session.expect_lines_of(work, reply)
    # What a subagent starts reports to that subagent, so the transcript would never tell of its end.
    if task and voice.is_main and outcome.get("status") == "async_launched":
        session.background_tasks.add(task)
        if tool == _WORKFLOW:
            session.workflows.add(task)


def _without_caption(tool: str, given: Record) -> Record:
    caption = _CAPTION.get(tool)
    if caption not in given:
        return given
    return {key: value for key, value in given.items() if key != caption}


def _edited_paths(tool: str, given: Record) -> tuple[str, ...]:
    if tool not in _EDITED_PATH:
        return ()
    path = _text_of(given, _EDITED_PATH[tool])
    return (path,) if path else ()


def _text_of(given: Record, key: str) -> str | None:
    value = given.get(key)
    return value if type(value) is str else None


def _was_denied(line: Record) -> bool:
    return bool(line.get("toolDenialKind")) or record(line.get("permissionDecision")).get("decision") == "reject"
