"""Tells the Recorder what one agent did in one session: the main agent, or a subagent."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from ..model.records import ERROR, OK, Cycle, Step
from ..model.sessions import Ending, Session, ToolCall
from ..model.usage import ClientTotal
from .drafts import CallDraft, Origin, SessionDraft, StepDraft, TotalDraft, TurnDraft
from .failures import ending_of, reset_time
from .hashes import Repeats, hash_of_call, hash_of_prompt

# git's own options can come before `commit`, as in `git -c user.name="A Bot" commit`.
_SHELL_WORD = r"""(?:"[^"]{0,300}"|'[^']{0,300}'|\\ |[^\s"']){1,300}+"""
_OPTION_WITH_A_VALUE = rf"(?:-[cC]|--git-dir|--work-tree|--namespace|--config-env) +{_SHELL_WORD}"
_OTHER_OPTION = rf"(?!-[cC] )-[\w-]+(?:={_SHELL_WORD})?"
_GIT_COMMIT = re.compile(rf"\bgit(?: +(?:{_OPTION_WITH_A_VALUE}|{_OTHER_OPTION})){{0,9}} +commit(?![\w-])")


class _Failure(NamedTuple):
    """A call that failed, and how the turn's retries stood before it."""

    step: StepDraft
    retries: int
    retrying_since: float | None


class Speaker:
    def __init__(self, draft: SessionDraft, subagent: str | None) -> None:
        self.subagent = subagent  # an id; None for the main agent
        self.name = subagent  # what a subagent's steps are labelled with
        self.last_step: StepDraft | None = None
        self._draft = draft
        self._latest_time = 0.0
        self._folder: str | None = None
        self._branch: str | None = None
        self._unanswered: dict[str, CallDraft] = {}
        self._calls_without_step: list[CallDraft] = []
        self._repeats = Repeats()
        self._failure: _Failure | None = None
        self._was_compacted = False
        self._left_out_a_call = False

    # The session

    @property
    def session(self) -> Session:
        return self._draft.session

    @property
    def latest_turn(self) -> TurnDraft | None:
        """Only to be read: `turn` is for changes."""
        return self._draft.turns[-1] if self._draft.turns else None

    @property
    def is_open(self) -> bool:
        turn = self.latest_turn
        return turn is not None and turn.ending is None

    def describe(self, **facts: Any) -> None:
        """With fields of `Session`."""
        described = replace(self.session, **facts)
        if described != self.session:
            self._draft.session = described
            self._draft.changed()

    def works_in(self, folder: str | None, branch: str | None = None) -> None:
        """Where its next steps are made. Saying the same again costs nothing."""
        self._folder = folder or self._folder
        self._branch = branch or self._branch

    # Turns

    def prompted(self, time: float | None, prompt: str | None = None, origin: Origin = Origin.PROMPT) -> None:
        """Begins a turn. One that is still open was cut off, unless the reader has ended it first."""
        if self.subagent:
            return
        before = self.latest_turn
        if before and before.origin is None and before.steps and self.last_step is None:
            turn = self.turn(time)  # a subagent began it, to warm the cache
        else:
            if before and before.ending is None:
                self.turn(None).end(Ending.CUT_OFF)
            turn = self._begin_turn(time)
        turn.origin = origin
        turn.prompt_hash = hash_of_prompt(prompt) if prompt else None
        self._note_place(turn)
        self._failure = None
        self._unanswered.clear()
        self._calls_without_step.clear()
        self._repeats = Repeats()

    def turn(self, time: float | None) -> TurnDraft:
        """Notes that a line came at this time, and returns its turn. One begins if the log showed no prompt."""
        draft = self._draft
        if not draft.turns:
            return self._begin_turn(time)
        turn = draft.turn_at(time) if self.subagent else draft.turns[-1]
        if time and time > (turn.last_line or 0):
            turn.started = turn.started or time
            turn.last_line = time
        turn.changed()
        turn.heard = turn.version
        return turn

    def finished(self, time: float | None) -> None:
        """A subagent's ending only closes its own tool calls."""
        turn = self.turn(time)
        if self.subagent:
            for call in list(self._unanswered):
                self.tool_answered(call, time)
        elif turn.ending is None:
            turn.end(Ending.FINISHED)

    def stopped(self, time: float | None, reason: str) -> None:
        """Ends the turn with the client's message, which may tell of a spent quota."""
        turn = self.turn(time)
        ending = ending_of(reason)
        resets = reset_time(reason, turn.last_line) if ending is Ending.OUT_OF_QUOTA else None
        turn.end(ending, reason, resets)

    def whole_turn(self, row: Cycle) -> None:
        """For a client that tells of no steps: the row of the latest turn, in place of any that it had."""
        self.turn(row.time).row = row

    # Steps

    def step(self, step: Step) -> StepDraft:
        """A call that the model answered."""
        if self.subagent:
            return self._add(step, agent=step.agent or self.name)
        self.retried(step.time)  # if the call before it failed
        draft = self._add(step)
        draft.turn.model_answered()
        return draft

    def aside(self, step: Step, agent: str | None) -> StepDraft:
        """A call outside any conversation, such as one for a summary."""
        return self._append(replace(step, agent=agent, is_aside=True))

    def failed(self, step: Step, reason: str) -> StepDraft:
        """A call that failed. It ends the turn, unless the log goes on to show that it was tried again."""
        step = replace(step, status=ERROR, reason=reason)
        if self.subagent:
            return self._add(step, agent=step.agent or self.name)
        self.retried(step.time)
        was_compacted = self._was_compacted
        self._was_compacted = False  # the mark is for the next call that succeeds
        draft = self._add(step)
        self._was_compacted = was_compacted
        turn = draft.turn
        self._failure = _Failure(draft, turn.retries, turn.retrying_since or turn.last_line)
        self.stopped(step.time, reason)
        return draft

    def retried(self, time: float | None) -> None:
        """The last failure, if there is one, did not end the turn after all. A retry is no row unless it was billed."""
        failure, self._failure = self._failure, None
        if failure is None:
            return
        step = failure.step.step
        turn = self.turn(time)
        turn.model_answered()
        turn.retries, turn.retrying_since = failure.retries, failure.retrying_since
        turn.retried(step.reason)
        if step.usage.tokens:
            failure.step.revise(status=OK, reason=None)
        else:
            failure.step.take_back()
            self._left_out_a_call |= step.usage.input_is_floor
            self.last_step = next((each for each in reversed(turn.steps) if not each.step.is_aside), None)

    def compacted(self) -> None:
        """Marks the next step."""
        self._was_compacted = True

    def left_out_a_call(self, after_last_step: bool = False) -> None:
        """The client has made a call that it logs nowhere, such as one for a title. The step beside it says so."""
        if after_last_step and self.last_step and not self.last_step.total:
            self.last_step.revise_usage(input_is_floor=True)
        else:
            self._left_out_a_call = True

    def client_total(self, total: ClientTotal, steps: Sequence[StepDraft]) -> TotalDraft:
        """What the client says that these steps came to, with any calls that it did not log."""
        draft = TotalDraft(total)
        draft.hold(*steps)
        if not steps and self.last_step:
            self.last_step.later_totals += (total,)
            self.last_step.changed()
        return draft

    # Tool calls

    def tool_called(
        self,
        call_id: str,
        tool: str,
        time: float | None,
        step: StepDraft | None = None,
        arguments: Any = None,
        command: str | None = None,
        edits: tuple[str, ...] = (),
        runs_a_subagent: bool = False,
    ) -> CallDraft:
        """Without `step`, it is the next step's. `arguments` and a shell's `command` are looked at, and not kept."""
        turn = self.turn(time)
        if not self.subagent:
            turn.model_answered()
        call = ToolCall(
            tool,
            started=time or turn.last_line,
            is_answered=False,
            subagent=self.subagent,
            runs_a_subagent=runs_a_subagent,
            tries_a_commit=command is not None and "commit" in command and bool(_GIT_COMMIT.search(command)),
            edits=edits,
            call_hash=None if arguments is None else hash_of_call(tool, arguments),
        )
        draft = self._unanswered[call_id] = CallDraft(call, turn, step)
        turn.calls.append(draft)
        self._note_place(turn)
        if step:
            step.calls += (draft,)
            step.changed()
        else:
            self._calls_without_step.append(draft)
        return draft

    def tool_answered(
        self, call_id: str, time: float | None, failed: bool = False, denied: bool = False, result: Any = None
    ) -> CallDraft | None:
        """`result` is hashed if that can show a repeat, and is not kept. None for a call that was never told of."""
        turn = self.turn(time)
        draft = self._unanswered.pop(call_id, None)
        if draft is None:
            return None
        turn.asks_for = None
        call = draft.call
        if denied:
            turn.tool_denied(call.name)
        failed = failed or call.failed
        result_hash, is_repeat = self._repeats.note(call.call_hash, result, failed)
        ended = time or turn.last_line
        draft.revise(ended=ended, is_answered=True, failed=failed, result_hash=result_hash, is_repeat=is_repeat)
        return draft

    def _begin_turn(self, time: float | None) -> TurnDraft:
        draft = self._draft
        turn = TurnDraft(draft, draft.changes.place(time), started=time, last_line=time)
        draft.turns.append(turn)
        turn.changed()
        turn.heard = turn.version
        return turn

    def _note_place(self, turn: TurnDraft) -> None:
        if self._folder and self._folder not in turn.folders:
            turn.folders += (self._folder,)
        if not self.subagent:
            turn.branch = self._branch
            turn.headless = self.session.headless

    def _add(self, step: Step, agent: str | None = None) -> StepDraft:
        """A step of its own conversation, with all that waited for one."""
        if self.subagent:
            step = replace(step, agent=agent, is_aside=True, subagent=self.subagent)
        if self._was_compacted:
            step = replace(step, is_compacted=True)
        if self._left_out_a_call:
            step = replace(step, usage=replace(step.usage, input_is_floor=True))
        self._was_compacted = self._left_out_a_call = False
        draft = self.last_step = self._append(step)
        if self._calls_without_step:
            draft.calls = tuple(self._calls_without_step)
            self._calls_without_step.clear()
            for call in draft.calls:
                call.step = draft
        return draft

    def _append(self, step: Step) -> StepDraft:
        turn = self.turn(step.time)
        self._note_place(turn)
        # One agent's steps stay in the order of its log, even if a clock was set back.
        self._latest_time = max(self._latest_time, step.time or turn.last_line or 0)
        order = self._draft.changes.place(self._latest_time)
        draft = StepDraft(replace(step, conversation=self.session.id, order=order), turn, version=turn.version)
        turn.steps.append(draft)
        return draft
