"""Tells a Recorder of one opencode session's messages, in their order. The latest comes again until it is complete."""

from msgspec.structs import replace

from ...formats.drafts import StepDraft
from ...formats.recorder import Recorder
from ...model.records import Step
from ...model.usage import UNKNOWN, ClientTotal, Share, Usage
from ...text.i18n import tr
from .messages import TOOLS, Answer, Idle, Message, Prompt, StoredSession, Tool, Unknown, ends_the_turn, reason_in

_AT_ONCE = 0.25  # seconds


def may_be_newer() -> str:
    return tr("opencode has stored work in an unknown way: this version may be newer than looptop knows")


class Conversation:
    def __init__(self, recorder: Recorder, stored: StoredSession, root: str, has_subagents: bool = True) -> None:
        """A subagent's has its topmost parent as `root`. `has_subagents` is False where their calls cannot be read."""
        self.stored = stored
        self.root = root
        self._recorder = recorder
        self._has_subagents = has_subagents
        self.speaker = recorder.speaker(root, subagent=stored.id if root != stored.id else None)
        self.speaker.works_in(stored.folder)
        # Of the answer that is under way: the tool calls that have been told of, and those whose results have.
        self._called: set[str] = set()
        self._answered: set[str] = set()
        self._follows_a_summary = False
        self._counted = UNKNOWN
        self._first_step: StepDraft | None = None
        self._first_step_is_floor = False  # for a reason of its own
        if self.speaker.subagent:
            self.speaker.name = "subagent"
        else:
            self.speaker.describe(folder=stored.folder, may_ask=not stored.is_headless)
            if stored.is_headless or stored.is_a_persons:
                self.speaker.describe(headless=stored.is_headless)

    def tell(self, message: Message, created: float, is_final: bool) -> None:
        """A message that is final but not complete was cut off."""
        if created < self.stored.created:
            return  # a fork begins with copies of another session's messages, which keep their times
        if isinstance(message, Answer):
            self._tell_progress(message, created)
            if is_final:
                self._tell_end(message, created)
        elif isinstance(message, Prompt) and is_final:
            self._tell_prompt(message, created)
        elif isinstance(message, Idle):
            self._tell_idle(message, created)
        elif isinstance(message, Unknown):
            self._recorder.doubt(self, may_be_newer())

    def _tell_prompt(self, prompt: Prompt, time: float) -> None:
        speaker = self.speaker
        turn = speaker.latest_turn
        # After a summary in the middle of a turn, opencode may send the last prompt again.
        is_sent_again = self._follows_a_summary and speaker.is_open
        # One that was typed while the agent worked joins that work, at the next step.
        is_steering = turn is not None and speaker.is_open and time < (turn.last_line or 0) + _AT_ONCE
        if prompt.is_opencodes_own or is_sent_again or is_steering:
            speaker.turn(time)
        else:
            speaker.prompted(time, prompt.words)
        self._follows_a_summary = False

    def _tell_progress(self, answer: Answer, created: float) -> None:
        speaker = self.speaker
        turn = speaker.turn(created)
        if speaker.subagent:
            speaker.name = answer.agent or speaker.name
        elif not answer.is_summary and not self._called:
            speaker.retried(created)
            turn.model_answered()
        for tool in answer.tools:
            if (tool.started or tool.is_answered) and tool.id not in self._called:
                self._called.add(tool.id)
                tool.tell_call(speaker, otherwise_at=created)
            if tool.is_answered and tool.id not in self._answered:
                self._answered.add(tool.id)
                tool.tell_result(speaker, otherwise_at=created)
        self._note_question(answer.tools)

    def _note_question(self, tools: list[Tool]) -> None:
        for tool in tools:
            if tool.name in TOOLS.questions and tool.started and not tool.is_answered:
                self.speaker.turn(None).asks_for = tool.name

    def _tell_end(self, answer: Answer, created: float) -> None:
        speaker = self.speaker
        self._called.clear()
        self._answered.clear()
        self._follows_a_summary = answer.is_summary
        if answer.finish == "tool-calls" and not answer.error:
            # Without its tools, a cycle would seem to have done nothing.
            self._recorder.doubt((self, "tools"), None if answer.tools else may_be_newer())
        step = self._step_of(answer, created)
        was_billed = answer.usage.input is not None or answer.has_begun
        reason = reason_in(answer.error) if answer.error else None
        if answer.is_summary and was_billed:
            self._count(speaker.aside(step, "compaction"))
            if reason:
                speaker.failed(Step(time=step.time), reason)
            else:
                speaker.compacted()
        elif reason:
            self._count(speaker.failed(step, reason))
        elif was_billed:
            self._count(speaker.step(step))

        if answer.error or (not answer.is_summary and ends_the_turn(answer.finish, answer.tools)):
            speaker.finished(step.time)
        else:
            self._note_question(answer.tools)

    def _step_of(self, answer: Answer, created: float) -> Step:
        times = [answer.ended or created] + [tool.ended or tool.started or created for tool in answer.tools]
        ended = max(created, *times)
        was_cut_off = answer.usage.input is None and answer.has_begun
        lacks_a_subagent = not self._has_subagents and any(tool.name in TOOLS.delegates for tool in answer.tools)
        usage = answer.usage
        if was_cut_off or lacks_a_subagent:
            usage = replace(usage, input_is_floor=True)
        return Step(
            usage=usage,
            time=ended or None,
            seconds=round(ended - created, 3) if answer.ended or answer.tools else None,
            model=answer.model,
            provider=answer.provider,
        )

    def _count(self, draft: StepDraft) -> None:
        usage = draft.step.usage
        if self.stored.total is not None:
            self._counted = replace(self._counted.plus(usage), usd=(self._counted.usd or 0) + (usage.usd or 0))
        # A failed call is no row if it is tried again.
        if self._first_step is None or self._first_step not in self._first_step.turn.steps:
            self._first_step = draft
            self._first_step_is_floor = usage.input_is_floor

    def _tell_idle(self, idle: Idle, time: float) -> None:
        speaker = self.speaker
        reason = reason_in(idle.error) if idle.has_failed else None
        if reason and speaker.is_open and not speaker.subagent:
            speaker.failed(Step(time=time), reason)
        else:
            speaker.finished(time)

    def settle(self, total: Usage | None) -> None:
        """Puts what the session used beyond its messages, which is the call for its title, with its first step.

        Without a total, that call is missing. A subagent's session gets its title from its parent.
        """
        first = self._first_step
        if first is None:
            return
        is_known = total is not None and total.covers(self._counted)
        is_floor = self._first_step_is_floor or not (is_known or self.speaker.subagent is not None)
        if is_floor != first.step.usage.input_is_floor:
            first.revise_usage(input_is_floor=is_floor)
        beyond = self._beyond_messages(total, first.step) if total and is_known else ()
        if beyond != first.later_totals:
            first.later_totals = beyond
            first.changed()

    def _beyond_messages(self, total: Usage, first: Step) -> tuple[ClientTotal, ...]:
        usage = total.minus(self._counted)
        if not usage.tokens:
            return ()
        if first.usage.usd is not None:  # opencode knows the model's price
            usd = (total.usd or 0) - (self._counted.usd or 0)
            usage = replace(usage, usd=round(max(0, usd), 9))
        return (ClientTotal((Share(None, usage),), usd=usage.usd),)
