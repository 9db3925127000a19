"""pi's stored sessions and its `--mode json` output, which have the same header and the same messages."""

import os
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ...formats.base import RecordFormat
from ...formats.drafts import Origin, StepDraft, TurnDraft
from ...formats.hashes import hash_of_prompt
from ...formats.recorder import Recorder
from ...formats.speaker import Speaker
from ...formats.usage_reading import billed, call_of
from ...model.loop import Kind
from ...model.records import Step
from ...model.unread import UnreadCause
from ...model.usage import UNKNOWN, Usage
from ...model.values import Record, amount, is_nothing, moment, name, records, text
from ...model.values import record as as_record
from ..toolbox import Toolbox, last_heard, words_in
from ..unknown_lines import UnknownLines

_TOOLS = Toolbox(shells=("bash", "powershell"), editors=("edit", "write"), delegates=("subagent",))
_MESSAGE_EVENTS = ("message", "message_start", "message_update", "message_end", "turn_end")
_BOOKKEEPING = ("model_change", "thinking_level_change", "label", "session_info", "custom")
_DEEPEST_SUBAGENT = 9  # folders below its session's file


def is_header(record: Record) -> bool:
    return record.get("type") == "session" and "id" in record and type(record.get("cwd")) is str


def parent_log_of(log: Path) -> Path | None:
    """For a subagent's file, that of the session in whose folder it lies. A subagent can have subagents too."""
    for folder in reversed(log.parents[:_DEEPEST_SUBAGENT]):
        if os.path.isfile(f"{folder}.jsonl"):
            return Path(f"{folder}.jsonl")
    return None


class _SubagentsOfTurn:
    """A subagent's usage can be on its tool's result, in a file of its own, or in both. It counts once."""

    def __init__(self) -> None:
        self._results: list[StepDraft] = []
        self._in_files = UNKNOWN  # what no result has been lessened by yet

    def reported(self, result: StepDraft) -> None:
        self._results.append(result)
        self._cancel_out()

    def logged(self, usage: Usage) -> None:
        usd = (self._in_files.usd or 0) + (usage.usd or 0)
        self._in_files = replace(self._in_files.plus(usage), usd=usd)
        self._cancel_out()

    def _cancel_out(self) -> None:
        while self._results and self._in_files.tokens:
            result = self._results[0]
            reported = result.step.usage
            left = _without(reported, self._in_files)
            self._in_files = _without(self._in_files, reported)
            if left.tokens:
                result.revise(usage=left)
                return
            self._results.pop(0).take_back()


def _without(whole: Usage, part: Usage) -> Usage:
    usd = None if whole.usd is None else max(0, whole.usd - (part.usd or 0))
    return replace(whole.minus(part), usd=usd)


class _AcrossSessionFiles:
    """What the readers of a session's file and of its subagents' files tell each other."""

    def __init__(self) -> None:
        self.session_in: dict[Path | None, str] = {}  # by file; None for one that was named, or a pipe
        self.subagents = defaultdict[TurnDraft, _SubagentsOfTurn](_SubagentsOfTurn)


class _Continuation(NamedTuple):
    """An extension's message. It began a turn if the model answers next."""

    time: float | None
    prompt_hash: int


class PiEntries(RecordFormat):
    kind = Kind("pi", "step")

    def __init__(self, recorder: Recorder, file: str | None = None) -> None:
        super().__init__(recorder, file)
        self._named_speaker: Speaker | None = None
        self._forked: float | None = None
        self._continuation: _Continuation | None = None
        self._unknown_lines = UnknownLines(recorder)

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        if record.get("type") in _MESSAGE_EVENTS:
            message = as_record(record.get("message"))
            return "stopReason" in message and "cacheRead" in as_record(message.get("usage"))
        return is_header(record)

    def owns(self, record: Record) -> bool | None:
        return "parentId" in record or record.get("type") == "message_update" or super().owns(record)

    @property
    def _speaker(self) -> Speaker:
        return self._named_speaker or self.recorder.speaker(self.file or "pi")

    def read_record(self, record: Record) -> None:
        time = moment(record.get("timestamp"))
        if is_header(record):
            self._read_header(record, time)
            return
        # Events and copies with counts come before the first call of its own, and would pass for usage objects.
        if self._named_speaker and ("parentId" in record or record.get("type") == "agent_start"):
            self.is_certain = True
        is_a_forks_copy = self._forked and time and time < self._forked
        if not is_a_forks_copy:
            self._read_entry(record, time)

    def _read_header(self, header: Record, time: float | None) -> None:
        session = name(header["id"]) or "pi"
        log = self.recorder.paths.get(self.file or "")
        if parent := self._session_above(log):
            speaker = self.recorder.speaker(parent, subagent=session)
            speaker.name = "subagent"
        else:
            speaker = self.recorder.speaker(session)
            speaker.describe(folder=header["cwd"], may_ask=False)
            self.recorder.memory(_AcrossSessionFiles).session_in[log] = session
        speaker.works_in(header["cwd"])
        self._named_speaker = speaker
        self._forked = time if header.get("parentSession") else None
        self._continuation = None

    def _session_above(self, log: Path | None) -> str | None:
        """The session that this file is a subagent of, if that is being read too."""
        parent_log = parent_log_of(log) if log else None
        if parent_log is None:
            return None
        session_in = self.recorder.memory(_AcrossSessionFiles).session_in
        return session_in.get(parent_log) or session_in.get(None)

    def _read_entry(self, entry: Record, time: float | None) -> None:
        match entry.get("type"):
            case "message" | "message_end":
                self._read_message(as_record(entry.get("message")), time)
            case "custom_message":
                self._read_custom_message(entry, time)
            case "agent_start" if not self._speaker.subagent:
                self._speaker.describe(headless=True)
            case "auto_retry_start" | "context_edit":
                self._speaker.retried(time)
            case "compaction":
                self._read_compaction(entry, time)
            case "compaction_end" if as_record(entry.get("result")):
                self._read_compaction(entry["result"], self._speaker.turn(None).last_line)
            case "usage" | "branch_summary":
                self._read_side_call(entry, name(entry.get("kind")) or "branch summary", time)
            case "entry_appended" if as_record(entry.get("entry")).get("type") == "usage":
                self.read_record(entry["entry"])
            case None if self.file in self.recorder.paths:  # on a pipe, it may be the loop's own line
                self._unknown_lines.note(entry, last_heard(self._speaker))
            case kind if "parentId" in entry and kind not in _BOOKKEEPING:  # the output's other events repeat these
                self._unknown_lines.note(entry, last_heard(self._speaker))
            case _:
                pass

    def _read_message(self, message: Record, written: float | None) -> None:
        """Only a stored entry says when it was written. In the output, a message has just the time when it began."""
        began = moment(message.get("timestamp"))
        match message.get("role"):
            case "user":
                self._continuation = None
                if not self._is_steering(began):
                    self._speaker.prompted(written or began, words_in(message.get("content")))
            case "custom":
                self._read_custom_message(message, written or began)
            case "assistant":
                self._read_answer(message, began, written)
            case "toolResult":
                self._read_result(message, written or began)
            case _:
                pass

    def _is_steering(self, typed: float | None) -> bool:
        """A message that steers the agent was typed before the lines that it follows."""
        turn = self._speaker.latest_turn
        if turn is None or turn.ending or typed is None:
            return False
        return typed < (turn.last_line or 0)

    def _read_custom_message(self, message: Record, time: float | None) -> None:
        is_a_subagents_report = "subagent" in text(message.get("customType"))  # it goes on with the same prompt
        if not self._speaker.is_open and not is_a_subagents_report:
            self._continuation = _Continuation(time, hash_of_prompt(words_in(message.get("content"))))

    def _begin_continuation(self) -> None:
        continuation, self._continuation = self._continuation, None
        if continuation and not self._speaker.subagent:
            self._speaker.prompted(continuation.time, origin=Origin.CLIENT)
            self._speaker.turn(None).prompt_hash = continuation.prompt_hash

    def _read_answer(self, message: Record, began: float | None, written: float | None) -> None:
        self._begin_continuation()
        speaker = self._speaker
        seconds = (amount(message.get("durationMs")) or 0) / 1000
        ended = written or (began + seconds if began else None)
        step = self._step_of(message, ended, seconds or None)
        if step.usage.tokens:
            self._unknown_lines.call_was_understood()
        if speaker.subagent:
            self._subagents_of(speaker.turn(ended)).logged(step.usage)
        match message.get("stopReason"):
            case "error":
                speaker.failed(step, text(message.get("errorMessage")) or "error")
            case "aborted":
                if step.usage.input:
                    speaker.step(step).revise_usage(output_is_floor=True)
                speaker.finished(ended)
            case why:
                has_calls = self._read_tool_calls(message, speaker.step(step))
                if not has_calls and why != "deferred":
                    speaker.finished(ended)

    def _read_tool_calls(self, message: Record, step: StepDraft) -> bool:
        calls = [block for block in records(message.get("content")) if block.get("type") == "toolCall"]
        for call in calls:
            tool = name(call.get("name")) or "?"
            call_id = name(call.get("id")) or tool
            _TOOLS.tell_call(self._speaker, call_id, tool, call.get("arguments"), step.step.time, step)
        return bool(calls)

    def _read_result(self, message: Record, time: float | None) -> None:
        call_id = name(message.get("toolCallId")) or ""
        self._speaker.tool_answered(call_id, time, failed=message.get("isError") is True, result=message.get("content"))
        tool = name(message.get("toolName")) or "tool"
        side_call = self._read_side_call(message, tool, time)
        if side_call and tool in _TOOLS.delegates:
            if self._speaker.subagent:
                side_call.take_back()  # its own subagents are in their files, or on the main agent's result
            else:
                self._subagents_of(side_call.turn).reported(side_call)

    def _subagents_of(self, turn: TurnDraft) -> _SubagentsOfTurn:
        return self.recorder.memory(_AcrossSessionFiles).subagents[turn]

    def _read_compaction(self, compaction: Record, time: float | None) -> None:
        if "usage" in compaction:
            self._read_side_call(compaction, "compaction", time)
        else:
            self._speaker.left_out_a_call(after_last_step=True)
        self._speaker.compacted()

    def _read_side_call(self, entry: Record, agent: str, time: float | None) -> StepDraft | None:
        if "usage" not in entry:
            return None
        step = self._step_of(entry, time)
        if step.usage.input is None:
            return None
        return self._speaker.aside(step, agent)

    def _step_of(self, entry: Record, time: float | None, seconds: float | None = None) -> Step:
        """pi's input leaves out the cache, and its output holds the reasoning."""
        written = as_record(entry.get("usage"))
        by_role = {
            "input": written.get("input"),
            "output": written.get("output"),
            "cache_read": written.get("cacheRead"),
            "cache_write": written.get("cacheWrite"),
            "cache_write_1h": written.get("cacheWrite1h"),
            "usd": written.get("cost"),
        }
        usage = call_of(by_role, is_cache_beside=True).usage
        has_counts = not (is_nothing(by_role["input"]) and is_nothing(by_role["output"]))
        if has_counts and None in (usage.input, usage.output):
            self.unread(self.line, UnreadCause.BAD_COUNT)
        model = name(entry.get("model"))
        provider = name(entry.get("provider"))
        return Step(usage=billed(usage, model), time=time, seconds=seconds, model=model, provider=provider)
