"""Gemini CLI's stored chats. A call's message is written again, whole, each time that one of its tools moves on."""

from ...model.fields import Row
from ...model.trace import Kind, Trace
from ...model.values import Record, moment, name, records
from ...model.values import record as as_record
from ...reading.formats.base import RecordFormat
from ...text.i18n import tr
from ..recorder import Recorder, billed
from .places import Places

RUNS_A_SUBAGENT = ("invoke_agent", "delegate_to_agent")
_ANSWERED = ("success", "error", "cancelled")
_CONTEXT_ID = "d04923d38bb0f6017037e74183378ef4"  # of the message that tells the model where it is, in every chat
_WINDOW = 1_048_576  # what the client takes every Gemini model's to be; the price data lacks it for several
_NO_PROMPTS = ("<session_context>", "<hook_context>")


def is_header(record: Record) -> bool:
    return "projectHash" in record and "sessionId" in record


def _is_prompt(message: Record) -> bool:
    content = message.get("content")
    parts = [{"text": content}] if type(content) is str else records(content)
    if not parts or message.get("id") == _CONTEXT_ID or any("functionResponse" in part for part in parts):
        return False
    return not (type(start := parts[0].get("text")) is str and start.startswith(_NO_PROMPTS))


class GeminiChats(RecordFormat):
    kind = Kind("gemini", "step")

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        super().__init__(trace, file)
        self._places = trace.memory(Places)
        self._id = file or "gemini"  # until a header names it
        self._is_subagent = False
        self._started = 0.0
        self._recorder: Recorder | None = None
        self._calls: set[str] = set()  # the tool calls of the latest step
        self._latest_step: int | None = None
        # A compaction writes the history again under new ids. Only the next line tells a prompt from such a copy.
        self._prompts: list[float | None] = []
        self._has_copies = False

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        return is_header(record) or (record.get("type") == "gemini" and "id" in record and "content" in record)

    def read_record(self, record: Record) -> None:
        if "type" in record:
            self._read_message(record)
        elif "$set" in record:
            if "lastUpdated" in as_record(record["$set"]):
                self._take_prompt()
        elif "$patch" in record:
            if "removeIds" in as_record(record["$patch"]) and (self._has_copies or self._prompts):
                self._session().compacted()
                self._session().left_out_a_call()
            self._prompts, self._has_copies = [], False
        elif "$rewindTo" in record:
            self._read_rewind()
        elif is_header(record):
            self._read_header(record)

    def _read_header(self, header: Record) -> None:
        self._id, self._recorder = name(header["sessionId"]) or self._id, None
        self._is_subagent = header.get("kind") == "subagent"
        self._started = moment(header.get("startTime")) or 0
        for message in records(header.get("messages")):  # older versions wrote one object for the whole chat
            self._read_message(message)
            self._take_prompt()

    def _session(self) -> Recorder:
        if self._recorder is None:
            sessions = self.trace.sessions
            latest = None if sessions.latest is None else sessions.turns[sessions.latest].session
            parent = self._places.parents.get(self.file, latest) if self._is_subagent else None
            if parent and sessions.peek(parent):
                self._recorder = Recorder(self.trace, parent, self._places.subagents.get(parent, "subagent"))
            else:
                self._recorder = Recorder(self.trace, self._id)
                self._recorder.describe(folder=self._places.folders.get(self.file))
        return self._recorder

    def _take_prompt(self) -> None:
        if self._prompts:
            self._session().prompted(self._prompts[-1])
        self._prompts, self._has_copies = [], False

    def _read_message(self, message: Record) -> None:
        time = moment(message.get("timestamp"))
        if time and time < self._started:
            return  # a chat that was imported begins with copies of another's messages
        match message.get("type"):
            case "user" if _is_prompt(message):
                self._prompts.append(time)
            case "gemini" if message.get("tokens") or message.get("model"):
                self._take_prompt()
                self._read_answer(message, time)
            case "gemini":
                self._prompts, self._has_copies = [], True
            case _:
                pass

    def _read_answer(self, message: Record, time: float | None) -> None:
        session, key = self._session(), name(message.get("id"))
        position = self.trace.keys.get(key) if key else None
        if position is None:
            model = name(message.get("model"))
            position = self._latest_step = session.step(Row(time=time, model=model), key)
            if model and model.startswith("gemini-"):
                self.trace.set_window(model, _WINDOW)
            self._calls = set()
        elif position != self._latest_step:
            return
        row = self.trace.edit(position)
        if row.input is None:
            billed(self.checked_usage(as_record(message.get("tokens"))), row)
        calls = records(message.get("toolCalls"))
        for call in calls:
            self._read_tool_call(session, position, call, time)
        was_cancelled = calls and all(call.get("status") == "cancelled" for call in calls)
        if was_cancelled or (not calls and message.get("content")):
            session.finished(time)

    def _read_tool_call(self, session: Recorder, position: int, call: Record, time: float | None) -> None:
        tool, status = name(call.get("name")) or "?", call.get("status")
        key = name(call.get("id")) or tool
        if key not in self._calls:
            self._calls.add(key)
            session.tool_called(position, key, tool, time, tool in RUNS_A_SUBAGENT)
            if tool in RUNS_A_SUBAGENT:
                subagent = name(as_record(call.get("args")).get("agent_name"))
                self._places.subagents[session.session] = subagent or "subagent"
        if status in _ANSWERED:
            session.tool_answered(key, moment(call.get("timestamp")), failed=status == "error")
        elif status == "awaiting_approval" or tool == "ask_user":
            session.turn(time).asks_for = tool

    def _read_rewind(self) -> None:
        """The client takes back a prompt that got no answer. After a turn's end, it is a person who goes back."""
        self._take_prompt()
        session = self._session()
        if session.is_open and not session.subagent:
            row = Row(time=session.turn(None).last_line)
            session.failed(row, tr("the request failed or was cancelled; Gemini CLI does not log why"))
