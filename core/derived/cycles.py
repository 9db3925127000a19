"""Cycles from steps. A cycle is one prompt's work or, in a log that shows no prompts, a run."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..analysis.cost import Cost
from ..analysis.summary import Summary
from ..model.fields import ERROR, KEEP_IS_GUESS, Row
from ..model.sessions import Sessions, Turn
from ..model.trace import Kind, Trace
from .groups import Group, Groups
from .keeps import Made
from .verdicts import Judge, Verdict

_NO_STEPS = Group(Cost())
_EVEN_WITH_NO_STEP = ("running", "error", "keep")


class _Cycle(NamedTuple):
    """All that a row is made from."""

    number: int  # of its group
    group: Group
    verdict: Verdict
    turn: Turn | None = None


class Cycles:
    def __init__(self, work_folder: Path | None, made_up_commits: dict[int, Made] | None = None) -> None:
        self.trace = Trace()
        self.judge = Judge(work_folder, made_up_commits)
        self._groups = Groups()
        self._cycles: list[_Cycle] = []
        self._steps: Summary | None = None
        self._by_turn = False
        self._run_of: dict[str, int] = {}

    def update(self, steps: Summary, changed: int, since: float | None) -> None:
        """`changed` is the first step that is new or revised. Turns that ended before `since` are left out."""
        if not self.judge.look() and steps is self._steps:
            return
        sessions, self._steps = steps.trace.sessions, steps
        if self._by_turn != bool(sessions):
            self._by_turn, changed = bool(sessions), 0
        numbers = self._turns if self._by_turn else self._runs
        regrouped = self._groups.update(steps, changed, partial(numbers, steps.trace), self._by_turn)
        cycles = self._of_turns(sessions, since) if self._by_turn else self._of_runs(steps.trace)
        self._write(steps.trace, cycles, regrouped)

    def _turns(self, steps: Trace, start: int, stop: int) -> list[int]:
        numbers: list[int] = []
        latest = self._groups.of_step[-1] if start else 0
        for turn in steps.turn.values(start, stop):
            numbers.append(latest := latest if turn is None else turn)
        return numbers

    def _runs(self, steps: Trace, start: int, stop: int) -> list[int]:
        """A run goes by the position at which it starts. Conversations that interleave each go back to their own."""
        numbers: list[int] = []
        latest = self._groups.of_step[-1] if start else 0
        for position, conversation in enumerate(steps.conversation.values(start, stop), start):
            if steps.starts_run[position]:
                latest = position
            elif conversation:
                latest = self._run_of.get(conversation, latest)
            if conversation:
                self._run_of[conversation] = latest
            numbers.append(latest)
        return numbers

    def _of_turns(self, sessions: Sessions, since: float | None) -> list[_Cycle]:
        groups = self._groups.by_number
        turns = [t for t in sessions.turns if t.index in groups or since is None or (t.last_line or 0) >= since]
        return [
            _Cycle(turn.index, groups.get(turn.index, _NO_STEPS), verdict, turn)
            for turn, verdict in zip(turns, self.judge.verdicts(sessions, turns), strict=True)
            if turn.index in groups or verdict.status in _EVEN_WITH_NO_STEP
        ]

    def _of_runs(self, steps: Trace) -> list[_Cycle]:
        cycles: list[_Cycle] = []
        for number, group in sorted(self._groups.by_number.items()):
            last = group.last_main_step
            has_failed = last is not None and steps.status[last] == ERROR
            cycles.append(
                _Cycle(number, group, Verdict("error", steps.reason[last or 0]) if has_failed else Verdict("ok"))
            )
        return cycles

    def _write(self, steps: Trace, cycles: list[_Cycle], regrouped: int) -> None:
        trace, before, self._cycles = self.trace, self._cycles, cycles
        trace.kind = steps.kind and Kind(steps.kind.name, "cycle", verdicts=self.judge.commits_are_keeps)
        trace.sessions, trace.unread = steps.sessions, steps.unread
        same = 0
        for old, new in zip(before, cycles, strict=False):
            if old.number != new.number:
                break
            if old.group is not new.group or old.turn is not new.turn or old.verdict != new.verdict:
                trace.replace(same, self._row(steps, same))
            same += 1
        trace.rewind(same)
        for position in range(same, len(cycles)):
            trace.append(self._row(steps, position))
        trace.save()
        position_of = {cycle.number: position for position, cycle in enumerate(cycles)}
        start = regrouped if same == min(len(before), len(cycles)) else 0
        trace.place_steps(start, [position_of[number] for number in self._groups.of_step[start:]])

    def _row(self, steps: Trace, position: int) -> Row:
        _, group, verdict, turn = self._cycles[position]
        row = group.fill(Row(status=verdict.status, reason=verdict.reason, label=verdict.label, commit=verdict.commit))
        row.flags |= KEEP_IS_GUESS if verdict.is_guess else 0
        if group.last_main_step is not None:
            row.model = steps.model[group.last_main_step] if steps.input[group.last_main_step] else None
            row.conversation = steps.conversation[group.last_main_step]
        started = turn.started if turn else steps.time[self._cycles[position].number]
        row.time = turn.last_line if turn else steps.time.last_before((group.last_step or 0) + 1)
        row.seconds = round(row.time - started) if row.time and started and row.time >= started else None
        if turn:
            earlier = self._cycles[position - 1].turn if position else None
            row.turn, row.conversation = turn.index, turn.session
            row.starts_run = bool(earlier) and earlier.session != turn.session
        else:
            row.starts_run = position > 0
        return row
