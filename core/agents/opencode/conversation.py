"""Tells a trace of one opencode session's messages, which are read again and again until they are complete."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from ...model.fields import INPUT_IS_FLOOR
from ...model.trace import Trace
from ..recorder import Recorder
from .messages import RUNS_A_SUBAGENT, Tool, ends_the_turn
from .tables import Answer, Listed, Prompt, StoredSession

_ASKS_A_PERSON = "question"


class Event(NamedTuple):
    time: float
    tell: Callable[[], object]


class Conversation:
    """A subagent's has its topmost parent as `root`."""

    def __init__(self, trace: Trace, stored: StoredSession, root: str) -> None:
        self.stored, self.root = stored, root
        self._recorder = Recorder(trace, root, "subagent" if root != stored.id else None)
        self._told: dict[str, set[tuple[str, bool]]] = {}  # by message: its tool calls, and whether their answers
        self._summary_is_last = False
        if root == stored.id:
            self._recorder.left_out_a_call()  # the one for its title

    def prompt_events(self, listed: Listed, prompt: Prompt) -> Iterator[Event]:
        yield Event(listed.created, partial(self._tell_prompt, prompt, listed.created))

    def answer_events(self, listed: Listed, answer: Answer, is_final: bool) -> Iterator[Event]:
        """Those that it has not given before. A message that is final and not complete was cut off."""
        if listed.id not in self._told:
            yield Event(listed.created, partial(self._tell_start, answer, listed.created))
        told, last = self._told.setdefault(listed.id, set()), listed.created
        for tool in answer.tools:
            started = max(tool.started or 0, listed.created)
            ended = max(tool.ended or 0, started)
            last = max(last, ended)
            if (tool.started or tool.is_answered) and (tool.call, False) not in told:
                told.add((tool.call, False))
                yield Event(started, partial(self._tell_call, tool, started))
            if tool.is_answered and (tool.call, True) not in told:
                told.add((tool.call, True))
                yield Event(ended, partial(self._recorder.tool_answered, tool.call, ended, denied=tool.is_denied))
        if is_final:
            del self._told[listed.id]
            answer.row.time = max(answer.row.time or 0, last) or None
            answer.row.seconds = round(answer.row.time - listed.created, 3) if answer.row.time else None
            yield Event(answer.row.time or 0, partial(self._tell_end, answer))

    def _tell_prompt(self, prompt: Prompt, time: float) -> None:
        recorder = self._recorder
        # After a summary in the middle of a turn, opencode may send the last prompt again.
        is_repeated, self._summary_is_last = self._summary_is_last and recorder.is_open, False
        if prompt.is_opencodes_own or is_repeated:
            recorder.turn(time)
        else:
            recorder.prompted(time)
        self._describe()

    def _tell_start(self, answer: Answer, time: float) -> None:
        recorder = self._recorder
        turn = recorder.turn(time)
        if recorder.subagent:
            recorder.subagent = answer.agent or recorder.subagent
        elif not answer.is_summary:
            recorder.retried(time)
            turn.model_answered()
        self._describe()

    def _describe(self) -> None:
        if not self._recorder.subagent:
            is_headless = self.stored.is_headless
            self._recorder.describe(folder=self.stored.folder, headless=is_headless or None, may_ask=not is_headless)

    def _tell_call(self, tool: Tool, time: float) -> None:
        self._recorder.tool_called(None, tool.call, tool.name, time, tool.name == RUNS_A_SUBAGENT)
        if tool.name == _ASKS_A_PERSON:
            self._recorder.turn(time).asks_for = tool.name

    def _tell_end(self, answer: Answer) -> None:
        recorder, row = self._recorder, answer.row
        if row.input is None and answer.has_begun:
            row.flags |= INPUT_IS_FLOOR
        was_billed = row.input is not None or answer.has_begun
        self._summary_is_last = answer.is_summary
        if answer.error:
            recorder.failed(row, answer.error)
        elif answer.is_summary and was_billed:
            recorder.aside(row, "compaction")
            recorder.compacted()
        elif was_billed:
            recorder.step(row)
        if answer.has_error or (not answer.is_summary and ends_the_turn(answer.finish, answer.tools)):
            recorder.finished(row.time)
