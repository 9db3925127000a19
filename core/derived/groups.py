"""Steps summed into groups, such as cycles. A change to the steps is summed again only from where it is."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from ..analysis.cost import Cost, cost_of_steps
from ..analysis.summary import Summary
from ..model.fields import Row
from ..model.shares import Adjustment
from ..model.trace import IS_MAIN

_STEPS_AT_ONCE = 2048


class Group(NamedTuple):
    cost: Cost
    steps: int = 0
    last_step: int | None = None
    last_main_step: int | None = None

    def fill(self, row: Row) -> Row:
        self.cost.fill(row)
        row.steps, row.last_step = self.steps, self.last_step
        return row


class _Batch(NamedTuple):
    start: int
    stop: int
    before: dict[int, Group | None]  # the groups that it added to, as they were


class Groups:
    def __init__(self) -> None:
        self.by_number: dict[int, Group] = {}
        self.of_step: list[int] = []
        self._batches: list[_Batch] = []

    def update(
        self, steps: Summary, changed: int, numbers: Callable[[int, int], Sequence[int]], by_turn: bool = False
    ) -> int:
        """`numbers(start, stop)` gives those steps' groups. Returns the first step that was grouped again."""
        batches = self._batches
        while batches and (batches[-1].stop > changed or not batches[-1].stop):
            self._undo(batches.pop())
        first = start = len(self.of_step)
        position = attrgetter("position")
        due = sorted((each for each in steps.trace.adjustments if max(0, each.position) >= start), key=position)
        while start < steps.rows or (due and not steps.rows):
            stop = min(steps.rows, start + _STEPS_AT_ONCE)
            taken = bisect_left(due, stop, key=position) if stop < steps.rows else len(due)
            self.of_step += numbers(start, stop)
            self._add(steps, start, stop, due[:taken], by_turn)
            start, due = stop, due[taken:]
        return first

    def _undo(self, batch: _Batch) -> None:
        del self.of_step[batch.start :]
        for number, group in batch.before.items():
            if group is None:
                del self.by_number[number]
            else:
                self.by_number[number] = group

    def _add(self, steps: Summary, start: int, stop: int, adjustments: list[Adjustment], by_turn: bool) -> None:
        ranges, adjusted = defaultdict[int, list[range]](list), defaultdict[int, list[Adjustment]](list)
        position = start
        for number, alike in groupby(self.of_step[start:stop]):
            ranges[number].append(range(position, position := position + len(list(alike))))
        for each in adjustments:
            beside = self.of_step[min(max(0, each.position), stop - 1)] if stop else 0
            adjusted[each.turn if by_turn and each.turn is not None else beside].append(each)
        before = {number: self.by_number.get(number) for number in ranges.keys() | adjusted.keys()}
        self._batches.append(_Batch(start, stop, before))
        is_main = steps.trace.flags[start:stop].translate(IS_MAIN)
        for number, so_far in before.items():
            own, so_far = ranges[number], so_far or Group(Cost())
            mains = (is_main.rfind(1, each.start - start, each.stop - start) for each in reversed(own))
            self.by_number[number] = Group(
                so_far.cost + cost_of_steps(steps, own, adjusted[number]),
                so_far.steps + sum(map(len, own)),
                own[-1][-1] if own else so_far.last_step,
                next((start + index for index in mains if index >= 0), so_far.last_main_step),
            )
