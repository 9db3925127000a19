"""What happened on the way: alerts, gaps, restarts of the numbering and changes of model."""

from bisect import bisect_left, insort
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, compress, islice, pairwise
from statistics import median_low
from typing import NamedTuple, TypeVar

from ...model.fields import ERROR, RUNNING
from ..alerts import Alert
from ..pace import RECENT_ROWS, UNTIMED_CYCLE, patience_for
from ..rules import RULES, Rule
from ..rules.silence import Silence
from ..summary import Summary

Item = TypeVar("Item")
# What a fold found, a part for each stretch of rows: its checkpoints share the parts, and do not copy them.
Parts = tuple[Sequence[Item], ...]

GAP, RESTART, MODEL = "gap", "restart", "model"
_HAS_WORKED = bytes(status not in (ERROR, RUNNING) for status in range(256))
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


class _Kind(NamedTuple):
    """All the events of one rule, or of one other kind."""

    newest_first: Iterator[Event]
    how_many: Callable[[], int]  # without going through them


class Events:
    def __init__(self, summary: Summary) -> None:
        self._summary = summary

    def all(self) -> list[Event]:
        """Oldest first."""
        events = chain.from_iterable(kind.newest_first for kind in self._kinds())
        return sorted(events, key=lambda event: event.order)

    def most_telling(self, count: int) -> tuple[list[Event], int]:
        """Some events, the most telling first, and how many there are in all. No kind crowds out another."""
        ranked, total = list[tuple[int, Event]](), 0
        for kind in self._kinds():
            latest = list(islice(kind.newest_first, _LOOKED_AT))
            total += len(latest) if len(latest) < _LOOKED_AT else max(_LOOKED_AT, kind.how_many())
            ranked += enumerate(sorted(latest, key=_weight, reverse=True))
        ranked.sort(key=lambda each: (-each[0], _gravity(each[1])), reverse=True)
        return [event for _, event in ranked[:count]], total

    def _kinds(self) -> Iterator[_Kind]:
        summary, steps = self._summary, self._summary.of_steps
        time = summary.trace.time

        def change_of_model(step: int) -> Event:
            row = summary.row_of_step(step) if steps is not summary else step
            return Event(MODEL, row, row, steps.trace.time[step], model=steps.trace.model[step])

        yield from map(self._alerts, RULES)
        yield _kind(_without_usual_pauses(summary, _gaps(summary)), lambda gap: gap)
        yield _kind(_restarts(summary), lambda row: Event(RESTART, row, row, time[row]))
        yield _kind(_changes_of_model(steps), change_of_model)

    def _alerts(self, rule: Rule) -> _Kind:
        """As in a report, some kinds count only while they last."""
        summary, now = self._summary, self._summary.clock()
        alerts = rule.backwards(summary, summary.rows) if rule.is_listed_when_past else rule.active(summary)
        events = (Event(each.kind, each.first, each.last, each.time, each.as_of(now)) for each in alerts)
        return _Kind(events, lambda: 1 + summary.earlier(next(rule.backwards(summary, summary.rows))))


def _gravity(event: Event) -> tuple[bool, int]:
    """It ranks events of different kinds, whose sizes cannot be compared."""
    if event.alert:
        return event.alert.active, event.alert.rule.severity
    return False, Silence.severity if event.kind == GAP else 0


def _weight(event: Event) -> tuple[tuple[bool, int], float, float]:
    if event.alert:
        return _gravity(event), event.alert.used, event.alert.rows
    return _gravity(event), event.seconds, 0


def _kind(parts: Parts[Item], as_event: Callable[[Item], Event]) -> _Kind:
    items = (item for part in reversed(parts) for item in reversed(part))
    return _Kind(map(as_event, items), lambda: sum(map(len, parts)))


def _with(parts: Parts[Item], part: Sequence[Item]) -> Parts[Item]:
    return (*parts, part) if part else parts


def _restarts(summary: Summary) -> Parts[int]:
    """A run also starts with each of an agent's sessions, which is no news."""
    numbers, starts_run = summary.trace.n, summary.trace.starts_run

    def is_restart(row: int) -> bool:
        return (own := numbers[row]) is not None and (last := numbers.last_before(row)) is not None and own <= last

    def extended(found: Parts[int], start: int, stop: int) -> Parts[int]:
        return _with(found, list(filter(is_restart, compress(range(start, stop), starts_run[start:stop]))))

    return summary.annotations.checkpoints.fold(RESTART, summary.rows, (), extended) if numbers else ()


def _changes_of_model(summary: Summary) -> Parts[int]:
    """The main agent's. Conversations that run side by side on two models make no change each time they take turns."""
    annotations, models = summary.annotations, summary.trace.model

    def extended(so_far: tuple[int, Parts[int]], start: int, stop: int) -> tuple[int, Parts[int]]:
        (latest, found), changes = so_far, list[int]()
        rows = enumerate(models.codes(start, stop), start)
        for row, code in compress(rows, annotations.in_context[start:stop]) if annotations.steps else rows:
            if code and code != latest:
                before = annotations.step_before(row) if annotations.steps else None
                if latest and (before is None or models[before] != models[row]):
                    changes.append(row)
                latest = code
        return latest, _with(found, changes)

    has_several = len(models.distinct) > 2  # the first is None
    return annotations.checkpoints.fold(MODEL, summary.rows, (0, ()), extended)[1] if has_several else ()


class _Gaps(NamedTuple):
    found: Parts[Event] = ()
    durations: tuple[float | None, ...] = ()  # of the latest rows that ended, and not in an error


def _gaps(summary: Summary) -> Parts[Event]:
    """Times between two rows that would have raised `silence`."""
    trace, quiet_after = summary.trace, summary.settings.quiet_after
    if not trace.time or quiet_after == 0 or (summary.rows_are_steps and not quiet_after):
        return ()
    untimed = 0 if trace.seconds else UNTIMED_CYCLE

    def extended(so_far: _Gaps, start: int, stop: int) -> _Gaps:
        times = trace.time.span(max(0, start - 1), stop).tolist()
        waits = [now - then if 0 < then <= now else None for then, now in pairwise(times if start else [0, *times])]
        stated = trace.seconds.values(start, stop)
        took = [wait if seconds is None else seconds for wait, seconds in zip(waits, stated, strict=True)]
        has_worked = trace.status[start:stop].translate(_HAS_WORKED)
        durations = [*so_far.durations, *compress(took, has_worked)]
        # No median is below the least duration, so a steady loop needs no look at each row.
        least = min(
            untimed if each is None else each for each in (durations if so_far.durations else [None, *durations])
        )
        shortest, gaps = quiet_after or patience_for(least), list[Event]()
        if max(filter(None, waits), default=0) > shortest:
            pace = _Pace(so_far.durations, untimed)
            for row, wait, seconds, counts in zip(range(start, stop), waits, took, has_worked, strict=True):
                if wait and wait > shortest and wait > (allowed := quiet_after or pace.patience()):
                    gaps += _gap_before(summary, row, allowed)
                if counts:
                    pace.add(seconds)
        return _Gaps(_with(so_far.found, gaps), tuple(durations[-RECENT_ROWS:]))

    return summary.annotations.checkpoints.fold(GAP, summary.rows, _Gaps(), extended).found


class _Pace:
    """What `pace.patience` says after each row in turn, without sorting the latest durations again each time."""

    def __init__(self, durations: Sequence[float | None], untimed: float) -> None:
        self._durations = deque(durations)
        self._ordered = sorted(each for each in durations if each is not None)
        self._untimed = untimed

    def add(self, seconds: float | None) -> None:
        self._durations.append(seconds)
        if seconds is not None:
            insort(self._ordered, seconds)
        if len(self._durations) > RECENT_ROWS and (oldest := self._durations.popleft()) is not None:
            del self._ordered[bisect_left(self._ordered, oldest)]

    def patience(self) -> float:
        ordered, middle = self._ordered, len(self._ordered) // 2
        return patience_for((ordered[middle] + ordered[~middle]) / 2 if ordered else self._untimed)


def _gap_before(summary: Summary, row: int, allowed: float) -> list[Event]:
    """Where rows are made of steps, each step is a sign of life; and a person may take any break between prompts."""
    trace = summary.trace
    then, now = trace.time[row - 1], trace.time[row]
    if not summary.settings.quiet_after and trace.sessions.is_attended(trace.turn[row]):
        return []
    if summary.steps and (last := trace.last_step[row]) is not None:
        first = min(last, trace.last_step.last_before(row) or 0)
        signs = sorted(time for time in summary.steps.trace.time.span(first, last + 1) if then < time < now)
        then, now = max(pairwise([then, *signs, now]), key=lambda pair: pair[1] - pair[0])
    return [Event(GAP, row - 1, row, then, seconds=now - then)] if now - then > allowed else []


def _without_usual_pauses(summary: Summary, gaps: Parts[Event]) -> Parts[Event]:
    """A loop may pause before every cycle. Where only its times tell how long one takes, the first tells nothing."""
    trace = summary.trace
    if summary.settings.quiet_after or (trace.seconds and not trace.turn):
        return gaps

    def pause_before(row: int) -> float:
        then, now = trace.time[row - 1], trace.time[row]
        return now - (trace.seconds[row] or 0) - then if then and now else 0

    def is_usual(gap: Event) -> bool:
        if gap.first and not trace.turn:
            return False
        nearby = range(max(1, gap.last - _NEARBY), min(summary.rows, gap.last + _NEARBY + 1))
        pauses = [pause_before(row) for row in nearby if row != gap.last]
        return gap.time == trace.time[gap.first] and gap.seconds <= patience_for(median_low(pauses or [0]))

    return ([gap for part in gaps for gap in part if not is_usual(gap)],)
