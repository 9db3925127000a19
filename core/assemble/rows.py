"""The loop of a trace that has a line a row."""

from collections.abc import Sequence
from itertools import compress, count
from operator import is_not
from typing import cast

from ..formats.recorder import Recorder
from ..model.loop import Loop, run_starts_of_steps
from ..model.records import ERROR, OK, Cycle, Row, Step
from .prices import Prices
from .settling import settled, with_remainder
from .steps import at_its_own_cost, last_main_step, made_of, model_of, seconds_between, steps_in_order


def unchanged_start(before: Sequence[object], now: Sequence[object]) -> int:
    """How many records, from the first on, are the very same."""
    changed = compress(count(), map(is_not, before, now))
    return next(changed, min(len(before), len(now)))


class PlainRows:
    """Prices only the rows that are new or revised."""

    def __init__(self, prices: Prices) -> None:
        self._prices = prices
        self._told: list[Row] = []
        self._priced: list[Row] = []
        self._runs: dict[int, Cycle] = {}  # by the position at which each starts

    def loop(self, recorder: Recorder) -> Loop:
        unchanged = unchanged_start(self._told, recorder.rows)
        self._told[unchanged:] = new = recorder.rows[unchanged:]
        self._priced[unchanged:] = map(self._price, new)
        rows = self._with_totals(recorder) if recorder.totals else self._priced
        if recorder.kind and recorder.kind.unit == "step":
            steps = cast(tuple[Step, ...], tuple(rows))
            return Loop(kind=recorder.kind, unit="step", cycles=self._as_cycles(steps), steps=steps)
        cycles = cast(tuple[Cycle, ...], tuple(rows))
        steps = steps_in_order(cycles)
        return Loop(kind=recorder.kind, cycles=cycles, steps=steps, has_both=bool(steps))

    def _price(self, row: Row) -> Row:
        if isinstance(row, Cycle) and row.steps:
            return at_its_own_cost(row, [self._prices.priced(step) for step in row.steps])
        return self._prices.priced(row)

    def _with_totals(self, recorder: Recorder) -> list[Row]:
        rows = self._priced.copy()
        for total, held in recorder.totals.values():
            if told := recorder.rows[held.start : held.stop]:
                rows[held.start : held.stop] = settled(told, total, self._prices)
        for total, held in recorder.totals.values():
            if rows and not held:
                before = min(max(0, held.start - 1), len(rows) - 1)
                rows[before] = with_remainder(rows[before], total, self._prices)
        return rows

    def _as_cycles(self, steps: Sequence[Step]) -> tuple[Cycle, ...]:
        """Where a log shows no prompts, each run is a cycle."""
        before, self._runs = self._runs, {}
        for start, run in _runs_of(steps).items():
            known = before.get(start)
            if known and len(known.steps) == len(run) == unchanged_start(known.steps, run):
                self._runs[start] = known
            else:
                self._runs[start] = _cycle_of_run(run, starts_run=start > 0)
        return tuple(self._runs.values())


def _runs_of(steps: Sequence[Step]) -> dict[int, list[Step]]:
    """By the position at which each starts. Conversations that interleave each go back to their own."""
    starts = set(run_starts_of_steps(steps))
    runs: dict[int, list[Step]] = {0: []} if steps else {}
    run_of: dict[str, int] = {}
    latest = 0
    for position, step in enumerate(steps):
        if position in starts:
            latest = position
            runs[latest] = []
        elif step.conversation:
            latest = run_of.get(step.conversation, latest)
        if step.conversation:
            run_of[step.conversation] = latest
        runs[latest].append(step)
    return runs


def _cycle_of_run(steps: Sequence[Step], starts_run: bool) -> Cycle:
    last = last_main_step(steps) or Step()
    has_failed = last.status == ERROR
    ended = next((step.time for step in reversed(steps) if step.time), None)
    cycle = Cycle(
        status=ERROR if has_failed else OK,
        reason=last.reason if has_failed else None,
        seconds=seconds_between(steps[0].time, ended),
        time=ended,
        model=model_of(steps),
        conversation=last.conversation,
        starts_run=starts_run,
    )
    return made_of(cycle, steps)
