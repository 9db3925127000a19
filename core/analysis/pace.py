"""What is usual for a loop, judged by its latest rows: how large they are and how long they take."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..model.fields import ERROR
from ..model.trace import Trace
from .fold import Summary

RECENT_ROWS = 20
SHORTEST_PATIENCE = 300
_SAMPLE = 500
# Where nothing tells how long a cycle takes, assume autoresearch's five minutes rather than cry wolf.
_UNTIMED_CYCLE = 300


class Burn(NamedTuple):
    per_row: int
    rows_left: int | None
    per_hour: int | None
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


def patience(summary: Summary, observed_gaps: Sequence[float]) -> float:
    """How many seconds without a row are too many."""
    trace = summary.trace
    if summary.settings.quiet_after:
        return summary.settings.quiet_after
    if trace.unit == "step":
        return SHORTEST_PATIENCE
    recent = range(max(0, summary.rows - _SAMPLE), summary.rows)
    worked = [position for position in recent if trace.status[position] != ERROR][-RECENT_ROWS:]
    durations = [seconds for position in worked if (seconds := duration(trace, position)) is not None]
    untimed = 0 if trace.seconds else _UNTIMED_CYCLE
    return max(SHORTEST_PATIENCE, 5 * _median(durations or observed_gaps or [untimed]))


def burn(summary: Summary) -> Burn:
    recent = range(max(0, summary.rows - RECENT_ROWS), summary.rows)
    trace, room = summary.trace, max(0, (summary.settings.budget or 0) - (summary.totals.tokens or 0))
    sizes = trace.tokens(recent.start, recent.stop)
    counted = trace.has_tokens(recent.start, recent.stop).count(1)
    timed = [(seconds, size) for p, size in zip(recent, sizes, strict=True) if (seconds := duration(trace, p))]
    rate = sum(size for _, size in timed) / sum(seconds for seconds, _ in timed) if timed else 0
    return Burn(
        per_row=sum(sizes) // max(1, counted),
        rows_left=room * counted // sum(sizes) if any(sizes) else None,
        per_hour=round(min(rate, 1e12) * 3600) if rate else None,
        seconds_left=room / rate if rate else None,
    )


def _sizes(summary: Summary) -> list[int]:
    return sorted(filter(None, summary.trace.tokens(max(0, summary.rows - _SAMPLE), summary.rows)))


def spike_level(summary: Summary) -> float | None:
    """With no ceiling, a cycle over this is marked as dear."""
    sizes = [] if summary.ceiling or summary.rows_are_steps else _sizes(summary)
    return 3 * _median(sizes) if sizes else None


def suggested_ceiling(summary: Summary) -> int | None:
    """A round number whose 80% is at least twice the median, and clear of nine rows in ten."""
    sizes = _sizes(summary)
    if not sizes:
        return None
    needed = max(2 * _median(sizes), sizes[(len(sizes) - 1) * 9 // 10]) / 0.8
    step = max(1, 10 ** int(math.log10(needed)) // 2)
    return math.ceil(needed / step) * step
