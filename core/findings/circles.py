"""Going in circles: three signs of a loop that is busy and getting nowhere, and the episodes that they make.

A call is a repeat if an earlier one in its cycle and conversation had the same tool, arguments and result. The
Recorder marks those as it reads.
"""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from ..model.loop import Loop, once_per_cycle, once_per_loop
from ..model.records import ERROR, RUNNING, Cycle, Row
from ..model.sessions import ToolCall
from ..model.usage import Usage, add_up
from .measures import measure_of

_RECENT_CALLS = 20
_MANY_REPEATS = 15  # among the recent calls
_MANY_FAILURES = 20
_FAILURES_IN_A_CYCLE = 3  # fewer is how many a healthy cycle starts, as by looking for a file that is not there
_MANY_IDLE_CYCLES = 10

_Failure = tuple[int | None, int | None]  # the hashes of a call and of its result


class Sign(Enum):
    REPEATS = auto()  # most of a conversation's recent calls are repeats
    FAILURES = auto()  # one call keeps failing in the same way, and never succeeds
    IDLE = auto()  # cycle after cycle answers the same prompt with no tool call


class Spot(NamedTuple):
    """A place in a loop. These sort in the order that things happened."""

    cycle: int
    step: int  # within the cycle


class Episode(NamedTuple):
    sign: Sign
    first: Spot
    fired_at: Spot
    last: Spot
    goes_on: bool
    times: int  # how many repeats, failures or idle cycles
    tools: tuple[str, ...]  # the most repeated first
    usage: Usage
    since: float | None
    last_time: float | None


class _Call(NamedTuple):
    """A tool call, with its share of the step that made it."""

    step: int
    call: ToolCall
    share: Usage
    time: float | None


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
def episodes(loop: Loop) -> list[Episode]:
    """Oldest first. Signs that overlap are one episode."""
    if not loop.steps and not any(cycle.turn for cycle in loop.cycles):
        return []
    signs = [_signs_in(cycle) for cycle in loop.cycles]
    found = [*_repeats(loop.cycles, signs), *_failures(loop.cycles, signs), *_idle_cycles(loop.cycles)]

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
    calls = cycle.calls if cycle.steps else _rows_with_calls(cycle)[0].calls
    telling = [call for call in calls if call.result_hash is not None]
    failures = Counter(_failure_of(call) for call in telling if call.failed)
    has_many_repeats = sum(call.is_repeat for call in telling) >= _MANY_REPEATS
    return _Signs(
        repeats=_repeats_in(_rows_with_calls(cycle)) if has_many_repeats else [],
        failures=set(failures),
        frequent_failures={failure for failure, times in failures.items() if times >= _FAILURES_IN_A_CYCLE},
    )


@once_per_cycle
def _attempts_in(cycle: Cycle) -> list[_Call]:
    """Each time that it made a call which failed at some time."""
    rows = _rows_with_calls(cycle)
    failing = {call_hash for call_hash, _ in _signs_in(cycle).failures}
    return [_with_its_share(rows, step, call) for step, call in _answered(rows) if call.call_hash in failing]


def _rows_with_calls(cycle: Cycle) -> Sequence[Row]:
    """Its steps. Where the log shows none, the whole cycle stands for one."""
    if cycle.steps:
        return cycle.steps
    calls = cycle.turn.calls if cycle.turn else cycle.calls
    return [Row(usage=cycle.usage, time=cycle.time, calls=calls)]


def _answered(rows: Sequence[Row]) -> Iterator[tuple[int, ToolCall]]:
    return ((step, call) for step, row in enumerate(rows) for call in row.calls if call.is_answered)


def _failure_of(call: ToolCall) -> _Failure:
    return call.call_hash, call.result_hash


def _with_its_share(rows: Sequence[Row], step: int, call: ToolCall) -> _Call:
    row = rows[step]
    return _Call(step, call, share=_part_of(row.usage, len(row.calls)), time=call.started or row.time)


def _part_of(usage: Usage, parts: int) -> Usage:
    if parts == 1:
        return usage
    return Usage(
        input=usage.input and usage.input // parts,
        output=usage.output and usage.output // parts,
        unsplit=usage.unsplit and usage.unsplit // parts,
        usd=usage.usd and usage.usd / parts,
        usd_is_estimate=usage.usd_is_estimate,
        usd_is_floor=usage.usd_is_floor,
        output_is_floor=usage.output_is_floor,
        input_is_floor=usage.input_is_floor,
    )


def _episode(sign: Sign, calls: list[tuple[int, _Call]], fired_at: Spot, goes_on: bool) -> Episode:
    """Each call comes with the position of its cycle."""
    (first_cycle, first), (last_cycle, last) = calls[0], calls[-1]
    tools = Counter(each.call.name for _, each in calls)
    return Episode(
        sign=sign,
        first=Spot(first_cycle, first.step),
        fired_at=fired_at,
        last=Spot(last_cycle, last.step),
        goes_on=goes_on,
        times=len(calls),
        tools=tuple(tool for tool, _ in tools.most_common()),
        usage=add_up(each.share for _, each in calls),
        since=first.time,
        last_time=last.time,
    )


# The first sign: repeats


@dataclass
class _Conversation:
    recent: deque[_Call | None] = field(default_factory=lambda: deque(maxlen=_RECENT_CALLS))  # None is no repeat
    circling: list[_Call] = field(default_factory=list[_Call])  # the repeats since they came to be most of its calls
    fired_at: int | None = None


def _repeats(cycles: Sequence[Cycle], signs: list[_Signs]) -> Iterator[Episode]:
    for position, in_cycle in enumerate(signs):
        for episode in in_cycle.repeats:
            yield episode._replace(
                first=Spot(position, episode.first.step),
                fired_at=Spot(position, episode.fired_at.step),
                last=Spot(position, episode.last.step),
                goes_on=episode.goes_on and cycles[position].status == RUNNING,
            )


def _repeats_in(rows: Sequence[Row]) -> list[Episode]:
    found: list[Episode] = []
    conversations = defaultdict[str | None, _Conversation](_Conversation)
    wasted = 0  # by all the cycle's repeats, where 1 is worth an alert

    def close(conversation: _Conversation, goes_on: bool) -> None:
        if conversation.fired_at is not None:
            calls = [(0, each) for each in conversation.circling]
            found.append(_episode(Sign.REPEATS, calls, Spot(0, conversation.fired_at), goes_on))
        conversation.circling, conversation.fired_at = [], None

    for step, call in _answered(rows):
        conversation = conversations[call.subagent]
        repeat = _with_its_share(rows, step, call) if call.is_repeat else None
        conversation.recent.append(repeat)
        recent_repeats = len(conversation.recent) - conversation.recent.count(None)
        if repeat is None:
            if 2 * recent_repeats < len(conversation.recent):
                close(conversation, goes_on=False)
            continue

        measure = measure_of(repeat.share)
        wasted += (measure.of(repeat.share) or 0) / measure.worth_an_alert
        if conversation.circling:
            conversation.circling.append(repeat)
        elif recent_repeats >= _MANY_REPEATS:
            conversation.circling = [each for each in conversation.recent if each]
        is_costly = wasted >= 1 or math.isclose(wasted, 1)
        if conversation.fired_at is None and recent_repeats >= _MANY_REPEATS and is_costly:
            conversation.fired_at = step

    for subagent, conversation in conversations.items():
        close(conversation, goes_on=subagent is None or _may_be_at_work(rows, subagent))
    return found


def _may_be_at_work(rows: Sequence[Row], subagent: str) -> bool:
    """A log need not tell when a subagent ends. It has, once the others have made many calls and it has made none."""
    latest_calls = [call for _, call in _answered(rows) if call.subagent in (None, subagent)][-_RECENT_CALLS // 2 :]
    return any(call.subagent == subagent for call in latest_calls)


# The second sign: one failure


def _failures(cycles: Sequence[Cycle], signs: list[_Signs]) -> list[Episode]:
    found: list[Episode] = []
    streaks: dict[_Failure, list[tuple[int, _Call]]] = {}

    def close(failure: _Failure, goes_on: bool = False) -> None:
        calls = streaks.pop(failure)
        if len(calls) >= _MANY_FAILURES:
            cycle, call = calls[_MANY_FAILURES - 1]
            found.append(_episode(Sign.FAILURES, calls, Spot(cycle, call.step), goes_on))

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
    return any(call.call_hash == call_hash and not call.failed for _, call in _answered(_rows_with_calls(cycle)))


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
