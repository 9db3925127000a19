"""`qwen -p` with `--output-format json` or `stream-json`. It has Claude Code's shapes, but input includes the cache."""

from dataclasses import dataclass, field
from functools import reduce

from msgspec.structs import replace

from ...formats.base import RecordFormat
from ...formats.drafts import StepDraft
from ...formats.speaker import Speaker
from ...formats.usage_reading import billed
from ...model.loop import Kind
from ...model.records import Step
from ...model.usage import UNKNOWN, ClientTotal, Share, Usage
from ...model.values import Record, count, name, records, text
from ...model.values import record as as_record
from ..toolbox import without_process_number
from .chats import TOOLS

_USAGE_KEYS = frozenset({"input_tokens", "output_tokens", "cache_read_input_tokens", "total_tokens"})


def _has_cache_inside(usage: Record) -> bool:
    total = count(usage.get("total_tokens"))
    parts = (count(usage.get("input_tokens")) or 0) + (count(usage.get("output_tokens")) or 0)
    return total == parts and usage.keys() <= _USAGE_KEYS


@dataclass
class _SessionSoFar:
    """A session can go on in another file, so the readers of a loop share these."""

    speaker: Speaker
    model: str | None = None
    steps: list[StepDraft] = field(default_factory=list[StepDraft])  # since the last result
    uncounted_step: StepDraft | None = None  # its usage is still to come, on the call's last message
    reported: Usage = UNKNOWN  # by the last result
    seen: set[str] = field(default_factory=set[str])  # the ids of its messages and results

    def is_new(self, line_id: str | None) -> bool:
        if line_id is None:
            return True
        was_seen = line_id in self.seen
        self.seen.add(line_id)
        return not was_seen

    def be_open(self) -> None:
        """The output shows no prompts, and a file may lack the line that starts a run."""
        if not self.speaker.is_open:
            self.speaker.prompted(None)


def _sessions_so_far() -> dict[str, _SessionSoFar]:
    return {}


class QwenOutput(RecordFormat):
    kind = Kind("qwen-json", "step")

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        if "session_id" not in record:
            return False
        match record.get("type"):
            case "system":
                return "qwen_code_version" in record
            case "assistant":
                message = as_record(record.get("message"))
                usage = as_record(message.get("usage"))
                has_one_id = message.get("id", "") == record.get("uuid")
                return _has_cache_inside(usage) or (has_one_id and usage.keys() <= _USAGE_KEYS)
            case "result" if "subtype" in record and "modelUsage" not in record and "total_cost_usd" not in record:
                return _has_cache_inside(as_record(record.get("usage"))) or "message" in as_record(record.get("error"))
            case _:
                return False

    def owns(self, record: Record) -> bool | None:
        return "session_id" in record and "total_cost_usd" not in record

    def read_record(self, record: Record) -> None:
        session = self._session_of(record)
        if session is None:
            return
        message = as_record(record.get("message"))
        # A subagent's lines have its tool calls, but no counts: the result has them.
        subagent = name(record.get("parent_tool_use_id"))
        speaker = self.recorder.speaker(session.speaker.session.id, subagent)
        match record.get("type"):
            case "system":
                self._read_notice(session, record)
            case "assistant" if subagent:
                _tell_calls(speaker, _tool_uses_in(message), step=None)
            case "assistant":
                self._read_answer(session, message)
            case "user":
                session.uncounted_step = None
                _tell_results(speaker, message)
            case "result" if not _is_a_subagents(session, record):
                self._read_result(session, record)
            case _:
                pass

    def _session_of(self, line: Record) -> _SessionSoFar | None:
        key = name(line.get("session_id"))
        if key is None:
            return None
        sessions = self.recorder.memory(_sessions_so_far)
        if key not in sessions:
            sessions[key] = _SessionSoFar(self.recorder.speaker(key))
            sessions[key].speaker.describe(headless=True, may_ask=False)
        return sessions[key]

    def _read_notice(self, session: _SessionSoFar, notice: Record) -> None:
        speaker = session.speaker
        if notice.get("subtype") == "init":
            self.is_certain = "qwen_code_version" in notice
            session.model = name(notice.get("model"))
            session.uncounted_step = None
            folder = notice.get("cwd")
            if isinstance(folder, str):
                speaker.describe(folder=folder)
                speaker.works_in(folder)
            speaker.prompted(None)
        # A retry has a second notice, without `attempt`, when its wait is over.
        elif notice.get("subtype") == "retry" and "attempt" in as_record(notice.get("data")):
            speaker.turn(None).retried(None)

    def _read_answer(self, session: _SessionSoFar, message: Record) -> None:
        """A call is a message for each run of blocks of one type, and only its last has the usage."""
        model = name(message.get("model")) or session.model
        usage = billed(self.checked_usage(as_record(message.get("usage"))), model)
        calls = _tool_uses_in(message)
        if not (usage.tokens or calls) or not session.is_new(name(message.get("id"))):
            return
        session.be_open()
        session.model = model
        step = session.uncounted_step
        if step is None:
            step = session.speaker.step(Step(usage=usage, model=model))
            session.steps.append(step)
        else:
            step.revise(usage=replace(usage, input_is_floor=step.step.usage.input_is_floor))
        session.uncounted_step = step if usage.input is None else None
        _tell_calls(session.speaker, calls, step)
        if any(call.get("name") in TOOLS.delegates for call in calls):
            step.revise_usage(input_is_floor=True)

    def _read_result(self, session: _SessionSoFar, result: Record) -> None:
        if not session.is_new(name(result.get("uuid"))):
            return
        speaker = session.speaker
        session.be_open()
        self._read_total(session, self.checked_usage(as_record(result.get("usage"))))
        for denial in records(result.get("permission_denials")):
            speaker.turn(None).tool_denied(name(denial.get("tool_name")) or "?")
        if result.get("is_error") is True:
            reason = text(as_record(result.get("error")).get("message")) or text(result.get("subtype")) or "error"
            speaker.failed(Step(model=session.model), reason)
        else:
            speaker.finished(None)
        session.steps = []
        session.uncounted_step = None

    def _read_total(self, session: _SessionSoFar, reported: Usage) -> None:
        """It holds what subagents and side calls used, and runs on through a session that is continued."""
        if not reported.input:
            return
        added = reported.minus(session.reported)
        session.reported = reported
        counted = reduce(Usage.plus, [draft.step.usage for draft in session.steps], UNKNOWN)
        if not added.minus(counted).input:
            return
        if session.steps:
            session.speaker.client_total(ClientTotal((Share(session.model, added),)), session.steps)
        else:
            session.speaker.aside(Step(usage=added, model=session.model), "whole turn")


def _is_a_subagents(session: _SessionSoFar, result: Record) -> bool:
    """A subagent that fails has a result of its own, which names no parent."""
    has_no_cache_count = "cache_read_input_tokens" not in as_record(result.get("usage"))
    return has_no_cache_count and result.get("duration_ms") == 0 and bool(session.steps)


def _tool_uses_in(message: Record) -> list[Record]:
    return [block for block in records(message.get("content")) if block.get("type") == "tool_use"]


def _tell_calls(speaker: Speaker, calls: list[Record], step: StepDraft | None) -> None:
    for call in calls:
        tool = name(call.get("name")) or "?"
        TOOLS.tell_call(speaker, name(call.get("id")) or tool, tool, call.get("input"), None, step)


def _tell_results(speaker: Speaker, message: Record) -> None:
    for block in records(message.get("content")):
        if call_id := name(block.get("tool_use_id")):
            result = without_process_number(block.get("content"))
            speaker.tool_answered(call_id, None, failed=block.get("is_error") is True, result=result)
