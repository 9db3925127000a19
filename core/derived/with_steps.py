"""A trace's cycles with an agent's tokens: each row gets the steps after the previous row's end, up to its own."""

from bisect import bisect_left
from dataclasses import replace
from functools import partial
from itertools import compress

from ..analysis.cost import Cost
from ..analysis.summary import Summary
from ..model.fields import Row
from ..model.shares import Joined
from ..model.trace import Trace
from .follower import Follower
from .groups import Group, Groups

# Where a clock counts whole seconds, as git's does, the step that ended a row falls within that second.
_REST_OF_A_SECOND = 0.999


class WithSteps(Follower):
    def __init__(self, original: Trace) -> None:
        super().__init__(original)
        self._ends: list[float] = []  # rising
        self._positions: list[int] = []  # of the rows that end then
        self._groups = Groups()  # numbered like `_ends`; one more has the steps after the last row
        self._written: dict[int, Group] = {}
        self._steps: Summary | None = None

    def update(self, steps: Summary, changed: int) -> None:
        original, trace, version = self.original, self.trace, self._version
        start = self._first_change()
        has_moved = start < max(original.rows, trace.rows) or version != original.version
        trace.sessions = steps.trace.sessions
        if not has_moved and steps is self._steps:
            return
        self._steps, of_step = steps, self._groups.of_step
        if has_moved:
            kept = self._read_ends(start)
            changed = min(changed, next((p for p, number in enumerate(of_step) if number >= kept), changed))
        regrouped = self._groups.update(steps, changed, partial(self._numbers, steps.trace))
        self._write_rows(start)
        positions = [*self._positions, original.rows - 1]
        trace.place_steps(regrouped, [positions[number] if original.rows else None for number in of_step[regrouped:]])
        later = self._uncounted(len(self._ends))
        trace.shares, trace.joined = original.shares, self._what_counts()
        trace.set_adjustments(original.adjustments + ([later.cost.as_adjustment(original.rows - 1)] if later else []))

    def _read_ends(self, start: int) -> int:
        """Returns how many stay as they were. A row that ends no later than the one before it has no steps."""
        kept = bisect_left(self._positions, start)
        del self._ends[kept:], self._positions[kept:]
        for position, time in enumerate(self.original.time.values(start, self.original.rows), start):
            end = time and (time + _REST_OF_A_SECOND if time == int(time) else time)
            if end and (not self._ends or end > self._ends[-1]):
                self._ends.append(end)
                self._positions.append(position)
        return kept

    def _numbers(self, steps: Trace, start: int, stop: int) -> list[int]:
        return [bisect_left(self._ends, time) for time in steps.carried_times(start, stop)]

    def _uncounted(self, number: int) -> Group | None:
        """A group of steps, unless a row with counts and no time lies among them: then some are counted there."""
        start = self._positions[number - 1] + 1 if number else 0
        stop = self._positions[number] if number < len(self._positions) else self.original.rows
        is_shared = start < stop and 1 in self.original.has_tokens(start, stop)
        return None if is_shared else self._groups.by_number.get(number)

    def _what_counts(self) -> Joined | None:
        """None where that is simply every step."""
        original = self.original
        own_rows = list(compress(range(original.rows), original.has_tokens(0, original.rows)))
        if not (own_rows or original.usd):
            return None
        scales = {number: self._dollar_scale(number) for number in self._groups.by_number}
        return Joined(list(map(scales.get, self._groups.of_step)), own_rows)

    def _dollar_scale(self, number: int) -> float | None:
        """A row's own dollars over those of its steps. None if the steps are not added at all."""
        if (group := self._uncounted(number)) is None:
            return None
        if number == len(self._positions):
            return 1
        position = self._positions[number]
        if self.original.has_tokens(position, position + 1)[0]:
            return None
        own_usd = self.original.usd[position]
        return own_usd / group.cost.usd if own_usd is not None and group.cost.usd else 1

    def _write_rows(self, start: int) -> None:
        trace = self.trace
        now = {position: group for number, position in enumerate(self._positions) if (group := self._uncounted(number))}
        for position in now.keys() | self._written.keys():
            if position < start and now.get(position) is not self._written.get(position):
                trace.replace(position, self._row(position, now.get(position)))
        trace.rewind(start)
        for position in range(start, self.original.rows):
            trace.append(self._row(position, now.get(position)))
        trace.save()
        self._written = now

    def _row(self, position: int, group: Group | None) -> Row:
        row = self.original.row(position)
        if self.original.has_tokens(position, position + 1)[0]:
            # Its own counts stand for its steps. They are not added, so it is not made of them.
            return replace(row, last_step=group.last_step if group else None)
        own_usd = row.usd
        (group or Group(Cost())).fill(row)
        return row if own_usd is None else replace(row, usd=own_usd, flags=self.original.flags[position])
