"""Going in circles: three signs of a loop that is busy and getting nowhere, and the episodes that they make.

A call is a repeat if an earlier one in its cycle and conversation had the same tool, arguments and result. The
Recorder marks those as it reads.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..model.loop import Loop, once_per_cycle, once_per_loop, order_of
from ..model.records import ERROR, OK, RUNNING, Cycle, Row
from ..model.sessions import ToolCall
from ..model.usage import Usage, add_up
from .repeats import (
    MANY_REPEATS,
    RECENT_CALLS,
    Episode,
    PaidCall,
    Sign,
    Spot,
    answered,
    episode_of,
    repeats_in,
    rows_with_calls,
    with_its_share,
)
from .states import status
from .totals import cycles_are_turns

_MANY_FAILURES = 20
_FAILURES_IN_A_CYCLE = 3  # fewer is how many a healthy cycle starts, as by looking for a file that is not there
_MANY_IDLE_CYCLES = 10

_Failure = tuple[int | None, int | None]  # the hashes of a call and of its result


def is_repeated(row: Row) -> bool:
    """Whether all that a step did had been done before."""
    return bool(row.calls) and all(call.is_repeat for call in row.calls)


def is_repeating(loop: Loop, position: int) -> bool:
    """Whether a running cycle is going in circles now."""
    if loop.cycles[position].status != RUNNING:
        return False
    return any(each.goes_on and each.first.cycle <= position <= each.last.cycle for each in episodes(loop))


def spent_in_circles(loop: Loop) -> Usage | None:
    found = episodes(loop)
    return add_up(episode.usage for episode in found) if found else None


@once_per_loop
def all_cycles(loop: Loop) -> Sequence[Cycle]:
    """Those that a `Spot` counts. An agent's work since the last row of a joined trace is one more."""
    steps = loop.later_steps
    if not steps:
        return loop.cycles
    agent = status(loop)
    calls = tuple(call for step in steps for call in step.calls)
    return (*loop.cycles, Cycle(steps=steps, calls=calls, status=RUNNING if agent and agent.is_open else OK))


def row_at(loop: Loop, spot: Spot) -> int:
    """The position among the loop's rows, which may be cycles or steps."""
    if loop.unit == "cycle":
        return min(spot.cycle, len(loop.cycles) - 1)
    cycle = all_cycles(loop)[spot.cycle]
    if not cycle.steps:
        return loop.position_at(order_of(cycle))
    step = cycle.steps[spot.step]
    return loop.position_at(step.order) if step.order else _step_positions(loop)[id(step)]


@once_per_loop
def _step_positions(loop: Loop) -> dict[int, int]:
    return {id(step): position for position, step in enumerate(loop.steps)}


@once_per_loop
def episodes(loop: Loop) -> list[Episode]:
    """Oldest first. Signs that overlap are one episode."""
    if not loop.steps and not cycles_are_turns(loop):
        return []
    cycles = all_cycles(loop)
    signs = [_signs_in(cycle) for cycle in cycles]
    found = [*_repeats(loop, signs), *_failures(cycles, signs), *_idle_cycles(cycles)]

    groups: list[list[Episode]] = []
    reach = Spot(-1, 0)
    for episode in sorted(found, key=lambda each: each.first):
        if episode.first > reach:
            groups.append([])
        groups[-1].append(episode)
        reach = max(reach, episode.last)
    return [_as_one(group) for group in groups]


def _as_one(overlapping: list[Episode]) -> Episode:
    """It has the figures of the strongest sign, since the same calls may be in several."""
    strongest = max(overlapping, key=lambda each: each.times)
    return strongest._replace(
        first=overlapping[0].first,
        fired_at=min(each.fired_at for each in overlapping),
        last=max(each.last for each in overlapping),
        goes_on=any(each.goes_on for each in overlapping),
    )


# What one cycle shows


class _Signs(NamedTuple):
    repeats: list[Episode]  # as if the cycle were the loop's first
    failures: set[_Failure]
    frequent_failures: set[_Failure]


@once_per_cycle
def _signs_in(cycle: Cycle) -> _Signs:
    calls = cycle.calls if cycle.steps else rows_with_calls(cycle)[0].calls
    telling = [call for call in calls if call.result_hash is not None]
    # Counting repeats leaves out a failure that each of many subagents meets once.
    again = Counter(_failure_of(call) for call in telling if call.failed and call.is_repeat)
    has_many_repeats = sum(call.is_repeat for call in telling) >= MANY_REPEATS
    return _Signs(
        repeats=repeats_in(cycle) if has_many_repeats else [],
        failures={_failure_of(call) for call in telling if call.failed},
        frequent_failures={failure for failure, times in again.items() if 1 + times >= _FAILURES_IN_A_CYCLE},
    )


@once_per_cycle
def _attempts_in(cycle: Cycle) -> list[PaidCall]:
    """Each time that it made a call which failed at some time."""
    rows = rows_with_calls(cycle)
    failing = {call_hash for call_hash, _ in _signs_in(cycle).failures}
    return [with_its_share(rows, step, call) for step, call in answered(rows) if call.call_hash in failing]


def _failure_of(call: ToolCall) -> _Failure:
    return call.call_hash, call.result_hash


# The first sign: repeats


def _repeats(loop: Loop, signs: list[_Signs]) -> Iterator[Episode]:
    for position, in_cycle in enumerate(signs):
        for episode in in_cycle.repeats:
            yield episode._replace(
                first=Spot(position, episode.first.step),
                fired_at=Spot(position, episode.fired_at.step),
                last=Spot(position, episode.last.step),
                goes_on=episode.goes_on and _may_go_on(loop, position),
            )


def _may_go_on(loop: Loop, position: int) -> bool:
    """Spans and responses do not tell when a run ends. The newest has not, nor has one that is still calling tools."""
    cycle = all_cycles(loop)[position]
    is_an_agents = cycle.turn or cycle.steps[0].order
    if is_an_agents:
        return cycle.status == RUNNING
    if position == len(loop.cycles) - 1:
        return True
    last = cycle.steps[-1]
    return bool(last.calls) and any(step is last for step in loop.steps[-RECENT_CALLS:])


# The second sign: one failure


def _failures(cycles: Sequence[Cycle], signs: list[_Signs]) -> list[Episode]:
    found: list[Episode] = []
    streaks: dict[_Failure, list[tuple[int, PaidCall]]] = {}

    def close(failure: _Failure, goes_on: bool = False) -> None:
        calls = streaks.pop(failure)
        if len(calls) >= _MANY_FAILURES:
            cycle, call = calls[_MANY_FAILURES - 1]
            found.append(episode_of(Sign.FAILURES, calls, Spot(cycle, call.step), goes_on))

    for position, (cycle, in_cycle) in enumerate(zip(cycles, signs, strict=True)):
        if not streaks and not in_cycle.frequent_failures:
            continue
        for failure in [each for each in streaks if each not in in_cycle.failures]:
            if cycle.status != RUNNING or _has_succeeded(cycle, call_hash=failure[0]):
                close(failure)
        for attempt in _attempts_in(cycle):
            failure = _failure_of(attempt.call)
            if not attempt.call.failed:
                for ended in [each for each in streaks if each[0] == attempt.call.call_hash]:
                    close(ended)
            elif failure in in_cycle.frequent_failures:
                streaks.setdefault(failure, []).append((position, attempt))
    for failure in list(streaks):
        close(failure, goes_on=True)
    return found


def _has_succeeded(cycle: Cycle, call_hash: int | None) -> bool:
    return any(call.call_hash == call_hash and not call.failed for _, call in answered(rows_with_calls(cycle)))


# The third sign: no tool call at all


def _idle_cycles(cycles: Sequence[Cycle]) -> Iterator[Episode]:
    streak: list[int] = []
    prompt = None
    for position, cycle in enumerate(cycles):
        turn = cycle.turn
        if turn is None or not turn.is_unattended:
            continue
        has_fired = len(streak) >= _MANY_IDLE_CYCLES
        if turn.calls or cycle.calls:
            if has_fired:
                yield _idle_episode(cycles, streak, goes_on=False)
            streak = []
        elif cycle.status != RUNNING:
            is_idle = cycle.status != ERROR and turn.prompt_hash is not None
            # Once it has fired, only a tool call ends it.
            if not has_fired and not (is_idle and turn.prompt_hash == prompt):
                streak, prompt = [], turn.prompt_hash
            if is_idle and turn.prompt_hash == prompt:
                streak.append(position)
    if len(streak) >= _MANY_IDLE_CYCLES:
        yield _idle_episode(cycles, streak, goes_on=True)


def _idle_episode(cycles: Sequence[Cycle], streak: list[int], goes_on: bool) -> Episode:
    def end_of(position: int) -> Spot:
        return Spot(position, max(0, len(cycles[position].steps) - 1))

    return Episode(
        sign=Sign.IDLE,
        first=Spot(streak[0], 0),
        fired_at=end_of(streak[_MANY_IDLE_CYCLES - 1]),
        last=end_of(streak[-1]),
        goes_on=goes_on,
        times=len(streak),
        tools=(),
        usage=add_up(cycles[position].usage for position in streak),
        since=cycles[streak[0]].started,
        last_time=cycles[streak[-1]].time,
    )
