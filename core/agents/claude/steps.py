"""Claude Code's transcripts and `stream-json`: each model call is a step, written over several lines."""

from collections.abc import Sequence

from ...model.fields import ASIDE
from ...model.sessions import Ending
from ...model.trace import Kind, Trace
from ...model.values import Record, amount, count, moment, name, records, text
from ...model.values import record as as_record
from ...reading.formats.base import RecordFormat
from . import long_lines
from .account import Settlements
from .calls import Calls
from .conversation import Conversation, Conversations, is_from_stream
from .failures import SYNTHETIC, Failure, failed_call, failed_result, read_quota, refusal_limits, retry_reason
from .meter import running_total
from .results import end_turn, is_set_off_by_task, read_result, result_row
from .subagent_names import SubagentNames

# How the text of a `user` line starts, where it is no prompt or a special one.
_FROM_STOP_HOOK = "Stop hook feedback:"
_FROM_TASK = "<task-notification>"
_INTERRUPTION = "[Request interrupted by user"
_COMMANDS = ("<command-name>", "<bash-input>")  # a prompt only if the model is then called
_COMMAND_OUTPUT = ("<local-command-", "<bash-stdout>", "<bash-stderr>")


class ClaudeSteps(RecordFormat):
    kind = Kind("claude", "step")
    long_line = long_lines.LONG_LINE

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        super().__init__(trace, file)
        self._shared = trace.memory(Conversations)
        self._calls = Calls(self)
        self._session: object = None
        self._conversation: Conversation | None = None
        self._has_messages = False
        self._subject: str | None = None  # the subagent whose own file was opened, and who is then the main agent
        self._opened: float | None = None  # when the file's first prompt was queued, until its first own call
        self._command: Record | None = None
        self._is_notified = False  # in a stream: a background task has ended, and the agent has not heard of it
        self._is_between_turns = False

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

    def read_records(self, records: list[Record], lines: Sequence[int]) -> None:
        super().read_records(records, lines)
        self.trace.memory(Settlements).apply(self.trace)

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
                read_quota(self.trace, as_record(record.get("rate_limit_info")), _time(record))
            case "control_request" | "control_cancel_request" | "tool_progress":
                self._read_control(record, as_record(record.get("request")))
            case "permission-mode":
                self._conversation_of(record).describe(record)
            case _:
                pass

    def stand_in(self, data: bytes | bytearray, start: int, stop: int) -> Record | None:
        return long_lines.stand_in(data, start, stop)

    def _conversation_of(self, line: Record) -> Conversation:
        """A line that names no session belongs to that of the line before."""
        written = line.get("sessionId") or line.get("session_id") or self._session
        if written != self._session or self._conversation is None:
            session = name(written) or self.file or "claude"
            if session not in self._shared.by_id:
                self._shared.by_id[session] = Conversation(self.trace, session)
            self._session, self._conversation = written, self._shared.by_id[session]
            self._is_between_turns = False
        return self._conversation

    def _agent(self, line: Record) -> str | None:
        """The id of the subagent that wrote a line; None for the main agent."""
        is_first, self._has_messages = not self._has_messages, True
        if line.get("isSidechain") is True:
            agent = name(line.get("agentId"))
            if is_first and self.file is None:
                self._subject = agent
            return None if agent and agent == self._subject else agent or "subagent"
        parent = line.get("parent_tool_use_id")
        return None if parent is None else name(parent)

    def _is_from_before_fork(self, line: Record, time: float | None) -> bool:
        """A fork's file starts with its parent's lines. They were billed to the parent, whether or not it is read."""
        if (self._opened and time and time < self._opened) or line.get("requestSessionId") not in (None, self._session):
            self._calls.is_in_copy = True
            return True
        return False

    def _read_reply(self, line: Record, message: Record) -> None:
        conversation, agent, time = self._conversation_of(line), self._agent(line), moment(line.get("timestamp"))
        if agent is None:
            if self._is_from_before_fork(line, time):
                self._calls.skip_copy(conversation, message)
                return
            if self._command or self._is_between_turns:
                self._begin(conversation, self._command or line)
            self._opened = None
        if line.get("isApiErrorMessage") or line.get("error") or line.get("is_api_error_message"):
            if self._calls.add_failure(conversation, agent, line, failed_call(line, message), time):
                read_quota(self.trace, refusal_limits(line), time)
        elif message and message.get("model") != SYNTHETIC:
            self._calls.read(conversation, agent, line, message, time)

    def _read_user(self, line: Record) -> None:
        conversation, agent, time = self._conversation_of(line), self._agent(line), moment(line.get("timestamp"))
        content = as_record(line.get("message")).get("content")
        blocks, has_results = records(content), False
        for block in blocks:
            if "tool_use_id" in block:
                has_results = True
                self._calls.tools.read_result(conversation, line, block, time)
        if has_results:
            self._is_notified &= agent is not None
            return
        words = blocks[0].get("text") if blocks else content
        words = words if type(words) is str else ""
        if agent is not None:
            self.trace.memory(SubagentNames).note_prompt(agent, words)
        elif not self._is_from_before_fork(line, time) and not self._is_known_prompt(conversation, line, time):
            self._read_prompt(conversation, line, words, time)

    def _is_known_prompt(self, conversation: Conversation, line: Record, time: float | None) -> bool:
        """Where nothing marks a fork's copies, the file that is read first has the turn, and the other joins in."""
        if (uuid := name(line.get("uuid"))) is None:
            return False
        if (uuid, time) in self._shared.prompts:
            conversation.turns_of, self._calls.is_in_copy = self._shared.prompts[uuid, time], True
            return True
        return False

    def _read_prompt(self, conversation: Conversation, line: Record, words: str, time: float | None) -> None:
        if words.startswith(_FROM_STOP_HOOK):
            self._begin(conversation, line, is_from_hook=True)
        elif words.startswith(_INTERRUPTION):
            conversation.interrupted(time)
        elif is_from_stream(line) or line.get("isMeta") or line.get("isCompactSummary"):
            return
        elif is_set_off_by_task(line) or words.startswith(_FROM_TASK):
            conversation.resume(time)
        elif words.startswith(_COMMANDS):
            self._command = {key: value for key, value in line.items() if key != "message"}
        elif words.startswith(_COMMAND_OUTPUT):
            self._command = None
        elif self._is_prompt_of_parent(conversation, line):
            self._calls.is_in_copy = True
        else:
            self._begin(conversation, line)
            return
        self._remember_prompt(conversation, line)

    def _is_prompt_of_parent(self, conversation: Conversation, line: Record) -> bool:
        """A fork gives its copies its own `promptId`, and leaves their `turnPromptId` as it was."""
        ids = {line.get(key) for key in ("promptId", "turnPromptId") if type(line.get(key)) is str}
        return len(ids) > 1 and self.trace.sessions.peek(conversation.id) is None

    def _remember_prompt(self, conversation: Conversation, line: Record) -> None:
        if (uuid := name(line.get("uuid"))) and not self._calls.is_in_copy:
            self._shared.prompts[uuid, moment(line.get("timestamp"))] = conversation.turns_of

    def _begin(self, conversation: Conversation, line: Record, is_from_hook: bool = False) -> None:
        self._command, self._is_between_turns, self._calls.is_in_copy = None, False, False
        conversation.describe(line)
        conversation.prompt(_time(line), is_from_hook)
        self._remember_prompt(conversation, line)

    def _read_queue(self, line: Record) -> None:
        if not self._has_messages:
            self._opened = self._opened or _time(line)
        if type(content := line.get("content")) is str and content.startswith(_FROM_TASK):
            conversation = self._conversation_of(line)
            conversation.background_agents = {each for each in conversation.background_agents if each not in content}

    def _read_attachment(self, line: Record, attachment: Record) -> None:
        kind = attachment.get("type")
        if kind == "max_turns_reached" and not self._calls.is_in_copy:
            reason = f"error_max_turns: Reached maximum number of turns ({count(attachment.get('maxTurns'))})"
            self._stop(line, Failure(Ending.STOPPED, reason.removesuffix(" (None)")))
        elif kind == "budget_usd" and not self._calls.is_in_copy:
            self._conversation_of(line).budget = amount(attachment.get("total"))

    def _stop(self, line: Record, failure: Failure) -> None:
        conversation = self._conversation_of(line)
        time = _time(line) or conversation.turn(None).last_line
        self._calls.add_failure(conversation, self._agent(line), line, failure, time)

    def _read_system(self, line: Record) -> None:
        conversation, kind, time = self._conversation_of(line), line.get("subtype"), _time(line)
        if self._is_from_before_fork(line, time) or (self._calls.is_in_copy and kind != "init"):
            return
        if kind == "init":
            if self._is_notified and self.trace.sessions.peek(conversation.id):
                self._is_between_turns = False
                conversation.resume(time)
            else:
                self._begin(conversation, line)
            self._is_notified = False
        elif kind == "task_notification":
            self._is_notified = True
        elif kind == "compact_boundary":
            self._calls.compacted(conversation, self._agent(line))
        elif kind in ("api_error", "api_retry"):
            conversation.turn(time).retried(retry_reason(line))
        elif kind == "permission_denied" and (tool := name(line.get("tool_name"))):
            conversation.turn(time).tool_denied(tool)
        elif kind in ("turn_duration", "stop_hook_summary") and conversation.has_spoken_last:
            conversation.agent_stopped(time)

    def _read_control(self, line: Record, request: Record) -> None:
        conversation = self._conversation_of(line)
        if request.get("subtype") == "can_use_tool":
            conversation.turn(_time(line)).asks_for = name(request.get("tool_name")) or "tool"
        elif not request and conversation.is_open:
            conversation.turn(None).asks_for = None

    def _read_event(self, line: Record, event: Record) -> None:
        kind = event.get("type")
        if kind == "message_start":
            self._read_reply(line, as_record(event.get("message")))
        elif kind == "message_delta" and "output_tokens" in (usage := as_record(event.get("usage"))):
            call = self._conversation_of(line).latest_calls.get(self._agent(line))
            if call:
                self._calls.set_output(call, usage)

    def _read_cost_state(self, line: Record) -> None:
        """Each process ends with one."""
        conversation, total = self._conversation_of(line), running_total(line, self.trace)
        budget = conversation.budget
        if conversation.is_open and not conversation.has_spoken_last and budget and (total.usd or 0) >= budget:
            self._stop(line, Failure(Ending.STOPPED, f"error_max_budget_usd: Reached maximum budget (${text(budget)})"))
        conversation.process_ended()
        if total.by_model:
            turn = self.trace.sessions.peek(conversation.turns_of)
            conversation.account.settle_process(total, turn.index if turn else None)

    def _read_result(self, result: Record) -> None:
        """A result's totals replace those of its turn's steps, which lack most output and some subagent calls."""
        if (spent := read_result(result, self.trace)) is None:
            return
        conversation, failure = self._conversation_of(result), failed_result(result)
        is_new = self._is_between_turns and (failure or spent.usage.input) and not is_set_off_by_task(result)
        if is_new or not self.trace.sessions.peek(conversation.id):
            self._begin(conversation, result)
        self._is_between_turns = True
        turn = conversation.turn(None)
        if conversation.account.pending:
            if failure and turn.ending in (None, Ending.FINISHED):
                self._calls.add_failure(conversation, None, {}, failure, turn.last_line)
            conversation.account.settle_result(spent, turn.index)
        elif failure or spent.usage.input:
            row = result_row(result, spent, failure)
            row.flags |= ASIDE  # a whole turn's input is not the size of a context
            self.trace.append(row, conversation=conversation.id)
        end_turn(turn, result, failure, self.trace)


def _time(line: Record) -> float | None:
    return moment(line.get("timestamp") or line.get("written_at"))
