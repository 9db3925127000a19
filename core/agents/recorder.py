"""Writes what happens in one session into a trace, keeping its rows and its turns in step."""

from dataclasses import fields
from typing import Any

from ..model.fields import ASIDE, COMPACTED, INPUT_IS_FLOOR, Row
from ..model.sessions import Ending, Turn
from ..model.trace import Trace
from ..model.usage import Usage
from .failures import ending_of, reset_time

_PLACE_IN_TRACE = ("conversation", "turn", "starts_run")


class Recorder:
    """With `subagent`, all that it is told is that subagent's work within the session."""

    def __init__(self, trace: Trace, session: str, subagent: str | None = None) -> None:
        self.trace, self.session, self.subagent = trace, session, subagent
        self.last_step: int | None = None  # of the main agent
        self._callers: dict[str, tuple[int | None, str]] = {}  # the row and the tool of each call without an answer
        self._next_flags = 0
        self._next_starts_run = False
        self._failure: tuple[int, str, int, float | None] | None = None  # its row and reason, and the retries before
        self._spare_row: int | None = None

    @property
    def is_open(self) -> bool:
        turn = self.trace.sessions.peek(self.session)
        return turn is not None and turn.ending is None

    def describe(self, **facts: Any) -> None:
        sessions = self.trace.sessions
        sessions.describe(sessions.get(self.session)._replace(**facts))

    def turn(self, time: float | None) -> Turn:
        return self.trace.sessions.current(self.session, time)

    def prompted(self, time: float | None) -> None:
        if not self.subagent:
            self._failure = self._spare_row = None
            self._callers.clear()
            self.trace.sessions.begin(self.session, time)

    def step(self, row: Row, key: str | None = None) -> int:
        """A call that the model answered. Returns its row's position."""
        if self.subagent:
            return self.aside(row, self.subagent, key)
        self.retried(row.time)
        self.turn(row.time).model_answered()
        row.flags, self._next_flags = row.flags | self._next_flags, 0
        self.last_step = self._append(row, key)
        return self.last_step

    def aside(self, row: Row, agent: str, key: str | None = None) -> int:
        """A call outside the main conversation."""
        self.turn(row.time)
        row.agent, row.flags = agent, row.flags | ASIDE
        return self.trace.append(row, key, self.session)

    def compacted(self) -> None:
        """Marks the next step."""
        self._next_flags |= COMPACTED

    def left_out_a_call(self, after_last_step: bool = False) -> None:
        """The client has made a call that it logs nowhere, such as one for a summary. The step beside it says so."""
        if after_last_step and self.last_step is not None:
            self.trace.edit(self.last_step).flags |= INPUT_IS_FLOOR
        else:
            self._next_flags |= INPUT_IS_FLOOR

    def tool_called(
        self, position: int | None, call: str, tool: str, time: float | None, delegates: bool = False
    ) -> None:
        """`position` is the row of the step that made the call, if it has one yet."""
        self._callers[call] = position, tool
        if position is not None:
            row = self.trace.edit(position)
            row.tools = (*(row.tools or ()), tool)
        turn = self.turn(time)
        if not self.subagent:
            turn.model_answered()
        turn.tool_called(self._own(call), tool, delegates or bool(self.subagent))

    def tool_answered(self, call: str, time: float | None, failed: bool = False, denied: bool = False) -> None:
        turn = self.turn(time)
        if call in self._callers:
            position, tool = self._callers.pop(call)
            turn.tool_answered(self._own(call))
            if denied:
                turn.tool_denied(tool)
            if failed and position is not None:
                row = self.trace.edit(position)
                row.failed_tools = (*(row.failed_tools or ()), tool)

    def finished(self, time: float | None) -> None:
        turn = self.turn(time)
        if not self.subagent and turn.ending is None:
            turn.end(Ending.FINISHED)

    def failed(self, row: Row, reason: str) -> int:
        """A call that failed. It ends the turn, unless the log goes on to show that it was tried again."""
        row.status, row.reason = "error", reason
        if self.subagent:
            return self.aside(row, self.subagent)
        self.retried(row.time)
        turn = self.turn(row.time)
        row.flags |= self._next_flags & INPUT_IS_FLOOR
        position = self._append(row, None)
        self._failure = position, reason, turn.retries, turn.retrying_since or turn.last_line
        stop(turn, reason)
        return position

    def retried(self, time: float | None) -> None:
        """The last failure, if there is one, did not end the turn after all. Retries are no rows."""
        if self._failure is None:
            return
        (position, reason, retries, since), self._failure = self._failure, None
        turn = self.turn(time)
        turn.model_answered()
        turn.retries, turn.retrying_since = retries, since
        turn.retried(reason)
        row = self.trace.edit(position)
        if row.input or row.output:  # it was billed all the same
            row.status, row.reason = "ok", None
        elif position == self.trace.next_position - 1:
            self._next_starts_run = row.starts_run
            self.trace.save()
            self.trace.rewind(position)
        else:
            self._spare_row = position  # positions never move, so the next attempt takes its place

    def _append(self, row: Row, key: str | None) -> int:
        if self._spare_row is None:
            row.starts_run, self._next_starts_run = self._next_starts_run, False
            return self.trace.append(row, key, self.session)
        position, self._spare_row = self._spare_row, None
        spare = self.trace.edit(position)
        for field in fields(Row):
            if field.name not in _PLACE_IN_TRACE:
                setattr(spare, field.name, getattr(row, field.name))
        if key is not None:
            self.trace.keys[key] = position
        return position

    def _own(self, call: str) -> str:
        """Some providers number their calls from 1 in each conversation."""
        return f"{id(self)}/{call}" if self.subagent else call


def stop(turn: Turn, reason: str) -> None:
    """Ends a turn with the client's message."""
    ending = ending_of(reason)
    turn.end(ending, reason, reset_time(reason, turn.last_line) if ending is Ending.OUT_OF_QUOTA else None)


def billed(usage: Usage, row: Row) -> Row:
    """These clients write zeros where a call failed or its provider gave no counts, and $0 where they know no price."""
    row.usd = row.usd or None
    return usage.fill(row) if usage.input or usage.output else row
