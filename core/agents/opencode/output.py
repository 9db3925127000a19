"""What opencode prints: `opencode run --format json`, and the export of a session."""

from msgspec.structs import replace

from ...formats.base import RecordFormat
from ...formats.recorder import Recorder
from ...formats.speaker import Speaker
from ...model.loop import Kind
from ...model.records import Step
from ...model.unread import UnreadCause
from ...model.usage import Usage
from ...model.values import Record, moment, name, records
from ...model.values import record as as_record
from .conversation import Conversation
from .messages import (
    TOOLS,
    Answer,
    StoredSession,
    Tool,
    ends_the_turn,
    forbids_questions,
    has_bad_count,
    message_of_version_1,
    message_of_version_2,
    reason_in,
    tool_of_version_1,
    usage_of,
)


class _SessionOutput:
    """One session in the output."""

    def __init__(self, speaker: Speaker) -> None:
        self.speaker = speaker
        self.message: str | None = None  # the id of the step that is under way
        self.tools: list[Tool] = []  # that step's, without their arguments and results
        self.failed_at: float | None = None
        speaker.describe(headless=True, may_ask=False)
        speaker.left_out_a_call()  # the one for its title


class _AcrossOutputs:
    """What the readers of one loop's files tell each other."""

    def __init__(self) -> None:
        self.counted: set[str] = set()  # the ids of steps and messages
        self.exported: dict[str, Conversation] = {}


class OpencodeOutput(RecordFormat):
    """It has the parts of the main agent's messages, each once it is complete."""

    kind = Kind("opencode-json", "step")

    def __init__(self, recorder: Recorder, file: str | None = None) -> None:
        super().__init__(recorder, file)
        self._runs: dict[str, _SessionOutput] = {}

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        return "sessionID" in record and "type" in record and ("part" in record or "error" in record)

    def read_record(self, record: Record) -> None:
        session = name(record.get("sessionID"))
        if session is None:
            return
        if session not in self._runs:
            self._runs[session] = _SessionOutput(self.recorder.speaker(session))
        run = self._runs[session]
        part = as_record(record.get("part"))
        time = moment(record.get("timestamp"))
        match record.get("type"):
            case "step_start":
                self._read_start(run, name(part.get("messageID")), time)
            case "tool_use":
                tool = tool_of_version_1(part)
                tool.tell_call(run.speaker, otherwise_at=time)
                tool.tell_result(run.speaker, otherwise_at=time)
                run.tools.append(replace(tool, arguments=None, result=None))
            case "step_finish":
                self._read_finish(run, part, time)
            case "text" if as_record(part.get("metadata")).get("compaction_continue"):
                self._read_compaction(run.speaker, time)
            case "error":
                self._read_error(run, reason_in(as_record(record.get("error"))), time)
            case _:
                pass

    def _read_start(self, run: _SessionOutput, message: str | None, time: float | None) -> None:
        """The output shows no prompts. A step that starts after the end, or in place of another, is a new run's."""
        if time and run.failed_at and time <= run.failed_at:
            return  # version 2 prints the start of a failed call after its error
        speaker = run.speaker
        was_cut_off = run.message not in (None, message)
        if was_cut_off:
            speaker.step(Step(usage=Usage(input_is_floor=True), time=speaker.turn(None).last_line))
        if was_cut_off or not speaker.is_open:
            speaker.prompted(time)
        speaker.turn(time)
        run.message = message
        run.tools = []

    def _read_finish(self, run: _SessionOutput, part: Record, time: float | None) -> None:
        tools = run.tools
        run.message = None
        run.tools = []
        counted = self.recorder.memory(_AcrossOutputs).counted
        if part_id := name(part.get("id")):
            if part_id in counted:
                run.speaker.finished(time)
                return
            counted.add(part_id)
        if has_bad_count(part):
            self.unread(self.line, UnreadCause.BAD_COUNT)
        step = run.speaker.step(Step(usage=usage_of(part, model=None), time=time))
        if any(tool.name in TOOLS.delegates for tool in tools):
            step.revise_usage(input_is_floor=True)  # a subagent's calls are not in the output
        if ends_the_turn(part.get("reason"), tools):
            run.speaker.finished(time)

    def _read_compaction(self, speaker: Speaker, time: float | None) -> None:
        """Only now does it show that the last step wrote a summary, and that the turn goes on."""
        if speaker.last_step:
            speaker.last_step.revise(agent="compaction", is_aside=True)
        speaker.turn(time).model_answered()
        speaker.compacted()

    def _read_error(self, run: _SessionOutput, reason: str | None, time: float | None) -> None:
        speaker = run.speaker
        if not speaker.is_open:
            speaker.prompted(time)
        if reason:
            speaker.failed(Step(time=time), reason)
        else:
            speaker.finished(time)
        run.message = None
        run.tools = []
        run.failed_at = time


class OpencodeExport(RecordFormat):
    """One object, with a session and its messages as they are in the database, but without its subagents."""

    kind = Kind("opencode-export", "step")

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        session = as_record(record.get("info")).get("id")
        return isinstance(record.get("messages"), list) and isinstance(session, str) and session.startswith("ses")

    def read_record(self, record: Record) -> None:
        if not self.recognises(record, False):
            return
        self.is_certain = True
        stored = _exported_session(record["info"])
        shared = self.recorder.memory(_AcrossOutputs)
        counted = shared.counted
        if stored.id not in shared.exported:
            shared.exported[stored.id] = Conversation(self.recorder, stored, root=stored.id, has_subagents=False)
        conversation = shared.exported[stored.id]
        for exported in records(record["messages"]):
            if "info" in exported:
                data = as_record(exported["info"])
                message = message_of_version_1(data, records(exported.get("parts")))
            else:
                data = exported
                message = message_of_version_2(data.get("type"), data)
            if message_id := name(data.get("id")):
                if message_id in counted:
                    continue  # the session was exported before
                counted.add(message_id)
            if isinstance(message, Answer) and message.has_bad_count:
                self.unread(self.line, UnreadCause.BAD_COUNT)
            created = moment(as_record(data.get("time")).get("created")) or stored.created
            conversation.tell(message, created, is_final=True)
        conversation.settle(stored.total)


def _exported_session(info: Record) -> StoredSession:
    is_of_version_2 = "location" in info
    folder = as_record(info.get("location")).get("directory") or info.get("directory")
    return StoredSession(
        name(info["id"]) or "opencode",
        folder=folder if isinstance(folder, str) else None,
        created=moment(as_record(info.get("time")).get("created")) or 0,
        is_headless=forbids_questions(info.get("permission")),
        total=usage_of(info, model=None) if is_of_version_2 else None,
    )
