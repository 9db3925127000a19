"""GitHub Copilot CLI's events. What it calls a turn is one model call with its tools, and no prompt's work."""

from dataclasses import dataclass
from functools import reduce

from ...formats.base import RecordFormat
from ...formats.drafts import Origin, StepDraft
from ...formats.failures import reset_time
from ...formats.recorder import Recorder
from ...formats.speaker import Speaker
from ...formats.usage_reading import billed
from ...model.loop import Kind
from ...model.records import Step
from ...model.sessions import Ending
from ...model.usage import UNKNOWN, ClientTotal, Share, Usage
from ...model.values import Record, amount, count, moment, name, records, text
from ...model.values import record as as_record
from ...text.i18n import tr
from ..toolbox import Toolbox, last_heard, without_process_number, words_in
from ..unknown_lines import UnknownLines

_TOOLS = Toolbox(
    shells=("bash", "powershell"),
    editors=("create", "edit", "apply_patch"),
    delegates=("task",),
    questions=("ask_user", "exit_plan_mode"),
)
_FAMILIES = ("session.", "user.", "assistant.", "tool.", "permission.", "subagent.", "system.")
_ABOUT_THE_SESSION = ("session.", "system.", "subagent.", "hook.", "skill.", "model.", "mcp.", "assistant.reasoning")
_CONVERSATIONS = (None, "conversation-agent", "conversation-subagent", "conversation-user")
_STARTED_BY_THE_CLIENT = ("autopilot", "schedule")
_FIRST_SENTENCES = 300  # characters


def is_headless(system_message: Record) -> bool | None:
    """Only the first words of the client's own instructions to the model tell. None if they have changed."""
    start = words_in(system_message.get("content"))[:_FIRST_SENTENCES]
    if "running in non-interactive mode" in start:
        return True
    if "You are an interactive tool" in start:
        return False
    return None


@dataclass
class _ModelCall:
    """The one that an agent is making."""

    step: StepDraft | None = None
    has_answered: bool = False
    wants_tools: bool = False


class CopilotEvents(RecordFormat):
    kind = Kind("copilot", "step")

    def __init__(self, recorder: Recorder, file: str | None = None) -> None:
        super().__init__(recorder, file)
        self._session = file or "copilot"  # until its first line names it
        self._started = 0.0
        self._model: str | None = None
        self._calls: dict[str | None, _ModelCall] = {}  # by subagent
        self._summary_is_counted = False
        self._totals = _Totals()
        self._unknown_lines = UnknownLines(recorder)

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        is_an_event = "data" in record and "id" in record and "parentId" in record and "timestamp" in record
        return is_an_event and text(record.get("type")).startswith(_FAMILIES)

    def owns(self, record: Record) -> bool | None:
        return ("parentId" in record and "data" in record) or super().owns(record)

    def read_record(self, record: Record) -> None:
        kind = record.get("type")
        data = as_record(record.get("data"))
        time = moment(record.get("timestamp"))
        if kind == "session.start":
            self._read_start(data, time)
        elif kind == "result" and "exitCode" in record:
            self._read_end_of_output(record, time)
        elif "parentId" not in record:
            if self.file in self.recorder.paths:  # on a pipe, it may be the loop's own line
                self._unknown_lines.note(record, last_understood=None)
        elif not (time and time < self._started):  # a fork begins with copies
            self._read_event(record, text(kind), data, time)

    def _read_event(self, event: Record, kind: str, data: Record, time: float | None) -> None:
        subagent = name(event.get("agentId") or data.get("parentToolCallId"))
        speaker = self.recorder.speaker(self._session, subagent)
        match kind:
            case "user.message":
                self._read_prompt(speaker, data, time)
            case "assistant.turn_start":
                self._calls[speaker.subagent] = _ModelCall()
                speaker.turn(time)
            case "session.usage_record":
                self._read_usage(speaker, as_record(data.get("usage")), time)
            case "assistant.message":
                self._read_answer(speaker, data, time)
            case "assistant.turn_end":
                call = self._calls.pop(speaker.subagent, _ModelCall())
                if call.has_answered and not call.wants_tools:
                    speaker.finished(time)
            case "subagent.started":
                speaker.name = name(data.get("agentName")) or "subagent"
            case _ if kind.startswith(("tool.", "permission.")):
                _read_tool_event(speaker, kind, data, time)
            case _ if kind.startswith(_ABOUT_THE_SESSION) or kind == "abort":
                self._read_session_event(speaker, kind, data, time)
            case _:
                self._unknown_lines.note(event, last_heard(speaker))

    def _read_session_event(self, speaker: Speaker, kind: str, data: Record, time: float | None) -> None:
        match kind:
            case "session.compaction_start":
                self._summary_is_counted = False
            case "session.compaction_complete":
                self._read_compaction(speaker, data, time)
            case "session.context_changed":
                _read_context(speaker, data)
            case _ if speaker.subagent:
                pass
            case "session.resume":
                _cut_off(speaker)
                _read_context(speaker, as_record(data.get("context")))
            case "session.model_change":
                self._model = name(data.get("newModel"))
            case "system.message" if is_headless(data) is not None:
                speaker.describe(headless=is_headless(data), may_ask=not is_headless(data))
                if speaker.is_open:
                    speaker.turn(time).headless = is_headless(data)
            case "session.error" if speaker.is_open:
                self._read_error(speaker, data, time)
            case "session.task_complete" | "abort" if speaker.is_open:
                speaker.finished(time)
            case "session.shutdown":
                self._read_shutdown(speaker, data, time)
            case _:
                pass

    def _read_start(self, data: Record, time: float | None) -> None:
        self.is_certain = True
        self._session = name(data.get("sessionId")) or self._session
        self._started = moment(data.get("startTime")) or 0
        self._model = name(data.get("selectedModel"))
        self._calls = {}
        self._totals = _Totals()
        speaker = self.recorder.speaker(self._session)
        speaker.describe(shows_requests=True)
        _read_context(speaker, as_record(data.get("context")))

    def _read_prompt(self, speaker: Speaker, data: Record, time: float | None) -> None:
        source = text(data.get("source"))
        prompt = words_in(data.get("content"))
        if data.get("isAutopilotContinuation") is True or source.startswith(_STARTED_BY_THE_CLIENT):
            speaker.prompted(time, prompt or source, Origin.CLIENT)
        # One with another source is a skill's text or another agent's message.
        elif source in ("", "user") and data.get("delivery") != "steering":
            if not speaker.subagent:
                self._end_answered_call(speaker)
            speaker.prompted(time, prompt)

    def _read_usage(self, speaker: Speaker, written: Record, time: float | None) -> None:
        step = self._step_of(written, time)
        purpose = name(written.get("interactionType"))
        if purpose in _CONVERSATIONS:
            self.recorder.set_window(step.model, count(written.get("maxPromptTokens")))
            draft = speaker.step(step)
            self._calls[speaker.subagent] = _ModelCall(draft)
            self._unknown_lines.call_was_understood()
        else:
            agent = text(purpose).removeprefix("conversation-")
            self._summary_is_counted |= agent == "compaction"
            draft = speaker.aside(step, agent)
        self._totals.steps.append(draft)

    def _step_of(self, written: Record, time: float | None) -> Step:
        model = name(written.get("model"))
        milliseconds = amount(written.get("duration"))
        usage = billed(self.checked_usage(_counts_in(written)), model)
        return Step(usage=usage, time=time, seconds=milliseconds / 1000 if milliseconds else None, model=model)

    def _read_answer(self, speaker: Speaker, data: Record, time: float | None) -> None:
        """Older versions have no usage records. There an answer has its output, and the input comes at shutdown."""
        call = self._calls.setdefault(speaker.subagent, _ModelCall())
        output = count(data.get("outputTokens"))
        is_another_call = call.step is not None and call.step.step.usage.input is None and output is not None
        if call.step is None or is_another_call:
            model = name(data.get("model")) or self._model
            call.step = speaker.step(Step(usage=Usage(output=output), time=time, model=model))
            call.wants_tools = False
            self._totals.steps.append(call.step)
        call.has_answered = True
        call.wants_tools |= bool(records(data.get("toolRequests")))
        speaker.turn(time)

    def _read_compaction(self, speaker: Speaker, data: Record, time: float | None) -> None:
        if data.get("success") is True:
            speaker.compacted()
        if self._summary_is_counted:
            return
        step = self._step_of(as_record(data.get("compactionTokensUsed")), time)
        if step.usage.tokens:
            speaker.aside(step, "compaction")
        elif data.get("outcome") in (None, "applied", "cancelled", "failed"):
            speaker.left_out_a_call(after_last_step=True)

    def _read_error(self, speaker: Speaker, data: Record, time: float | None) -> None:
        reason = text(data.get("message")) or text(data.get("errorType")) or "error"
        speaker.failed(Step(time=time, model=self._model), reason)
        if data.get("errorType") == "quota":
            speaker.turn(time).end(Ending.OUT_OF_QUOTA, reason, reset_time(reason, time))

    def _end_answered_call(self, speaker: Speaker) -> None:
        """For a log that does not mark the end of each call."""
        call = self._calls.pop(None, _ModelCall())
        if speaker.is_open and call.has_answered and not call.wants_tools:
            speaker.finished(None)

    def _read_shutdown(self, speaker: Speaker, data: Record, time: float | None) -> None:
        metrics = as_record(data.get("modelMetrics"))
        usages = {
            name(model): self.checked_usage(_counts_in(as_record(as_record(each).get("usage"))))
            for model, each in metrics.items()
        }
        requests = sum(count(as_record(as_record(each).get("requests")).get("count")) or 0 for each in metrics.values())
        self._totals.settle(speaker, usages, requests)
        self._end_answered_call(speaker)
        if speaker.is_open and data.get("shutdownType") == "error":
            speaker.failed(Step(time=time, model=self._model), text(data.get("errorReason")) or "error")
        _cut_off(speaker)

    def _read_end_of_output(self, result: Record, time: float | None) -> None:
        """`--output-format json` prints the same events, but none of those that have counts."""
        self.is_certain = True
        speaker = self.recorder.speaker(self._session)
        speaker.describe(headless=True, may_ask=False)
        speaker.finished(time)
        self.recorder.doubt("copilot output", tr("Copilot CLI prints no token counts; looptop --copilot has them"))


class _Totals:
    """The totals that the client writes at each shutdown. They make up for steps without counts."""

    def __init__(self) -> None:
        self.steps: list[StepDraft] = []  # since the last shutdown
        self._usages: dict[str | None, Usage] = {}  # by model, as of the last shutdown
        self._requests = 0

    def settle(self, speaker: Speaker, usages: dict[str | None, Usage], requests: int) -> None:
        runs_on = requests >= self._requests + len(self.steps)  # or else it began again when the session was resumed
        before = self._usages if runs_on else {}
        added = [Share(model, usage.minus(before.get(model, UNKNOWN))) for model, usage in usages.items()]
        reported = reduce(Usage.plus, [share.usage for share in added], UNKNOWN)
        counted = reduce(Usage.plus, [draft.step.usage for draft in self.steps], UNKNOWN)
        if reported.minus(counted).tokens and reported.covers(counted):
            for draft in self.steps:
                if draft.step.usage.lacks_counts:
                    draft.revise_usage(unsplit=0)  # nothing of it is missing now, though its share is not known
            speaker.client_total(ClientTotal(tuple(share for share in added if share.usage.tokens)), self.steps)
        self.steps = []
        self._usages = usages
        self._requests = requests


def _counts_in(written: Record) -> Record:
    """Input holds the cache, and output the reasoning. `cost` is left out, since it is in premium requests."""
    return {key: written.get(key) for key in ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")}


def _read_context(speaker: Speaker, context: Record) -> None:
    folder = context.get("cwd")
    if not isinstance(folder, str):
        return
    speaker.works_in(folder, name(context.get("branch")))
    if speaker.session.folder is None:
        speaker.describe(folder=folder)


def _cut_off(speaker: Speaker) -> None:
    if speaker.is_open:
        speaker.turn(None).end(Ending.CUT_OFF)


def _read_tool_event(speaker: Speaker, kind: str, data: Record, time: float | None) -> None:
    call_id = name(data.get("toolCallId")) or ""
    match kind:
        case "tool.execution_start":
            tool = name(data.get("toolName")) or "?"
            _TOOLS.tell_call(speaker, call_id, tool, data.get("arguments"), time, speaker.last_step)
        case "tool.execution_complete":
            error = as_record(data.get("error"))
            exit_code = as_record(data.get("shellExecution")).get("exitCode")  # `success` only says that it ran
            result = error.get("message") or as_record(data.get("result")).get("content")
            speaker.tool_answered(
                call_id,
                time,
                failed=data.get("success") is False or bool(exit_code),
                denied=error.get("code") in ("denied", "rejected"),
                result=without_process_number(result),
            )
        case "permission.requested":
            turn = speaker.turn(time)
            waiting = [draft.call.name for draft in turn.calls if not draft.call.is_answered]
            turn.asks_for = waiting[-1] if waiting else ""
        case "permission.completed":
            speaker.turn(time).asks_for = None
        case _:
            pass
