"""What is usual for a loop, judged by its latest rows: how large they are and how long they take."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..model.fields import ERROR, RUNNING
from ..model.trace import Trace
from .measures import TOKENS, Measure, budget_measure

if TYPE_CHECKING:
    from .summary import Summary

RECENT_ROWS = 20
SHORTEST_PATIENCE = 300
_SAMPLE = 500
_CENT = 0.01
# Where nothing tells how long a cycle takes, assume autoresearch's five minutes rather than cry wolf.
UNTIMED_CYCLE = 300


class Burn(NamedTuple):
    """In tokens or in dollars, as the budget is."""

    per_row: float | None
    rows_left: int | None
    per_hour: float | None
    seconds_left: float | None


def _median(values: Sequence[float]) -> float:
    ordered = sorted(values)
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def duration(trace: Trace, position: int) -> float | None:
    """How long a row took: what it says, else the time since the row before."""
    if (seconds := trace.seconds[position]) is not None:
        return seconds
    now, before = trace.time[position], trace.time[position - 1] if position else None
    return now - before if now and before and now >= before else None


def patience(summary: "Summary", observed_gaps: Sequence[float]) -> float:
    """How many seconds without a row are too many."""
    trace = summary.trace
    if summary.settings.quiet_after:
        return summary.settings.quiet_after
    if trace.unit == "step":
        return SHORTEST_PATIENCE
    recent = range(max(0, summary.rows - _SAMPLE), summary.rows)
    worked = [position for position in recent if trace.status[position] not in (ERROR, RUNNING)][-RECENT_ROWS:]
    durations = [seconds for position in worked if (seconds := duration(trace, position)) is not None]
    untimed = 0 if trace.seconds else UNTIMED_CYCLE
    return patience_for(_median(durations or observed_gaps or [untimed]))


def patience_for(usual_seconds: float) -> float:
    return max(SHORTEST_PATIENCE, 5 * usual_seconds)


def burn(summary: "Summary", measure: Measure | None = None) -> Burn:
    """By default against the budget that is set; if both are, the one in tokens."""
    settings, trace = summary.settings, summary.trace
    measure = measure or budget_measure(settings)
    room = max(0, measure.budget(settings) - measure.of_cost(summary.totals))
    # A running cycle has spent only a part of what it will.
    stop = summary.rows - 1 if summary.rows > 1 and trace.status[summary.rows - 1] == RUNNING else summary.rows
    recent = range(max(0, stop - RECENT_ROWS), stop)
    sizes, is_known = measure.of_rows(summary.annotations, recent.start, recent.stop)
    spent, counted = sum(sizes), is_known.count(1)
    timed = [(seconds, size) for p, size in zip(recent, sizes, strict=True) if (seconds := duration(trace, p))]
    rate = sum(size for _, size in timed) / sum(seconds for seconds, _ in timed) if timed else 0
    per_hour = min(rate, 1e12) * 3600
    return Burn(
        per_row=(round(spent / counted, 8) if measure.is_dollars else spent // counted) if counted else None,
        rows_left=int(round(room * counted / spent, 8)) if spent else None,
        per_hour=(round(per_hour, 8) if measure.is_dollars else round(per_hour)) if rate else None,
        seconds_left=room / rate if rate else None,
    )


def _sizes(summary: "Summary", measure: Measure) -> list[float]:
    sizes, _ = measure.of_rows(summary.annotations, max(0, summary.rows - _SAMPLE), summary.rows)
    return sorted(size for size in sizes if size > 0)


def spike_level(summary: "Summary") -> float | None:
    """With no ceiling, a cycle over this is marked as costly."""
    sizes = [] if summary.ceiling or summary.rows_are_steps else _sizes(summary, TOKENS)
    return 3 * _median(sizes) if sizes else None


def suggested_ceiling(summary: "Summary", measure: Measure = TOKENS) -> float | None:
    """A round number whose 80% is at least twice the median, and clear of nine rows in ten."""
    sizes = _sizes(summary, measure)
    if not sizes:
        return None
    needed = max(2 * _median(sizes), sizes[(len(sizes) - 1) * 9 // 10]) / 0.8
    step = max(_CENT if measure.is_dollars else 1, 10 ** math.floor(math.log10(needed)) / 2)
    ceiling = math.ceil(round(needed / step, 8)) * step
    return round(ceiling, 2) if measure.is_dollars else round(ceiling)
