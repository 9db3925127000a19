"""Qwen Code's stored chats, its subagents' chats and its telemetry, whose lines all have one shape."""

from ...formats.base import RecordFormat
from ...formats.drafts import Origin
from ...formats.recorder import Recorder
from ...formats.speaker import Speaker
from ...formats.usage_reading import billed
from ...model.loop import Kind
from ...model.records import Step
from ...model.values import Record, amount, count, moment, name, records, text
from ...model.values import record as as_record
from ..gemini.chats import response_in
from ..toolbox import Toolbox, last_heard, without_process_number, words_in
from ..unknown_lines import UnknownLines
from .telemetry import Telemetry

TOOLS = Toolbox(
    shells=("run_shell_command",),
    editors=("edit", "replace", "write_file"),
    delegates=("agent", "task"),
    questions=("ask_user_question",),
)
_MAIN_PROMPT = "########"  # in the prompt ids of the main conversation
_STARTED_BY_THE_CLIENT = ("cron", "goal_runtime")
_TELEMETRY_COUNTS = {
    "promptTokenCount": "input_token_count",
    "candidatesTokenCount": "output_token_count",
    "thoughtsTokenCount": "thoughts_token_count",
    "cachedContentTokenCount": "cached_content_token_count",
    "totalTokenCount": "total_token_count",
}


class _AcrossChats:
    """What the readers of one loop's files tell each other."""

    def __init__(self) -> None:
        self.telemetry: dict[str, Telemetry] = {}  # by session
        self.has_own_chat: set[str] = set()  # the sessions whose main conversation is being read


class QwenChats(RecordFormat):
    kind = Kind("qwen", "step")

    def __init__(self, recorder: Recorder, file: str | None = None) -> None:
        super().__init__(recorder, file)
        self._unknown_lines = UnknownLines(recorder)

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        if "sessionId" not in record or "uuid" not in record:
            return False
        return "systemPayload" in record or "parts" in as_record(record.get("message"))

    def owns(self, record: Record) -> bool | None:
        return ("sessionId" in record and "usageMetadata" in record) or super().owns(record)

    def read_record(self, record: Record) -> None:
        session = name(record.get("sessionId"))
        if session is None:
            if self.file in self.recorder.paths:  # on a pipe, it may be the loop's own line
                self._unknown_lines.note(record, last_understood=None)
            return
        if "forkedFrom" in record:
            return  # a fork begins with copies
        speaker = self._speaker_of(record, session)
        time = moment(record.get("timestamp"))
        match record.get("type"), record.get("subtype"):
            case "user", None if not speaker.subagent:
                speaker.describe(headless=None)  # a session can be continued either way
                speaker.prompted(time, words_in(_parts_of(record)))
            case "user", subtype if subtype in _STARTED_BY_THE_CLIENT:
                speaker.prompted(time, words_in(_parts_of(record)), Origin.CLIENT)
            case "assistant", _:
                self._read_answer(speaker, record, time)
            case "tool_result", _:
                self._read_result(speaker, record, time)
            case "system", "ui_telemetry" if record.get("isSidechain") is not True:
                self._read_event(session, as_record(as_record(record.get("systemPayload")).get("uiEvent")), time)
            case "system", "file_history_snapshot" if not speaker.subagent:
                self._note_person(speaker)
            case "system", "chat_compression":
                self._read_compaction(speaker, time)
            case "system" | "user", _:
                pass
            case _:
                self._unknown_lines.note(record, last_heard(speaker))

    def _speaker_of(self, line: Record, session: str) -> Speaker:
        """A subagent's chat that is read without its session's stands for the session."""
        has_own_chat = self.recorder.memory(_AcrossChats).has_own_chat
        if line.get("isSidechain") is not True:
            has_own_chat.add(session)
            speaker = self.recorder.speaker(session)
        elif session in has_own_chat:
            speaker = self.recorder.speaker(session, subagent=name(line.get("agentId")) or self.file or "subagent")
            speaker.name = name(line.get("agentName")) or "subagent"
        else:
            speaker = self.recorder.speaker(session)
        folder = line.get("cwd")
        if isinstance(folder, str) and line.get("subtype") != "ui_telemetry":
            speaker.works_in(folder, name(line.get("gitBranch")))
            if speaker.session.folder is None:
                speaker.describe(folder=folder)
        return speaker

    def _note_person(self, speaker: Speaker) -> None:
        """Only the interactive client notes the state of the files at each prompt, for its `/rewind`."""
        if speaker.session.headless is False or speaker.latest_turn is None:
            return
        *earlier, latest = self.recorder.sessions[speaker.session.id].turns
        speaker.describe(headless=False)
        latest.headless = False
        latest.changed()
        for turn in earlier:
            if turn.headless is None:
                turn.headless = True
                turn.changed()

    def _telemetry_of(self, session: str) -> Telemetry:
        telemetry = self.recorder.memory(_AcrossChats).telemetry
        if session not in telemetry:
            telemetry[session] = Telemetry(self.recorder.speaker(session, subagent="telemetry"))
        return telemetry[session]

    def _read_answer(self, speaker: Speaker, line: Record, time: float | None) -> None:
        telemetry = self._telemetry_of(speaker.session.id)
        metadata = as_record(line.get("usageMetadata"))
        if metadata or "model" in line:  # in a subagent's chat, each tool call is a line after its step's
            model = name(line.get("model"))
            self.recorder.set_window(model, count(line.get("contextWindowSize")))
            step = Step(usage=billed(self.checked_usage(metadata), model), time=time, model=model)
            telemetry.answered(speaker.step(step))
            self._unknown_lines.call_was_understood()

        calls = [as_record(part["functionCall"]) for part in _parts_of(line) if "functionCall" in part]
        for call in calls:
            tool = name(call.get("name")) or "?"
            TOOLS.tell_call(speaker, name(call.get("id")) or tool, tool, call.get("args"), time, speaker.last_step)
        if not calls:
            speaker.finished(time)
            if speaker.session.headless is False and not speaker.subagent:
                speaker.left_out_a_call(after_last_step=True)  # the one that suggests the next prompt

    def _read_result(self, speaker: Speaker, line: Record, time: float | None) -> None:
        outcome = as_record(line.get("toolCallResult"))
        parts = _parts_of(line)
        responses = [as_record(as_record(part.get("functionResponse")).get("response")) for part in parts]
        failed = outcome.get("status") == "error" or any("error" in response for response in responses)
        call = speaker.tool_answered(
            name(outcome.get("callId")) or "",
            time,
            failed=failed,
            denied=outcome.get("errorType") == "execution_denied",
            result=without_process_number(response_in(parts)),
        )
        if call is None or call.step is None:
            return
        if call.call.runs_a_subagent and not failed:
            self._telemetry_of(speaker.session.id).ran_a_subagent(call.step)
        if outcome.get("status") == "cancelled" and all(each.call.failed for each in call.step.calls):
            speaker.finished(time)  # a person has refused or interrupted it, and the client waits for a prompt

    def _read_compaction(self, speaker: Speaker, time: float | None) -> None:
        speaker.compacted()
        if speaker.last_step:
            self._telemetry_of(speaker.session.id).compacted(speaker.last_step, time)

    def _read_event(self, session: str, event: Record, time: float | None) -> None:
        subagent = name(event.get("subagent_type") or event.get("subagent_name"))
        model = name(event.get("model"))
        match event.get("event.name"):
            case "qwen-code.api_response":
                counts = {key: event.get(written) for key, written in _TELEMETRY_COUNTS.items()}
                milliseconds = amount(event.get("duration_ms"))
                call = Step(
                    usage=billed(self.checked_usage(counts), model),
                    time=moment(event.get("event.timestamp")) or time,
                    seconds=milliseconds / 1000 if milliseconds else None,
                    model=model,
                )
                self._telemetry_of(session).called(call, subagent)
            case "qwen-code.api_error" if not subagent and _MAIN_PROMPT in text(event.get("prompt_id")):
                status = count(event.get("status_code")) or 0
                reason = text(event.get("error_message")) or "error"
                self._telemetry_of(session).failed(Step(time=time, model=model), status, reason)
            case "request_lifecycle" if _is_interruption(event):
                self._telemetry_of(session).interrupted(began=moment(event.get("startedAt")) or time)
            case _:
                pass


def _is_interruption(event: Record) -> bool:
    is_of_the_main_agent = _MAIN_PROMPT in text(event.get("promptId")) and "subagentId" not in event
    return is_of_the_main_agent and event.get("outcome") == "cancelled"


def _parts_of(line: Record) -> list[Record]:
    return records(as_record(line.get("message")).get("parts"))
