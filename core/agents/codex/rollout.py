"""Codex's rollouts. Each model call is a step, written as a `token_count`, a `token_usage_record`, or both."""

from functools import cached_property

from msgspec.structs import replace

from ...formats.base import RecordFormat
from ...formats.drafts import Origin
from ...formats.hashes import hash_of_prompt
from ...formats.recorder import Recorder
from ...formats.speaker import Speaker
from ...formats.usage_reading import tier_of
from ...model.loop import Kind
from ...model.records import ERROR, Step
from ...model.sessions import Ending
from ...model.usage import UNKNOWN, Usage
from ...model.values import Record, count, moment, name, records, text
from ...model.values import record as as_record
from ...text.i18n import tr
from ..unknown_lines import UnknownLines
from .header import RolloutHeader, read_header
from .quota import PlanWindows
from .tools import CALLS, OUTPUTS, STARTS_A_SUBAGENT, RolloutTools

_LINE_TYPES = ("session_meta", "turn_context", "event_msg", "response_item", "token_usage_record")
_BOOKKEEPING = ("world_state", "inter_agent_communication", "inter_agent_communication_metadata")
_TOOL_ITEMS = ("CommandExecution", "FileChange", "McpToolCall")


class CodexMemory:
    """What the readers of all a loop's rollouts share."""

    def __init__(self) -> None:
        self.session_of: dict[str, str] = {}  # by thread: the session in whose turns it works
        self.latest_session: str | None = None
        self.responses: set[tuple[str, int | None]] = set()  # by id and input: a relay may give them all one id


class CodexRollout(RecordFormat):
    kind = Kind("codex", "step")

    def __init__(self, recorder: Recorder, file: str | None = None) -> None:
        super().__init__(recorder, file)
        self._memory = recorder.memory(CodexMemory)
        self._plan = recorder.memory(PlanWindows)
        self._unknown_lines = UnknownLines(recorder)
        self._header = RolloutHeader(file or "codex")
        self._model: str | None = None
        self._tier: str | None = None
        self._window: int | None = None  # as a turn's start gives it, before its model is named
        self._is_in_copied_history = False
        self._has_task_events = False
        self._has_usage_records = False
        self._running_total: object = None
        self._recorded: object = None  # the counts of the last `token_usage_record`, until its `token_count` comes
        # These are of the turn under way.
        self._has_replies = False
        self._has_counts = False
        self._is_review = False

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        return record.get("type") in _LINE_TYPES and "payload" in record

    def owns(self, record: Record) -> bool | None:
        return True if record.get("type") in _BOOKKEEPING else super().owns(record)

    def read_record(self, record: Record) -> None:
        kind, payload = record.get("type"), as_record(record.get("payload"))
        if kind == "session_meta":
            self._read_header(payload)
            return
        if self._is_in_copied_history and not self._header.starts_own_work(record, payload):
            self._read_copied(kind, payload)
            return
        self._is_in_copied_history = False
        match kind:
            case "event_msg":
                self._read_event(record, payload)
            case "response_item":
                self._read_response_item(record, payload)
            case "token_usage_record":
                self._read_usage_record(record, payload)
            case "turn_context":
                self._read_settings(payload)
            case "compacted":
                self._read_compaction()
            case _ if kind not in _BOOKKEEPING and ("payload" in record or self.file):
                turn = self._speaker.latest_turn
                self._unknown_lines.note(record, turn.last_line if turn else None)
            case _:
                pass

    # The thread

    @cached_property
    def _speaker(self) -> Speaker:
        """For a rollout that has lost its first line. That line sets this, and the next."""
        return self.recorder.speaker(self._header.thread)

    @cached_property
    def _tools(self) -> RolloutTools:
        return RolloutTools(self._speaker)

    def _read_header(self, meta: Record) -> None:
        if self._is_in_copied_history or self._header.forked_from:
            return  # the parent's, copied into a fork
        header = self._header = read_header(meta, unnamed=self.file or "codex")
        self._is_in_copied_history = header.has_copied_history
        self._speaker = self._speaker_for(header)
        self._memory.session_of[header.thread] = self._speaker.session.id
        self._tools = RolloutTools(self._speaker)
        self._move_to(header.folder, header.branch)
        if header.asks_for_a_title:
            self._speaker.left_out_a_call()

    def _speaker_for(self, header: RolloutHeader) -> Speaker:
        memory = self._memory
        if header.subagent:
            parent = memory.session_of.get(header.parent) if header.parent else memory.latest_session
            if parent:  # where that is not read, the subagent is a session of its own
                speaker = self.recorder.speaker(parent, header.thread)
                speaker.name = header.subagent
                return speaker
        headless = header.headless
        if headless is None and header.forked_from in memory.session_of:
            headless = self.recorder.speaker(memory.session_of[header.forked_from]).session.headless
        memory.latest_session = header.thread
        speaker = self.recorder.speaker(header.thread)
        speaker.describe(folder=header.folder, headless=headless)
        return speaker

    def _move_to(self, folder: object, branch: str | None = None) -> None:
        if type(folder) is str:
            self._speaker.works_in(folder, branch)
            self._tools.folder = folder

    def _read_copied(self, kind: object, payload: Record) -> None:
        """A fork goes on with its parent's model and running total. The calls were the parent's."""
        if kind == "turn_context":
            self._read_model(payload)
        elif payload.get("type") == "thread_settings_applied":
            self._read_model(_applied_settings(payload))
        elif payload.get("type") == "token_count":
            self._has_total_moved(as_record(payload.get("info")))

    def _read_settings(self, settings: Record) -> None:
        self._read_model(settings)
        self._move_to(settings.get("cwd"))
        policy = settings.get("approval_policy")
        if policy and not self._speaker.subagent:
            self._speaker.describe(may_ask=policy != "never")

    def _read_model(self, settings: Record) -> None:
        self._model = name(settings.get("model")) or self._model
        if "service_tier" in settings:
            self._tier = tier_of(settings["service_tier"])

    # Its turns

    def _read_event(self, line: Record, event: Record) -> None:
        match event.get("type"):
            case "token_count":
                self._read_token_count(line, event)
            case "item_completed":
                self._read_finished_item(line, as_record(event.get("item")))
            case "thread_settings_applied":
                self._read_settings(_applied_settings(event))
            case "task_started":
                self._read_task_start(line, event)
            case "task_complete":
                self._read_task_end(line, as_record(event.get("error")))
            case "turn_aborted":
                self._read_abort(line)
            case "entered_review_mode":
                self._is_review = True
            # Older versions have no task events, and only the messages tell of their turns.
            case "user_message" if not self._has_task_events:
                self._begin_turn(line, Origin.PROMPT, event.get("message"))
            case "agent_message" if not self._has_task_events:
                self._speaker.finished(_time_of(line))
            case _:
                pass

    def _read_finished_item(self, line: Record, item: Record) -> None:
        kind = item.get("type")
        if kind in _TOOL_ITEMS:
            self._tools.read_finished_item(item)
        elif kind == "EnteredReviewMode":
            self._is_review = True
        elif kind == "HookPrompt" and not self._speaker.subagent:
            self._speaker.finished(_time_of(line))
            feedback = [each.get("text") for each in records(item.get("fragments"))]
            self._begin_turn(line, Origin.HOOK, feedback[0] if feedback else None)

    def _read_task_start(self, line: Record, event: Record) -> None:
        self._has_task_events = True
        self._window = count(event.get("model_context_window"))
        speaker = self._speaker
        if speaker.subagent:
            return
        trigger = as_record(event.get("turn_attribution")).get("turn_trigger")
        if trigger in ("exec", "user"):  # a thread can be resumed either way
            speaker.describe(headless=trigger == "exec")
        is_set_off_by_task = event.get("root_turn_id") not in (None, event.get("turn_id"))
        if trigger == "goal":
            self._begin_turn(line, Origin.CLIENT)
        elif is_set_off_by_task and speaker.latest_turn and not self._is_review:
            speaker.turn(_time_of(line)).model_answered()
        else:
            self._begin_turn(line, Origin.PROMPT)

    def _begin_turn(self, line: Record, origin: Origin, prompt: object = None) -> None:
        self._tools.forget_open_calls()
        self._has_replies = self._has_counts = False
        self._speaker.prompted(_time_of(line), prompt if type(prompt) is str else None, origin)

    def _read_task_end(self, line: Record, error: Record) -> None:
        speaker, time = self._speaker, _time_of(line)
        if error:
            reason = text(error.get("message"))
            self._add_step(line, UNKNOWN, error=reason)
            if not speaker.subagent:
                self._plan.end_with_error(speaker.turn(time), reason)
        elif self._is_review and self.file is None:
            self._speaker.left_out_a_call()  # a subagent does the review, in a rollout of its own
            self._add_step(line, UNKNOWN)
        elif self._has_replies and not self._has_counts and not self._is_review:
            self._add_step(line, UNKNOWN)  # the model has answered, and the log does not say for how much
        speaker.finished(time)
        self._tools.forget_open_calls()
        self._has_replies = self._is_review = False

    def _read_abort(self, line: Record) -> None:
        """A person may interrupt a turn. With nobody there, its process was stopped."""
        speaker, time = self._speaker, _time_of(line)
        if speaker.session.headless and not speaker.subagent:
            self._add_step(line, UNKNOWN, error=tr("cut off before it finished"))
            speaker.turn(time).end(Ending.CUT_OFF)
        speaker.finished(time)
        self._tools.forget_open_calls()
        self._is_review = False

    def _read_response_item(self, line: Record, item: Record) -> None:
        kind = item.get("type")
        if kind in CALLS:
            self._has_replies = True
            tool = self._tools.read_call(item, _time_of(line))
            if tool == STARTS_A_SUBAGENT and self.file is None:
                self._speaker.left_out_a_call()  # this rollout is read alone, and the subagent has one of its own
        elif kind in OUTPUTS:
            self._tools.read_output(item, _time_of(line))
        elif item.get("role") == "assistant":
            self._has_replies = True
        elif item.get("role") == "user":
            self._read_prompt(records(item.get("content")))

    def _read_prompt(self, pieces: list[Record]) -> None:
        """It comes after its turn's start, as the last of the messages before the first reply."""
        speaker = self._speaker
        if speaker.is_open and not (speaker.subagent or self._has_replies or self._has_counts):
            prompt = "".join(words for piece in pieces if type(words := piece.get("text")) is str)
            speaker.turn(None).prompt_hash = hash_of_prompt(prompt)

    # Its steps

    def _read_usage_record(self, line: Record, payload: Record) -> None:
        written = as_record(payload.get("usage"))
        usage = self.checked_usage(written)
        self._recorded = _counts_in(written)
        self._has_usage_records = True
        if response := name(payload.get("response_id")):
            if (response, usage.input) in self._memory.responses:
                return
            self._memory.responses.add((response, usage.input))
        self._add_step(line, usage, model=name(payload.get("model")))

    def _read_token_count(self, line: Record, event: Record) -> None:
        info = as_record(event.get("info"))
        if self._has_total_moved(info):  # a new reading of the quota repeats the counts
            self._read_last_call(line, as_record(info.get("last_token_usage")))
        self.recorder.set_window(self._model, count(info.get("model_context_window")))
        if limits := as_record(event.get("rate_limits")):
            self._plan.read(self.recorder, limits, _time_of(line))

    def _has_total_moved(self, info: Record) -> bool:
        if not info:
            return False
        before, self._running_total = self._running_total, _counts_in(as_record(info.get("total_token_usage")))
        return self._running_total != before

    def _read_last_call(self, line: Record, written: Record) -> None:
        if _counts_in(written) == self._recorded:
            self._recorded = None
            return
        usage = self.checked_usage(written)
        if usage.tokens:  # after a compaction, it has only an estimate of the context
            self._recorded = None
            self._add_step(line, usage)

    def _read_compaction(self) -> None:
        """Only a `token_usage_record` is sure to hold the call that wrote the summary."""
        self._speaker.compacted()
        if not self._has_usage_records and self._speaker.last_step:
            self._speaker.left_out_a_call(after_last_step=True)

    def _add_step(self, line: Record, usage: Usage, model: str | None = None, error: str | None = None) -> None:
        model = model or self._model
        step = Step(usage=usage, time=_time_of(line), model=model, tier=self._tier, provider=self._header.provider)
        if error is not None:
            step = replace(step, status=ERROR, reason=error)
        turn = self._speaker.turn(step.time)
        ending, asked_for = turn.ending, turn.asks_for
        self._speaker.step(step)
        # A call's counts are written after its tool calls, so they answer no question, and may follow the turn's end.
        turn.asks_for = asked_for
        if ending is Ending.FINISHED:
            turn.end(ending)
        if usage.tokens:
            self._has_counts = True
            self._unknown_lines.call_was_understood()
        if model not in self.recorder.windows:  # a `token_count` has it too, but only once the tools have answered
            self.recorder.set_window(model, self._window)


def _applied_settings(event: Record) -> Record:
    """These are whole, so a tier that they leave out is the standard one."""
    return {"service_tier": None} | as_record(event.get("thread_settings"))


def _counts_in(usage: Record) -> tuple[object, object]:
    """As they are written, which is enough to tell two calls apart."""
    return usage.get("input_tokens"), usage.get("output_tokens")


def _time_of(line: Record) -> float | None:
    return moment(line.get("timestamp"))
