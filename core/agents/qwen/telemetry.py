"""Qwen Code logs a call twice: as an answer in a chat, and as telemetry. Only telemetry has side calls and failures.

The two can lie in different files, so either may be read first. They have no id in common, and are paired by their
counts. Telemetry without an answer is a call of its own, until that answer turns up.
"""

import math
from collections import defaultdict, deque
from typing import NamedTuple

from msgspec.structs import replace

from ...formats.drafts import StepDraft, TurnDraft
from ...formats.failures import ending_of
from ...formats.speaker import Speaker
from ...model.records import ERROR, Step
from ...model.sessions import Ending

SIDE_CALL = "side call"
_RATE_LIMITS = (429, 503)
_ATTEMPTS_AT_A_RATE_LIMIT = 77
_ATTEMPTS_AT_A_SERVER_ERROR = 7
_SAME_MOMENT = 2  # seconds between the two lines of one call, at most

_Counts = tuple[int | None, int | None]


class _Gap(NamedTuple):
    """A step that is marked as a floor, because a call after it is missing until its telemetry is read."""

    step: StepDraft
    is_a_subagents: bool
    compacted: float | None = None  # when, if the missing call wrote a summary

    def is_filled_by(self, call: StepDraft) -> bool:
        time = call.step.time or 0
        if time < (self.step.step.time or 0):
            return False
        if self.is_a_subagents:
            return call.turn is self.step.turn
        return time <= (self.compacted or 0) + _SAME_MOMENT


class Telemetry:
    """Of one session."""

    def __init__(self, clerk: Speaker) -> None:
        self._clerk = clerk  # it files each call in the turn of its time, as a subagent's speaker does
        self._lone_answers = defaultdict[_Counts, deque[StepDraft]](deque)
        self._lone_calls = defaultdict[_Counts, deque[StepDraft]](deque)
        self._latest_call: StepDraft | None = None
        self._last_answered: dict[TurnDraft, float] = {}
        self._failures: dict[TurnDraft, StepDraft] = {}
        self._subagent_last_heard = 0.0
        self._gaps: list[_Gap] = []

    # What a chat says

    def answered(self, answer: StepDraft) -> None:
        if answer.step.is_aside:
            self._close_gaps(answer, is_a_subagents=True)
        else:
            self._last_answered[answer.turn] = answer.step.time or 0
            if failure := self._failures.pop(answer.turn, None):
                failure.take_back()  # it was tried again after all
        if call := self._take_call_of(answer.step):
            call.take_back()
            self._latest_call = None
            _complete(answer, call.step)
        else:
            self._lone_answers[_counts_of(answer.step)].append(answer)

    def _take_call_of(self, answer: Step) -> StepDraft | None:
        counts = _counts_of(answer)
        latest = self._latest_call
        if answer.usage.input is None and latest and _are_simultaneous(answer, latest.step):
            counts = _counts_of(latest.step)
        calls = self._lone_calls.get(counts)
        return calls.pop() if calls else None

    def ran_a_subagent(self, step: StepDraft) -> None:
        if self._subagent_last_heard < (step.step.time or 0):
            self._open_gap(_Gap(step, is_a_subagents=True))

    def compacted(self, step_before: StepDraft, time: float | None) -> None:
        gap = _Gap(step_before, is_a_subagents=False, compacted=time)
        if not (self._latest_call and gap.is_filled_by(self._latest_call)):
            self._open_gap(gap)

    def _open_gap(self, gap: _Gap) -> None:
        gap.step.revise_usage(input_is_floor=True)
        self._gaps.append(gap)

    def _close_gaps(self, call: StepDraft, is_a_subagents: bool) -> None:
        if is_a_subagents:
            self._subagent_last_heard = max(self._subagent_last_heard, call.step.time or 0)
        for gap in list(self._gaps):
            if gap.is_a_subagents == is_a_subagents and gap.is_filled_by(call):
                self._gaps.remove(gap)
                gap.step.revise_usage(input_is_floor=False)

    # What telemetry says

    def called(self, call: Step, subagent: str | None) -> None:
        if answer := self._take_answer_to(call):
            _complete(answer, call)
            return
        draft = self._latest_call = self._clerk.aside(call, subagent or SIDE_CALL)
        self._lone_calls[_counts_of(call)].append(draft)
        self._close_gaps(draft, is_a_subagents=subagent is not None)

    def _take_answer_to(self, call: Step) -> StepDraft | None:
        if answers := self._lone_answers.get(_counts_of(call)):
            return answers.popleft()
        uncounted = self._lone_answers[None, None]
        for answer in uncounted:
            if _are_simultaneous(answer.step, call):
                uncounted.remove(answer)
                return answer
        return None

    def failed(self, call: Step, status: int, reason: str) -> None:
        """The log does not say that a call will be tried again, so this goes by the client's rule."""
        turn = self._clerk.turn(call.time)
        if self._last_answered.get(turn, 0) > (call.time or math.inf):
            return
        if earlier := self._failures.pop(turn, None):
            earlier.take_back()
        if turn.retries + 1 < _attempts(status, reason):
            turn.retried(reason)
            return
        failure = self._clerk.aside(replace(call, status=ERROR, reason=reason), None)
        failure.revise(is_aside=False)
        self._failures[turn] = failure
        self._clerk.stopped(call.time, reason)

    def interrupted(self, began: float | None) -> None:
        """A person has pressed Esc during a call, which leaves nothing in the chat."""
        turn = self._clerk.turn(began)
        went_on = self._last_answered.get(turn, 0) > (began or math.inf)
        if not went_on and turn.ending in (None, Ending.CUT_OFF):
            turn.end(Ending.FINISHED)


def _counts_of(step: Step) -> _Counts:
    return step.usage.input, step.usage.output


def _are_simultaneous(one: Step, other: Step) -> bool:
    return abs((one.time or 0) - (other.time or 0)) <= _SAME_MOMENT


def _complete(answer: StepDraft, call: Step) -> None:
    """With what only telemetry has. A subagent's answers name no model."""
    usage = answer.step.usage
    if usage.input is None:
        usage = replace(call.usage, input_is_floor=usage.input_is_floor)
    answer.revise(usage=usage, seconds=call.seconds, model=answer.step.model or call.model)


def _attempts(status: int, reason: str) -> int:
    if ending_of(reason) is Ending.OUT_OF_QUOTA:
        return 1
    if status in _RATE_LIMITS:
        return _ATTEMPTS_AT_A_RATE_LIMIT
    return _ATTEMPTS_AT_A_SERVER_ERROR if status >= 500 else 1
