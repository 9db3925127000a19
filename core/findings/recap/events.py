"""What happened on the way: alerts, gaps, restarts of the numbering and changes of model."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from statistics import median, median_low
from typing import NamedTuple

from ...model.alerts import Alert, Rule
from ...model.loop import Loop, cycle_of_steps
from ...model.records import ERROR, RUNNING, Cycle, Row
from ...model.settings import Settings
from ..alerts import Alerts
from ..growth import earlier_steps
from ..pace import RECENT_ROWS, UNTIMED_CYCLE, duration, patience_for
from ..rules import RULES
from ..rules.silence import Silence

GAP, RESTART, MODEL = "gap", "restart", "model"
_NEARBY = 5  # cycles on either side
_LOOKED_AT = 100  # of each kind's latest events, when only a few can be shown


class Event(NamedTuple):
    kind: str
    first: int  # positions; for a gap, the rows on either side
    last: int
    time: float | None
    alert: Alert | None = None
    seconds: float = 0  # of a gap
    model: str | None = None  # the new one

    @property
    def order(self) -> tuple[int, float]:
        return self.first, self.time or 0

    @property
    def gravity(self) -> tuple[bool, int]:
        """Ranks events of different kinds, whose sizes cannot be compared."""
        if self.alert:
            return self.alert.active, self.alert.rule.severity
        return False, Silence.severity if self.kind == GAP else 0

    @property
    def size(self) -> tuple[float, float]:
        if self.alert:
            return self.alert.used, self.alert.rows
        return self.seconds, 0


class Events:
    def __init__(self, loop: Loop, settings: Settings, alerts: Alerts) -> None:
        # A list for each rule and for each other kind, oldest first.
        self._kinds = [_alerts_of(rule, alerts) for rule in RULES]
        self._kinds += [_gaps(loop, settings), _restarts(loop.rows), _changes_of_model(loop)]

    def all(self) -> list[Event]:
        """Oldest first."""
        return sorted((event for events in self._kinds for event in events), key=lambda event: event.order)

    def most_telling(self, count: int, is_news: Callable[[Event], bool]) -> tuple[list[Event], int]:
        """Some events, the most telling first, and how many there are in all. No kind crowds out another."""
        kinds = [list(filter(is_news, events)) for events in self._kinds]
        ranked: list[tuple[int, Event]] = []
        for events in kinds:
            newest_first = reversed(events[-_LOOKED_AT:])
            ranked += enumerate(sorted(newest_first, key=lambda event: (event.gravity, event.size), reverse=True))
        ranked.sort(key=lambda each: (-each[0], each[1].gravity), reverse=True)
        return [event for _, event in ranked[:count]], sum(map(len, kinds))


def _alerts_of(rule: Rule, alerts: Alerts) -> list[Event]:
    """As in a report, some kinds count only while they last."""
    listed = [alert for alert in alerts.of_rule(rule) if alert.active or rule.is_listed_when_past]
    return [Event(alert.kind, alert.first, alert.last, alert.time, alert) for alert in listed]


def _restarts(rows: Sequence[Row]) -> list[Event]:
    """A run also starts with each of an agent's sessions, which is no news."""
    events: list[Event] = []
    last_number = None
    for position, row in enumerate(rows):
        if row.n is None:
            continue
        if row.starts_run and last_number is not None and row.n <= last_number:
            events.append(Event(RESTART, position, position, row.time))
        last_number = row.n
    return events


def _changes_of_model(loop: Loop) -> list[Event]:
    """The main agent's. Conversations that run side by side on two models make no change each time they take turns."""
    calls: Sequence[Row] = loop.steps or loop.rows
    if len({call.model for call in calls} - {None}) < 2:
        return []
    earlier = earlier_steps(loop.steps) or [None] * len(calls)
    rows = cycle_of_steps(loop) if loop.steps and loop.unit == "cycle" else range(len(calls))
    events: list[Event] = []
    latest = None
    for index, (call, before, row) in enumerate(zip(calls, earlier, rows, strict=True)):
        is_aside = bool(loop.steps) and not loop.steps[index].context_size
        if is_aside or call.model in (None, latest):
            continue
        if latest and (before is None or calls[before].model != call.model):
            events.append(Event(MODEL, row, row, call.time, model=call.model))
        latest = call.model
    return events


# Gaps


def _gaps(loop: Loop, settings: Settings) -> list[Event]:
    """Times between two rows that would have raised `silence`."""
    rows, quiet_after = loop.rows, settings.quiet_after
    if quiet_after == 0 or (loop.unit == "step" and not quiet_after):
        return []
    if not any(row.time for row in rows):
        return []
    step_times = sorted(step.time for step in loop.steps if step.time) if loop.unit == "cycle" else []
    gaps: list[Event] = []
    for position, (then, now), allowed in _long_waits(rows, quiet_after):
        row = rows[position]
        if not quiet_after and isinstance(row, Cycle) and row.is_attended:
            continue  # a person may take any break between prompts
        # Where rows are made of steps, each step is a sign of life.
        signs = step_times[bisect_right(step_times, then) : bisect_left(step_times, now)]
        began, ended = max(pairwise([then, *signs, now]), key=lambda pair: pair[1] - pair[0])
        if ended - began > allowed:
            gaps.append(Event(GAP, position - 1, position, began, seconds=ended - began))
    if quiet_after or not gaps:
        return gaps
    return _without_usual_pauses(loop.cycles, gaps)


def _long_waits(rows: Sequence[Row], quiet_after: float | None) -> Iterator[tuple[int, tuple[float, float], float]]:
    """Each row that came later than the loop's pace allowed: its position, the two times, and what was allowed."""
    untimed = 0 if any(row.seconds is not None for row in rows) else UNTIMED_CYCLE
    recent = deque[float | None](maxlen=RECENT_ROWS)
    shortest = quiet_after or patience_for(0)
    then = None
    for position, row in enumerate(rows):
        if then and row.time and row.time - then > shortest:
            known = [seconds for seconds in recent if seconds is not None]
            allowed = quiet_after or patience_for(median(known) if known else untimed)
            if row.time - then > allowed:
                yield position, (then, row.time), allowed
        if row.status not in (ERROR, RUNNING):
            recent.append(duration(rows, position))
        then = row.time


def _without_usual_pauses(cycles: Sequence[Cycle], gaps: list[Event]) -> list[Event]:
    """An agent's loop may pause before every cycle. And where only times tell a cycle's length, the first has none."""
    if any(cycle.turn for cycle in cycles):
        return [gap for gap in gaps if not _is_usual_pause(cycles, gap)]
    if any(cycle.seconds is not None for cycle in cycles):
        return gaps
    return [gap for gap in gaps if gap.first > 0 or not _is_usual_pause(cycles, gap)]


def _is_usual_pause(cycles: Sequence[Cycle], gap: Event) -> bool:
    if gap.time != cycles[gap.first].time:
        return False  # it is in the middle of a cycle
    nearby = range(max(1, gap.last - _NEARBY), min(len(cycles), gap.last + _NEARBY + 1))
    pauses = [_pause_between(cycles[each - 1], cycles[each]) for each in nearby if each != gap.last]
    return gap.seconds <= patience_for(median_low(pauses or [0]))


def _pause_between(before: Cycle, cycle: Cycle) -> float:
    if not before.time or not cycle.time:
        return 0
    return cycle.time - (cycle.seconds or 0) - before.time
