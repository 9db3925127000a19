"""The calls that one cycle repeats, and what each has cost. circles.py makes the loop's episodes of these."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from ..model.records import ERROR, Cycle, Row, Step
from ..model.sessions import ToolCall
from ..model.usage import Usage, add_up
from .measures import measure_of

RECENT_CALLS = 20
MANY_REPEATS = 15  # among the recent calls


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


class PaidCall(NamedTuple):
    """A tool call, with its share of the step that made it."""

    step: int
    call: ToolCall
    share: Usage
    time: float | None


@dataclass
class _RecentCalls:
    recent: deque[PaidCall | None] = field(default_factory=lambda: deque(maxlen=RECENT_CALLS))  # None is no repeat
    circling: list[PaidCall] = field(
        default_factory=list[PaidCall]
    )  # the repeats since they came to be most of its calls
    fired_at: int | None = None


def repeats_in(cycle: Cycle) -> list[Episode]:
    """As if the cycle were the loop's first."""
    rows = rows_with_calls(cycle)
    fresh_starts = set[int]() if cycle.turn else _steps_after_an_answer(cycle.steps)
    found: list[Episode] = []
    conversations = defaultdict[str | None, _RecentCalls](_RecentCalls)
    wasted = 0  # by all the cycle's repeats, where 1 is worth an alert

    def close(conversation: _RecentCalls, goes_on: bool) -> None:
        if conversation.fired_at is not None:
            calls = [(0, each) for each in conversation.circling]
            found.append(episode_of(Sign.REPEATS, calls, Spot(0, conversation.fired_at), goes_on))
        conversation.circling, conversation.fired_at = [], None

    for step, call in answered(rows):
        if step in fresh_starts:
            fresh_starts.remove(step)
            close(conversations.pop(None, _RecentCalls()), goes_on=False)
            wasted = 0
        conversation = conversations[call.subagent]
        repeat = with_its_share(rows, step, call) if call.is_repeat else None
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
        elif recent_repeats >= MANY_REPEATS:
            conversation.circling = [each for each in conversation.recent if each]
        is_costly = wasted >= 1 or math.isclose(wasted, 1)
        if conversation.fired_at is None and recent_repeats >= MANY_REPEATS and is_costly:
            conversation.fired_at = step

    for subagent, conversation in conversations.items():
        close(conversation, goes_on=subagent is None or _may_be_at_work(rows, subagent))
    return found


def _steps_after_an_answer(steps: Sequence[Step]) -> set[int]:
    """In a log that shows no prompts, a reply with no tool call ends a piece of work, and the next step begins one."""
    main = [(place, step) for place, step in enumerate(steps) if not step.is_aside and step.status != ERROR]
    return {place for (_, before), (place, _) in pairwise(main) if not before.calls}


def _may_be_at_work(rows: Sequence[Row], subagent: str) -> bool:
    """A log need not tell when a subagent ends. It has, once the others have made many calls and it has made none."""
    latest_calls = [call for _, call in answered(rows) if call.subagent in (None, subagent)][-RECENT_CALLS // 2 :]
    return any(call.subagent == subagent for call in latest_calls)


def rows_with_calls(cycle: Cycle) -> Sequence[Row]:
    """Its steps. Where the log shows none, the whole cycle stands for one."""
    if cycle.steps:
        return cycle.steps
    calls = cycle.turn.calls if cycle.turn else cycle.calls
    return [Row(usage=cycle.usage, time=cycle.time, calls=calls)]


def answered(rows: Sequence[Row]) -> Iterator[tuple[int, ToolCall]]:
    return ((step, call) for step, row in enumerate(rows) for call in row.calls if call.is_answered)


def with_its_share(rows: Sequence[Row], step: int, call: ToolCall) -> PaidCall:
    row = rows[step]
    return PaidCall(step, call, share=_part_of(row.usage, len(row.calls)), time=call.started or row.time)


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


def episode_of(sign: Sign, calls: list[tuple[int, PaidCall]], fired_at: Spot, goes_on: bool) -> Episode:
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
