"""Gemini CLI's stored chats. A call's message is written again, whole, each time that one of its tools moves on."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import orjson
from msgspec.structs import replace

from ...formats.base import RecordFormat
from ...formats.drafts import StepDraft
from ...formats.hashes import hash_of_prompt
from ...formats.recorder import Recorder
from ...formats.speaker import Speaker
from ...formats.usage_reading import billed
from ...model.loop import Kind
from ...model.records import Step
from ...model.values import Record, moment, name, records, text
from ...model.values import record as as_record
from ...tail.files import open_regular
from ...text.i18n import tr
from ..toolbox import Toolbox, last_heard, without_process_number, words_in
from ..unknown_lines import UnknownLines

TOOLS = Toolbox(
    shells=("run_shell_command",),
    editors=("replace", "write_file"),
    delegates=("invoke_agent", "delegate_to_agent"),
    questions=("ask_user",),
)
_ANSWERED = ("success", "error", "cancelled")
_FAILED_COMMAND = re.compile(r"^Exit Code: -?[1-9]", re.MULTILINE)  # its status is `success` all the same
_CONTEXT_ID = "d04923d38bb0f6017037e74183378ef4"  # of the message that tells the model where it is, in every chat
_NO_PROMPTS = ("<session_context>", "<hook_context>")
_MESSAGE_TYPES = ("user", "gemini", "error", "info", "warning")
_WINDOW = 1_048_576  # what the client takes every Gemini model's to be; the price list lacks it for several
_LONGEST_PATH = 4096


def is_header(record: Record) -> bool:
    return "projectHash" in record and "sessionId" in record


def project_of(log: Path, is_subagent: bool) -> Path:
    """A chat is `PROJECT/chats/session-….jsonl`, and a subagent's is `PROJECT/chats/SESSION/….jsonl`."""
    chats = log.parent.parent if is_subagent else log.parent
    return chats.parent


def working_folder(project: Path) -> str | None:
    """A chat does not say where it worked, and its project's folder has only a short name that the client chose."""
    with suppress(OSError), open_regular(project / ".project_root") as marker:
        folder = os.fsdecode(marker.read(_LONGEST_PATH)).strip()
        if folder and "\0" not in folder:
            return folder
    listing = project.parent.parent / "projects.json"
    with suppress(FileNotFoundError, orjson.JSONDecodeError), open_regular(listing) as file:
        short_names = as_record(as_record(orjson.loads(file.read())).get("projects"))
        for folder, short_name in short_names.items():
            if short_name == project.name and "\0" not in folder:
                return folder
    return None


class _Prompt(NamedTuple):
    time: float | None
    hash: int


class _AcrossChatFiles:
    """What the readers of one loop's chats tell each other."""

    def __init__(self) -> None:
        self.messages: set[str] = set()  # the ids of those that are counted
        self.subagent_names: dict[str, str] = {}  # by a subagent's id, and by session for the latest that it started


class GeminiChats(RecordFormat):
    kind = Kind("gemini", "step")

    def __init__(self, recorder: Recorder, file: str | None = None) -> None:
        super().__init__(recorder, file)
        self._named_speaker: Speaker | None = None
        self._started = 0.0
        self._message_id: str | None = None  # of the latest step, which the next two belong to
        self._step: StepDraft | None = None
        self._calls: set[str] = set()
        # A compaction writes the history again under new ids. Only the next line tells a prompt from such a copy.
        self._possible_prompt: _Prompt | None = None
        self._has_copies = False
        self._was_taken_back = False  # the latest prompt, with no word yet of why
        self._unknown_lines = UnknownLines(recorder)

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        return is_header(record) or (record.get("type") == "gemini" and "id" in record and "content" in record)

    @property
    def _speaker(self) -> Speaker:
        return self._named_speaker or self.recorder.speaker(self.file or "gemini")

    def read_record(self, record: Record) -> None:
        if record.get("type") in _MESSAGE_TYPES:
            self._read_message(record)
        elif "lastUpdated" in as_record(record.get("$set")):
            self._confirm_prompt()
        elif "$patch" in record:
            self._read_patch(as_record(record["$patch"]))
        elif "$rewindTo" in record:
            self._read_rewind()
        elif is_header(record):
            self._read_header(record)
        elif "$set" not in record:
            self._unknown_lines.note(record, last_heard(self._speaker))

    def _read_header(self, header: Record) -> None:
        session = name(header["sessionId"]) or "gemini"
        is_subagent = header.get("kind") == "subagent"
        log = self.recorder.paths.get(self.file or "")
        folder = None
        if log:
            with suppress(OSError):
                folder = working_folder(project_of(log, is_subagent))
        if is_subagent and log and log.parent.name in self.recorder.sessions:
            parent = log.parent.name
            names = self.recorder.memory(_AcrossChatFiles).subagent_names
            speaker = self.recorder.speaker(parent, subagent=session)
            speaker.name = names.get(session) or names.get(parent) or "subagent"
        else:
            speaker = self.recorder.speaker(session)
            speaker.describe(folder=folder)
        speaker.works_in(folder)
        self._named_speaker = speaker
        self._started = moment(header.get("startTime")) or 0
        for message in records(header.get("messages")):  # older versions wrote one object for the whole chat
            self._read_message(message)
            self._confirm_prompt()

    def _read_message(self, message: Record) -> None:
        time = moment(message.get("timestamp"))
        if time and time < self._started:
            return  # a chat that was imported begins with copies of another's messages
        content = message.get("content")
        match message.get("type"):
            case "user" if _is_prompt(message):
                self._possible_prompt = _Prompt(time, hash_of_prompt(words_in(content)))
            case "gemini" if message.get("tokens") or message.get("model"):
                self._confirm_prompt()
                self._read_answer(message, time)
            case "gemini":
                self._possible_prompt = None
                self._has_copies = True
            case "error" if self._is_unanswered():
                self._speaker.failed(Step(time=time), text(words_in(content)) or "error")
                self._was_taken_back = False
            case "info" if words_in(content).startswith("Request cancelled") and self._is_unanswered():
                self._speaker.retried(time)  # so a prompt that was taken back did not fail after all
                self._speaker.finished(time)
                self._was_taken_back = False
            case _:
                pass

    def _confirm_prompt(self) -> None:
        prompt = self._possible_prompt
        self._possible_prompt = None
        self._has_copies = False
        if prompt and not self._speaker.subagent:
            self._speaker.prompted(prompt.time)
            self._speaker.turn(None).prompt_hash = prompt.hash
            self._was_taken_back = False

    def _is_unanswered(self) -> bool:
        """An error between prompts is a slash command's, and none of the agent's."""
        self._confirm_prompt()
        return self._speaker.is_open or self._was_taken_back

    def _read_patch(self, patch: Record) -> None:
        is_compaction = "removeIds" in patch and (self._has_copies or self._possible_prompt is not None)
        if is_compaction:
            self._speaker.compacted()
            self._speaker.left_out_a_call()
        self._possible_prompt = None
        self._has_copies = False

    def _read_rewind(self) -> None:
        """The client takes back a prompt that got no answer. After a turn's end, it is a person who goes back."""
        self._confirm_prompt()
        speaker = self._speaker
        if speaker.is_open and not speaker.subagent:
            step = Step(time=speaker.turn(None).last_line)
            speaker.failed(step, tr("the request failed or was cancelled; Gemini CLI does not log why"))
            self._was_taken_back = True

    def _read_answer(self, message: Record, time: float | None) -> None:
        step = self._step_of(message, time)
        if step is None:
            return
        calls = records(message.get("toolCalls"))
        for call in calls:
            self._read_tool_call(call, step, time)
        was_cancelled = bool(calls) and all(call.get("status") == "cancelled" for call in calls)
        is_the_reply = not calls and bool(message.get("content"))
        if was_cancelled or is_the_reply:
            self._speaker.finished(time)

    def _step_of(self, message: Record, time: float | None) -> StepDraft | None:
        """None for a message that was counted before, and is no longer the latest."""
        message_id = name(message.get("id"))
        model = name(message.get("model"))
        tokens = as_record(message.get("tokens"))
        if self._step and message_id and message_id == self._message_id:
            if self._step.step.usage.input is None:
                usage = billed(self.checked_usage(tokens), model)
                self._step.revise(usage=replace(usage, input_is_floor=self._step.step.usage.input_is_floor))
            return self._step

        counted = self.recorder.memory(_AcrossChatFiles).messages
        if message_id in counted:
            return None
        if message_id:
            counted.add(message_id)
        if model and model.startswith("gemini-"):
            self.recorder.set_window(model, _WINDOW)
        self._step = self._speaker.step(Step(usage=billed(self.checked_usage(tokens), model), time=time, model=model))
        self._unknown_lines.call_was_understood()
        self._message_id = message_id
        self._calls = set()
        self._was_taken_back = False
        return self._step

    def _read_tool_call(self, call: Record, step: StepDraft, time: float | None) -> None:
        speaker = self._speaker
        tool = name(call.get("name")) or "?"
        call_id = name(call.get("id")) or tool
        status = call.get("status")
        if call_id not in self._calls:
            self._calls.add(call_id)
            TOOLS.tell_call(speaker, call_id, tool, call.get("args"), time, step)
        if tool in TOOLS.delegates:
            self._note_subagent(call)
        if status == "awaiting_approval":
            speaker.turn(time).asks_for = tool
        elif status in _ANSWERED:
            result = response_in(call.get("result"))
            has_bad_exit = tool in TOOLS.shells and isinstance(result, str) and bool(_FAILED_COMMAND.search(result))
            failed = status == "error" or has_bad_exit
            answered = moment(call.get("timestamp"))
            speaker.tool_answered(call_id, answered, failed=failed, result=without_process_number(result))

    def _note_subagent(self, call: Record) -> None:
        """A subagent's own chat does not have its name. The call has its id too, but only once it is over."""
        names = self.recorder.memory(_AcrossChatFiles).subagent_names
        if subagent_name := name(as_record(call.get("args")).get("agent_name")):
            names[self._speaker.session.id] = subagent_name
            if subagent := name(call.get("agentId")):
                names[subagent] = subagent_name


def _is_prompt(message: Record) -> bool:
    content = message.get("content")
    if not content or message.get("id") == _CONTEXT_ID:
        return False
    if any("functionResponse" in part for part in records(content)):
        return False
    return not words_in(content).startswith(_NO_PROMPTS)


def response_in(parts: Any) -> Any:
    """What a tool gave back, without the call's id around it. Qwen Code, a fork of this client, has the same shape."""
    for part in records(parts):
        if response := as_record(as_record(part.get("functionResponse")).get("response")):
            return response.get("error") or response.get("output", response)
    return None
