"""Makes one step of each model call, however many lines and files tell of it."""

from msgspec.structs import replace

from ...formats.base import RecordFormat
from ...formats.drafts import StepDraft
from ...formats.usage_reading import Call, read_usage
from ...model.records import ERROR, Step
from ...model.values import Record, name, record, records
from ..unknown_lines import UnknownLines
from .conversation import ClaudeMemory, ClaudeSession, Reply, Voice, is_from_stream
from .failures import SYNTHETIC, Stop
from .subagents import SubagentNames
from .tools import CALL_BLOCKS, read_tool_call

_LAST_WORDS = ("end_turn", "stop_sequence", "refusal")
_CLIENTS_CALL = "the client's own"  # to compact a conversation or to check a goal; it has no line


class ModelCalls:
    """The calls of one file."""

    def __init__(self, reader: RecordFormat, unknown_lines: UnknownLines) -> None:
        self.is_in_copied_history = False  # the last prompt or call had been read before, or is a parent's
        self._reader = reader
        self._recorder = reader.recorder
        self._unknown_lines = unknown_lines
        self._memory = self._recorder.memory(ClaudeMemory)
        self._names = self._recorder.memory(SubagentNames)

    def read(
        self, session: ClaudeSession, voice: Voice, line: Record, message: Record, time: float | None
    ) -> Reply | None:
        """One line of a reply. None if it is a copy."""
        reply = self._continued_reply(voice, line, message) or self._find_or_start(session, voice, line, message, time)
        if reply is None:
            return None
        voice.speaker.turn(time)
        for block in records(message.get("content")):
            if block.get("type") in CALL_BLOCKS:
                read_tool_call(session, voice, reply, block, time, self._names)
        if stop_reason := message.get("stop_reason"):
            _finish(session, reply)
            if stop_reason in _LAST_WORDS and reply is session.main.reply and session.has_spoken_last:
                session.agent_stopped(time)
        return reply

    def skip_copy(self, session: ClaudeSession, message: Record) -> None:
        """A call that the file itself shows to have been made before the fork."""
        tokens = read_usage(record(message.get("usage"))).input
        original = self._memory.replies.get((str(message.get("id")), tokens))
        if original:
            session.account.pending.append(original.draft)
        elif message.get("model") != SYNTHETIC:
            session.account.inherits_unknown = True

    def read_final_counts(self, voice: Voice, usage: Record) -> None:
        """With `--include-partial-messages`, a call's last event has its true counts, or only those that changed."""
        if voice.reply:
            changed = {key: value for key, value in usage.items() if value is not None}
            self._revise(voice.reply, self._reader.checked_call(record(voice.written_usage) | changed))
            voice.reply.draft.revise_usage(output_is_floor=False)

    def read_failure(self, session: ClaudeSession, voice: Voice, line: Record, stop: Stop, time: float | None) -> bool:
        """False if it is a copy."""
        message = record(line.get("message"))
        if message and message.get("model") != SYNTHETIC:  # a reply that broke off, with counts
            reply = self.read(session, voice, line, message, time)
            if reply is None:
                return False
            reply.draft.revise(status=ERROR, reason=stop.reason)
        else:
            if key := name(message.get("id") or line.get("uuid")):
                self.is_in_copied_history = (key, time or session.id) in self._memory.failures
                if self.is_in_copied_history:
                    return False
                self._memory.failures.add((key, time or session.id))
            self._add_step(session, voice, line, Step(time=time, status=ERROR, reason=stop.reason))
        if voice.is_main:
            stop.end(voice.speaker.turn(time), self._recorder)
        return True

    def read_compaction(self, voice: Voice) -> None:
        voice.speaker.compacted()
        self.note_call_without_line(voice)

    def note_call_without_line(self, voice: Voice) -> None:
        """The totals are short until the client gives its own."""
        if voice.reply and not voice.reply.draft.total:
            voice.reply.lacks(_CLIENTS_CALL)
        else:
            voice.speaker.left_out_a_call()

    def _continued_reply(self, voice: Voice, line: Record, message: Record) -> Reply | None:
        """The voice's latest reply, if this is one more of its lines."""
        reply = voice.reply
        if reply is None or reply.id is None or reply.id != message.get("id") or self.is_in_copied_history:
            return None
        written_usage = message.get("usage")
        if written_usage != voice.written_usage:  # most lines only repeat it
            counts = self._reader.checked_call(record(written_usage))
            if _is_another_call(reply, counts, line, message):
                return None
            voice.written_usage = written_usage
            self._revise(reply, counts)
        return reply

    def _find_or_start(
        self, session: ClaudeSession, voice: Voice, line: Record, message: Record, time: float | None
    ) -> Reply | None:
        counts = self._reader.checked_call(record(message.get("usage")))
        known = self._memory.replies.get((str(message.get("id")), counts.usage.input))
        if known and known.draft.step.conversation == session.id:
            return self._met_again(known, voice, counts)
        if known and self._is_copy_of(known, line, time):
            session.account.pending.append(known.draft)
            self.is_in_copied_history = True
            return None
        self.is_in_copied_history = False
        return self._start(session, voice, line, message, counts, time)

    def _met_again(self, known: Reply, voice: Voice, counts: Call) -> Reply | None:
        """Another call's lines came between this one's, or its file has moved and is being read from the start."""
        if known is voice.reply:
            self.is_in_copied_history = False
        elif self.is_in_copied_history or known.log is not self:
            self.is_in_copied_history = True
            return None
        self._revise(known, counts)
        return known

    def _is_copy_of(self, known: Reply, line: Record, time: float | None) -> bool:
        """A relay may give two sessions' first calls one id, but a fork's copy keeps its request or its time."""
        if self.is_in_copied_history:
            return True
        return not is_from_stream(line) and (bool(_request_of(line)) or time == known.draft.step.time)

    def _start(
        self, session: ClaudeSession, voice: Voice, line: Record, message: Record, counts: Call, time: float | None
    ) -> Reply:
        has_stop_reason = bool(message.get("stop_reason"))
        # In a stream, and in some transcripts, only the line with the stop reason has the true output.
        awaits_its_output = not has_stop_reason and (session.has_stop_reasons or is_from_stream(line))
        if awaits_its_output:
            counts = counts._replace(usage=replace(counts.usage, output_is_floor=True))
        draft = self._add_step(session, voice, line, counts.step(name(message.get("model")), time=time))

        reply = Reply(message.get("id"), draft, _request_of(line), log=self)
        if draft.step.usage.input_is_floor:
            reply.unseen = (_CLIENTS_CALL,)
        if not has_stop_reason and not awaits_its_output:
            session.without_stop_reason.append(reply)
        if reply.id:
            self._memory.replies[str(reply.id), counts.usage.input] = reply
        voice.reply, voice.written_usage = reply, message.get("usage")
        self._unknown_lines.call_was_understood()
        return reply

    def _add_step(self, session: ClaudeSession, voice: Voice, line: Record, step: Step) -> StepDraft:
        if not session.has_begun:
            session.describe(line)
        speaker = voice.speaker
        if speaker.subagent is None:
            session.has_begun = session.has_spoken_last = True
            session.awaits_a_reply = False
        else:
            log = self._recorder.paths.get(self._reader.file or "")
            speaker.name = self._names.of(speaker.subagent, line, log)
        voice.note_place(line)
        draft = speaker.step(step)
        if voice.is_retrying:
            voice.is_retrying = False
            draft.turn.stop_waiting()
        session.account.add(draft)
        return draft

    def _revise(self, reply: Reply, counts: Call) -> None:
        """A later line counts if it says no less than the earlier ones."""
        step, later = reply.draft.step, counts.usage
        if reply.id:
            self._memory.replies[str(reply.id), later.input] = reply
        has_less_output = (later.output or 0) < (step.usage.output or 0)
        has_lost_its_input = step.usage.input and not later.input
        if has_less_output or has_lost_its_input:
            return
        usage = replace(later, input_is_floor=step.usage.input_is_floor, output_is_floor=step.usage.output_is_floor)
        reply.draft.revise(**counts._replace(usage=usage).fields(step.model))


def _finish(session: ClaudeSession, reply: Reply) -> None:
    """Where a log has lines with stop reasons, a call that never gets one has never got its true output either."""
    reply.is_final = True
    if not session.has_stop_reasons:
        session.has_stop_reasons = True
        for earlier in session.without_stop_reason:
            earlier.draft.revise_usage(output_is_floor=True)
    if reply.draft.step.usage.output_is_floor:
        reply.draft.revise_usage(output_is_floor=False)


def _is_another_call(reply: Reply, counts: Call, line: Record, message: Record) -> bool:
    """For a line with the same id and other counts. Within one call too, the input can grow until the last line."""
    before, now = reply.draft.step.usage.input, counts.usage.input
    if not before or not now or before == now:
        return False
    request = _request_of(line)
    if request and reply.request:
        return request != reply.request or (reply.is_final and reply.is_answered)
    return reply.is_final or reply.is_answered or not message.get("stop_reason")


def _request_of(line: Record) -> object:
    return line.get("requestId") or line.get("request_id")
