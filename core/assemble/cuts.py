"""Parts of a loop, each a loop of its own: a range of time, some cycles, or what was known part of the way through."""

import math
from collections.abc import Sequence
from typing import cast

from msgspec.structs import replace

from ..model.loop import Kind, Loop
from ..model.records import ERROR, OK, RUNNING, Cycle, Row, Step, Unit
from .steps import made_of, steps_in_order


def has_verdicts(kind: Kind | None, cycles: Sequence[Cycle]) -> bool:
    """Not while cycles only say ok or error."""
    if kind is None or not kind.verdicts:
        return False
    if any(cycle.status not in (OK, ERROR, RUNNING) for cycle in cycles):
        return True
    return not any(cycle.status == OK for cycle in cycles)


def in_unit(loop: Loop, unit: Unit) -> Loop:
    return loop if unit == loop.unit else replace(loop, unit=unit)


def only_cycles(loop: Loop, cycles: Sequence[Cycle]) -> Loop:
    """Its turns stay, since they tell what the agent is doing now."""
    if loop.steps and loop.steps[0].order is None:
        wanted = {id(step) for cycle in cycles for step in cycle.steps}
        steps = tuple(step for step in loop.steps if id(step) in wanted)
    else:
        steps = steps_in_order(cycles)
    return replace(
        loop, cycles=tuple(cycles), steps=steps, later_steps=(), has_verdicts=has_verdicts(loop.kind, cycles)
    )


def steps_of_cycle(loop: Loop, position: int) -> Loop:
    """One cycle, with its steps as rows if it has any."""
    cycle = loop.cycles[position]
    alone = only_cycles(loop, [cycle])
    turns = (cycle.turn,) if cycle.turn else ()
    return replace(
        alone,
        unit="step" if cycle.steps else "cycle",
        cycles=(_numbered(cycle, position),),
        turns=turns,
        latest_turn=cycle.turn,
        quota=(),
        mine=None,
        is_night=False,
    )


def first_rows(loop: Loop, count: int) -> Loop:
    """What was known when there were this many rows. Turns tell only how things stand at the end, so it has none."""
    if count >= len(loop.rows):
        return loop
    if loop.unit == "cycle":
        part = only_cycles(loop, loop.cycles[:count])
    else:
        part = _only_steps(loop, loop.steps[:count], are_unfinished=True)
    quota = tuple(reading for reading in loop.quota if loop.position_at(reading.order) < count)
    return replace(part, turns=(), latest_turn=None, quota=quota, is_whole=False)


def from_row(loop: Loop, start: int) -> Loop:
    if start == 0:
        return loop
    since = loop.rows[start].time
    if loop.unit == "step":
        return replace(_only_steps(loop, loop.steps[start:]), since=since)
    cycles = [_keeping_its_number(cycle, position) for position, cycle in enumerate(loop.cycles)][start:]
    return replace(only_cycles(loop, cycles), since=since)


def between(loop: Loop, since: float | None, until: float | None) -> Loop:
    """The rows that ended in a range of time. A cycle that was under way at either end keeps the steps inside."""
    if since is None and until is None:
        return loop
    if loop.rows and not any(row.time for row in (*loop.cycles, *loop.steps)):
        return loop
    start, stop = since or -math.inf, until or math.inf
    steps = cast(list[Step], _ended_between(loop.steps, start, stop))
    inside = {id(step) for step in steps}
    ended_inside = {id(cycle) for cycle in _ended_between(loop.cycles, start, stop)}

    cycles: list[Cycle] = []
    for position, cycle in enumerate(loop.cycles):
        own_steps = [step for step in cycle.steps if id(step) in inside]
        is_made_by_steps = cycle.turn is not None or (loop.kind is not None and loop.kind.unit == "step")
        if id(cycle) in ended_inside or (own_steps and is_made_by_steps):
            part = cycle if len(own_steps) == len(cycle.steps) else made_of(cycle, own_steps)
            cycles.append(part if is_made_by_steps and cycle.step_count is not None else _numbered(part, position))

    turns = tuple(turn for turn in loop.turns if (turn.started or 0) <= stop)
    is_latest_inside = loop.latest_turn is None or (loop.latest_turn.started or 0) <= stop
    return replace(
        loop,
        cycles=tuple(cycles),
        steps=tuple(steps),
        later_steps=tuple(step for step in loop.later_steps if id(step) in inside),
        has_verdicts=has_verdicts(loop.kind, cycles),
        turns=turns,
        latest_turn=loop.latest_turn if is_latest_inside else next(reversed(turns), None),
        quota=tuple(reading for reading in loop.quota if (reading.time or 0) <= stop),
        since=since or loop.since,
        until=until or loop.until,
    )


def _ended_between(rows: Sequence[Row], start: float, stop: float) -> list[Row]:
    """A row with no time goes with the one before it."""
    found: list[Row] = []
    time = next((row.time for row in rows if row.time), 0)
    for row in rows:
        time = row.time or time
        if start <= time <= stop:
            found.append(row)
    return found


def _numbered(cycle: Cycle, position: int) -> Cycle:
    return cycle if cycle.n is not None else replace(cycle, n=position + 1)


def _keeping_its_number(cycle: Cycle, position: int) -> Cycle:
    """A trace's own cycle does. An agent's are counted from 1."""
    return cycle if cycle.turn and cycle.step_count is not None else _numbered(cycle, position)


def _only_steps(loop: Loop, steps: Sequence[Step], are_unfinished: bool = False) -> Loop:
    """With `are_unfinished`, a cycle that has lost steps has yet to make them."""
    wanted = set(map(id, steps))
    as_it_was: dict[int, Step] = {}
    cycles: list[Cycle] = []
    for cycle in loop.cycles:
        own_steps = [step for step in cycle.steps if id(step) in wanted]
        if not own_steps:
            continue
        if len(own_steps) == len(cycle.steps):
            cycles.append(cycle)
        elif are_unfinished:
            as_it_was |= {id(step): _before_its_total(step) for step in own_steps}
            unfinished = replace(cycle, status=RUNNING, reason=None, commits=(), commit=None, time=own_steps[-1].time)
            cycles.append(made_of(unfinished, [as_it_was[id(step)] for step in own_steps]))
        else:
            cycles.append(made_of(cycle, own_steps))
    return replace(
        loop,
        cycles=tuple(cycles),
        steps=tuple(as_it_was.get(id(step), step) for step in steps),
        later_steps=tuple(step for step in loop.later_steps if id(step) in wanted),
        has_verdicts=has_verdicts(loop.kind, cycles),
    )


def _before_its_total(step: Step) -> Step:
    """Its dollars were an estimate then, and its output may have been short."""
    if not step.usd_is_added and not step.is_short:
        return step
    usage = step.usage
    is_short = step.is_short or usage.output_is_floor
    usage = replace(
        usage,
        output_is_floor=is_short,
        usd_is_floor=usage.usd_is_floor or is_short,
        usd_is_estimate=step.usd_is_added,
    )
    return replace(step, usage=usage)
