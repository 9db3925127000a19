"""What is usual for a loop, judged by its latest rows: how large they are and how long they take."""

import math
from collections.abc import Sequence
from itertools import islice
from statistics import median
from typing import NamedTuple

from ..assemble.nights import LONGEST_PAUSE
from ..model.loop import Loop, once_per_loop
from ..model.records import ERROR, RUNNING, Row
from ..model.settings import Settings
from ..model.values import HOUR, MINUTE
from ..text import figures, words
from ..text.i18n import tr
from ..text.spans import listed
from .measures import TOKENS, Measure
from .totals import totals

RECENT_ROWS = 20
SHORTEST_PATIENCE = 5 * MINUTE
# Where nothing tells how long a cycle takes, assume autoresearch's five minutes rather than cry wolf.
UNTIMED_CYCLE = 5 * MINUTE
_SAMPLE = 500  # rows
_CENT = 0.01
_FASTEST_RATE = 1e12  # a second; a row that took next to no time would overflow the figures


class Burn(NamedTuple):
    """How fast a budget is being used, in tokens or in dollars."""

    per_row: float | None = None
    rows_left: int | None = None
    per_hour: float | None = None
    seconds_left: float | None = None


class Pauses(NamedTuple):
    """The times between cycles, when none was open."""

    longest: float  # of those in the latest night that a cycle has ended
    last_began: float


def latest_time(rows: Sequence[Row]) -> float | None:
    return next((row.time for row in reversed(rows) if row.time is not None), None)


def duration(rows: Sequence[Row], position: int) -> float | None:
    """How long a row took: what it says, else the time since the row before."""
    row = rows[position]
    if row.seconds is not None or position == 0:
        return row.seconds
    before = rows[position - 1].time
    if row.time and before and row.time >= before:
        return row.time - before
    return None


def patience(loop: Loop, settings: Settings, observed_gaps: Sequence[float] = ()) -> float:
    """How many seconds without a row are too many."""
    if loop.unit == "step":
        return settings.quiet_after or SHORTEST_PATIENCE
    return _patience_with_cycles(loop, settings, observed_gaps)


def _patience_with_cycles(loop: Loop, settings: Settings, observed_gaps: Sequence[float] = ()) -> float:
    if settings.quiet_after:
        return settings.quiet_after
    cycles = loop.cycles
    sample = range(len(cycles))[-_SAMPLE:]
    worked = (position for position in reversed(sample) if cycles[position].status not in (ERROR, RUNNING))
    durations = [duration(cycles, position) for position in islice(worked, RECENT_ROWS)]
    known = [seconds for seconds in durations if seconds is not None] or observed_gaps
    if known:
        return patience_for(median(known))
    if any(cycles[position].seconds is not None for position in sample):
        return SHORTEST_PATIENCE
    return patience_for(UNTIMED_CYCLE)


def patience_for(usual_seconds: float) -> float:
    return max(SHORTEST_PATIENCE, 5 * usual_seconds)


@once_per_loop
def pauses(loop: Loop) -> Pauses | None:
    """None while a cycle is running."""
    if any(cycle.status == RUNNING for cycle in reversed(loop.cycles)):
        return None
    longest = busy_until = 0
    for cycle in loop.cycles:
        if busy_until and cycle.started:
            pause = cycle.started - busy_until
            longest = 0 if pause > LONGEST_PAUSE else max(longest, pause)
        busy_until = max(busy_until, cycle.time or 0)
    return Pauses(longest, last_began=busy_until) if busy_until else None


def next_cycle_due(loop: Loop, settings: Settings) -> float | None:
    """When a loop that has started no new cycle can be said to have stopped. None while a cycle is running."""
    between = pauses(loop)
    if between is None:
        return None
    return between.last_began + max(_patience_with_cycles(loop, settings), 3 * between.longest)


def burn(loop: Loop, measure: Measure, budget: float) -> Burn:
    rows, sizes = loop.rows, measure.of_rows(loop)
    ended = range(len(rows))
    if len(rows) > 1 and rows[-1].status == RUNNING:
        ended = ended[:-1]  # a running cycle has spent only a part of what it will
    recent = ended[-RECENT_ROWS:]
    known = [size for position in recent if (size := sizes[position]) is not None]
    if not known:
        return Burn()

    spent = sum(known)
    room = max(0, budget - (measure.of(totals(loop).usage) or 0))
    per_second = _rate(loop, sizes, recent)
    per_hour = min(per_second, _FASTEST_RATE) * HOUR
    if measure.is_dollars:
        per_row, per_hour = round(spent / len(known), 8), round(per_hour, 8)
    else:
        per_row, per_hour = spent // len(known), round(per_hour)
    return Burn(
        per_row=per_row,
        rows_left=int(round(room * len(known) / spent, 8)) if spent else None,
        per_hour=per_hour if per_second else None,
        seconds_left=room / per_second if per_second else None,
    )


def _rate(loop: Loop, sizes: Sequence[float | None], positions: range) -> float:
    """What the rows that are known to have taken time spent in a second."""
    spent = took = 0
    for position in positions:
        if seconds := duration(loop.rows, position):
            spent += sizes[position] or 0
            took += seconds
    return spent / took if took else 0


def burn_rate(loop: Loop, measure: Measure, budget: float) -> str:
    """As `1.0k a cycle · 10.0k an hour · ~4 cycles (24m) left`."""
    rate = burn(loop, measure, budget)
    written = figures.dollars if measure.is_dollars else figures.short
    each = figures.UNKNOWN if rate.per_row is None else written(rate.per_row)
    parts = [tr("{tokens} a step", tokens=each) if loop.unit == "step" else tr("{tokens} a cycle", tokens=each)]
    if rate.per_hour:
        parts.append(tr("{tokens} an hour", tokens=written(rate.per_hour)))
    if rate.rows_left:
        left = words.rows(loop.unit, rate.rows_left)
        if rate.seconds_left:
            left += f" ({figures.span(rate.seconds_left)})"
        parts.append(tr("~{rows} left", rows=left))
    return listed(*parts)


def spike_level(loop: Loop, settings: Settings) -> float | None:
    """With no ceiling, a cycle with more tokens than this is marked as costly."""
    if loop.unit == "step" or settings.ceiling:
        return None
    sizes = _recent_sizes(loop, TOKENS)
    return 3 * median(sizes) if sizes else None


def suggested_ceiling(loop: Loop, measure: Measure = TOKENS) -> float | None:
    """A round number whose 80% is at least twice the median, and clear of nine rows in ten."""
    sizes = _recent_sizes(loop, measure)
    if not sizes:
        return None
    ninth_decile = sizes[(len(sizes) - 1) * 9 // 10]
    needed = max(2 * median(sizes), ninth_decile) / 0.8
    smallest_step = _CENT if measure.is_dollars else 1
    step = max(smallest_step, 10 ** math.floor(math.log10(needed)) / 2)
    ceiling = math.ceil(round(needed / step, 8)) * step
    return round(ceiling, 2) if measure.is_dollars else round(ceiling)


def _recent_sizes(loop: Loop, measure: Measure) -> list[float]:
    """Smallest first."""
    return sorted(size for size in measure.of_rows(loop)[-_SAMPLE:] if size and size > 0)
