"""Claude Code's transcripts and `stream-json`, line by line. Each model call is a step."""

from typing import NamedTuple

from ...formats.base import RecordFormat
from ...formats.drafts import Origin
from ...formats.hashes import hash_of_prompt
from ...formats.recorder import Recorder
from ...model.loop import Kind
from ...model.records import Step
from ...model.sessions import Ending
from ...model.values import Record, amount, count, moment, name, records, text
from ...model.values import record as as_record
from ..unknown_lines import UnknownLines
from .calls import ModelCalls
from .conversation import ClaudeMemory, ClaudeSession, Voice
from .failures import (
    SYNTHETIC,
    Stop,
    is_failed_call,
    limits_of_refusal,
    read_quota,
    retry_reason,
    stop_of_call,
    stop_of_result,
)
from .lines import TASK_NOTICE, Said, is_bookkeeping, is_main_request, starts_a_loop, what_is_said
from .results import added_by, end_turn, is_set_off_by_task, row_fields
from .subagents import UNNAMED_SUBAGENT, SubagentNames
from .tools import read_tool_result
from .totals import running_total, tokens_of

_QUIET_TYPES = ("attachment", "cost-state", "permission-mode", "stream_event", "rate_limit_event")
_FACTS_OF_A_PROMPT = {"uuid", "timestamp", "cwd", "gitBranch", "entrypoint", "turnOrigin", "permissionMode"}


class _TypedCommand(NamedTuple):
    """A command that a person typed. It is a prompt only if the model is then called."""

    line: Record  # without its text
    prompt_hash: int
    origin: Origin


class ClaudeSteps(RecordFormat):
    kind = Kind("claude", "step")

    def __init__(self, recorder: Recorder, file: str | None = None) -> None:
        super().__init__(recorder, file)
        self._memory = recorder.memory(ClaudeMemory)
        self._unknown_lines = UnknownLines(recorder)
        self._calls = ModelCalls(self, self._unknown_lines)
        self._session: ClaudeSession | None = None  # that of the last line
        self._written_session: object = None
        self._has_messages = False
        self._lone_subagent: str | None = None  # whose own file was opened, and who is then the main agent
        self._queued_at: float | None = None  # the file's first prompt, until its first call of its own
        self._command: _TypedCommand | None = None
        self._is_tick_due = False  # a scheduled task has fired, and its prompt comes next
        # These two are for a stream, which shows no prompts.
        self._has_news_of_task = False  # a background task has ended, and the agent has not heard of it
        self._is_between_turns = False

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        kind = record.get("type")
        if kind == "assistant" and "usage" in as_record(record.get("message")):
            return True
        if kind == "file-history-snapshot" or "leafUuid" in record:
            return True
        has_session = "sessionId" in record or "session_id" in record
        return has_session and kind in ("user", "system", "queue-operation")

    def owns(self, record: Record) -> bool | None:
        """Saying so of the commonest lines spares loading every other format, to ask whether they are its own."""
        return True if record.get("type") in _QUIET_TYPES or is_bookkeeping(record) else super().owns(record)

    def read_record(self, record: Record) -> None:
        match record.get("type"):
            case "assistant":
                self._read_reply(record, as_record(record.get("message")))
            case "user":
                self._read_user(record)
            case "attachment":
                self._read_attachment(record, as_record(record.get("attachment")))
            case "stream_event":
                self._read_event(record, as_record(record.get("event")))
            case "system":
                self._read_system(record)
            case "queue-operation":
                self._read_queue(record)
            case "cost-state":
                self._read_cost_state(record)
            case "result":
                self._read_result(record)
            case "rate_limit_event":
                read_quota(self.recorder, as_record(record.get("rate_limit_info")), _time_of(record))
            case "control_request" | "control_cancel_request" | "tool_progress":
                self._read_control(record, as_record(record.get("request")))
            case "api-request":
                self._session_of(record).awaits_a_reply |= is_main_request(record)
            case "permission-mode":
                self._session_of(record).describe(record)
            case _:
                self._read_other(record)

    # Whose a line is

    def _session_of(self, line: Record) -> ClaudeSession:
        """A line that names no session belongs to that of the line before."""
        written = line.get("sessionId") or line.get("session_id") or self._written_session
        if self._session is None or written != self._written_session:
            session_id = name(written) or self.file or "claude"
            if session_id not in self._memory.sessions:
                self._memory.sessions[session_id] = ClaudeSession(self.recorder, session_id)
            self._session, self._written_session = self._memory.sessions[session_id], written
            self._is_between_turns = False
        return self._session

    def _voice_of(self, session: ClaudeSession, line: Record) -> Voice:
        is_first_message, self._has_messages = not self._has_messages, True
        if line.get("isSidechain") is not True:
            return session.voice(name(line.get("parent_tool_use_id")))
        subagent = name(line.get("agentId"))
        if is_first_message and self.file is None:
            self._lone_subagent = subagent
        elif is_first_message and (path := self.recorder.paths.get(self.file or "")):
            session.heard_of(path.parent.name)  # a workflow's subagents lie in a folder that is named after its run
        if subagent and subagent == self._lone_subagent:
            return session.main
        return session.voice(subagent or UNNAMED_SUBAGENT)

    def _is_from_before_fork(self, line: Record, time: float | None) -> bool:
        """A fork's file starts with its parent's lines. They were billed to the parent, whether or not it is read."""
        is_older_than_file = self._queued_at and time and time < self._queued_at
        if is_older_than_file or line.get("requestSessionId") not in (None, self._written_session):
            self._calls.is_in_copied_history = True
            return True
        return False

    # The model's lines

    def _read_reply(self, line: Record, message: Record) -> None:
        session = self._session_of(line)
        voice, time = self._voice_of(session, line), moment(line.get("timestamp"))
        if voice is session.main:
            if self._is_from_before_fork(line, time):
                self._calls.skip_copy(session, message)
                return
            if command := self._command:
                self._begin_turn(session, command.line, origin=command.origin)
                session.speaker.turn(None).prompt_hash = command.prompt_hash
            elif self._is_between_turns:
                self._begin_turn(session, line)
            self._queued_at = None
        if is_failed_call(line):
            if self._calls.read_failure(session, voice, line, stop_of_call(line, message), time):
                read_quota(self.recorder, limits_of_refusal(line), time)
        elif message and message.get("model") != SYNTHETIC:
            self._calls.read(session, voice, line, message, time)

    def _read_event(self, line: Record, event: Record) -> None:
        kind, usage = event.get("type"), as_record(event.get("usage"))
        if kind == "message_start":
            self._read_reply(line, as_record(event.get("message")))
        elif kind == "message_delta" and "output_tokens" in usage:
            self._calls.read_final_counts(self._voice_of(self._session_of(line), line), usage)

    # Prompts, and tools' results

    def _read_user(self, line: Record) -> None:
        session = self._session_of(line)
        voice, time = self._voice_of(session, line), moment(line.get("timestamp"))
        content = as_record(line.get("message")).get("content")
        blocks = records(content)
        if results := [block for block in blocks if "tool_use_id" in block]:
            for block in results:
                read_tool_result(session, voice, line, block, time)
            if voice is session.main:
                self._has_news_of_task = False
            return

        words = blocks[0].get("text") if blocks else content
        if type(words) is not str:
            words = ""
        if subagent := voice.speaker.subagent:
            self.recorder.memory(SubagentNames).note_prompt(subagent, words)
        elif (name(line.get("uuid")), time) in self._memory.prompts:
            self._calls.is_in_copied_history = True
        elif not self._is_from_before_fork(line, time):
            self._read_words(session, line, words, time)

    def _read_words(self, session: ClaudeSession, line: Record, words: str, time: float | None) -> None:
        match what_is_said(line, words, self._is_tick_due):
            case Said.NOTHING_NEW:
                return
            case Said.PROMPT if _is_prompt_of_parent(line) and not session.has_begun:
                self._calls.is_in_copied_history = True
            case Said.PROMPT:
                self._begin_turn(session, line, words, _origin_of_typed(words, session))
            case Said.CLIENTS_PROMPT:
                self._begin_turn(session, line, words, Origin.CLIENT)
            case Said.HOOK_FEEDBACK:
                self._begin_turn(session, line, words, Origin.HOOK)
            case Said.NOTICE:
                session.task_ended(words)
                session.woken(time)
            case Said.INTERRUPTION:
                session.interrupted(time)
            case Said.COMMAND:
                facts = {key: line[key] for key in _FACTS_OF_A_PROMPT & line.keys()}
                self._command = _TypedCommand(facts, hash_of_prompt(words), _origin_of_typed(words, session))
            case Said.COMMAND_OUTPUT:
                self._command = None
        if not self._calls.is_in_copied_history:
            self._remember_prompt(line)

    def _begin_turn(
        self, session: ClaudeSession, line: Record, prompt: str | None = None, origin: Origin = Origin.PROMPT
    ) -> None:
        self._command = None
        self._is_tick_due = self._is_between_turns = self._calls.is_in_copied_history = False
        session.prompted(line, _time_of(line), prompt, origin)
        self._remember_prompt(line)

    def _remember_prompt(self, line: Record) -> None:
        if uuid := name(line.get("uuid")):
            self._memory.prompts.add((uuid, moment(line.get("timestamp"))))

    def _read_queue(self, line: Record) -> None:
        if not self._has_messages:
            self._queued_at = self._queued_at or _time_of(line)
        content = line.get("content")
        if type(content) is str and content.startswith(TASK_NOTICE):
            self._session_of(line).task_ended(content)

    # The client's lines

    def _read_attachment(self, line: Record, attachment: Record) -> None:
        if self._calls.is_in_copied_history:
            return
        kind = attachment.get("type")
        if kind == "max_turns_reached":
            reason = "error_max_turns: Reached maximum number of turns"
            most_turns = count(attachment.get("maxTurns"))
            self._stop_turn(line, reason if most_turns is None else f"{reason} ({most_turns})")
        elif kind == "budget_usd":
            self._session_of(line).budget = amount(attachment.get("total"))
        elif kind == "goal_status" and not attachment.get("sentinel"):  # that one only sets the goal
            self._calls.note_call_without_line(self._session_of(line).main)

    def _stop_turn(self, line: Record, reason: str) -> None:
        """A transcript has no error line for a limit, so this words it as the client's result does."""
        session = self._session_of(line)
        time = _time_of(line) or session.speaker.turn(None).last_line
        self._calls.read_failure(session, self._voice_of(session, line), line, Stop(reason), time)

    def _read_system(self, line: Record) -> None:
        session, kind, time = self._session_of(line), line.get("subtype"), _time_of(line)
        if self._is_from_before_fork(line, time):
            return
        if kind == "init":
            self._read_start_of_stream(session, line, time)
        elif kind == "scheduled_task_fire":
            self._is_tick_due = not self._calls.is_in_copied_history
        elif self._calls.is_in_copied_history:
            return
        elif kind == "task_notification":
            self._has_news_of_task = True
        elif kind == "compact_boundary":
            self._calls.read_compaction(self._voice_of(session, line))
        elif kind in ("api_error", "api_retry"):
            self._voice_of(session, line).retried(time, retry_reason(line))
        elif kind == "permission_denied" and (tool := name(line.get("tool_name"))):
            session.speaker.turn(time).tool_denied(tool)
        elif kind == "turn_duration" and session.has_spoken_last and line.get("isSidechain") is not True:
            session.turn_is_over(time, has_workflow=bool(count(line.get("pendingWorkflowCount"))))
        elif kind == "stop_hook_summary" and session.has_spoken_last:
            session.agent_stopped(time)

    def _read_start_of_stream(self, session: ClaudeSession, line: Record, time: float | None) -> None:
        if self._has_news_of_task and session.has_begun:
            self._is_between_turns = False
            session.woken(time)
        else:
            self._begin_turn(session, line)
        self._has_news_of_task = False

    def _read_control(self, line: Record, request: Record) -> None:
        speaker = self._session_of(line).speaker
        if request.get("subtype") == "can_use_tool":
            speaker.turn(_time_of(line)).asks_for = name(request.get("tool_name")) or "tool"
        elif not request and speaker.is_open:
            speaker.turn(None).asks_for = None

    def _read_other(self, line: Record) -> None:
        may_be_the_clients = "sessionId" in line or "session_id" in line or self.file  # a pipe can have other output
        if may_be_the_clients and not is_bookkeeping(line):
            turn = self._session.speaker.latest_turn if self._session else None
            self._unknown_lines.note(line, turn.last_line if turn else None)

    # The client's totals

    def _read_cost_state(self, line: Record) -> None:
        """Each process ends with one."""
        session, total = self._session_of(line), running_total(line, self.recorder)
        if self._calls.is_in_copied_history and session.account.has_passed(total):
            return
        budget = session.budget
        if budget and (total.usd or 0) >= budget and session.speaker.is_open and not session.has_spoken_last:
            self._stop_turn(line, f"error_max_budget_usd: Reached maximum budget (${text(budget)})")
        session.process_ended()
        if total.shares:
            session.account.read_cost_state(total)

    def _read_result(self, result: Record) -> None:
        """Each turn of a stream ends with one."""
        added = added_by(result, self.recorder)
        if added is None:
            return
        session, stop = self._session_of(result), stop_of_result(result)
        has_news = bool(stop or tokens_of(added).input)
        is_of_unseen_turn = self._is_between_turns and has_news and not is_set_off_by_task(result)
        if is_of_unseen_turn or session.speaker.latest_turn is None:
            self._begin_turn(session, result)
        self._is_between_turns = True
        turn = session.speaker.turn(None)
        if session.account.pending:
            if stop and turn.ending in (None, Ending.FINISHED):
                self._calls.read_failure(session, session.main, {}, stop, turn.last_line)
            session.account.read_result(added)
        elif has_news:
            # A whole turn's input is not the size of a context, so it stays off the curve.
            session.speaker.aside(Step(**row_fields(result, added, stop)), agent=None)
        end_turn(turn, result, stop, self.recorder)


def _origin_of_typed(words: str, session: ClaudeSession) -> Origin:
    """The prompt before a session's first loop is known by its place. Those that set off later ones are not."""
    return Origin.CLIENT if session.has_looped and starts_a_loop(words) else Origin.PROMPT


def _is_prompt_of_parent(line: Record) -> bool:
    """A fork gives its copies its own `promptId`, and leaves their `turnPromptId` as it was."""
    own, of_turn = line.get("promptId"), line.get("turnPromptId")
    return type(own) is str and type(of_turn) is str and own != of_turn


def _time_of(line: Record) -> float | None:
    return moment(line.get("timestamp") or line.get("written_at"))
