"""A trace's latest rows, for a sparkline."""

from itertools import compress

from ..core.analysis.series import costs
from ..core.analysis.summary import Summary
from ..core.model.trace import IS_MAIN
from .curve_modes import Mode, modes_of


def latest_rows(summary: Summary, count: int) -> list[int]:
    """The positions of the main agent's last rows."""
    start, stop = max(0, summary.rows - 4 * count), summary.rows
    return list(compress(range(start, stop), summary.trace.flags[start:stop].translate(IS_MAIN)))[-count:]


def trend_values(summary: Summary, positions: list[int]) -> list[float | None]:
    """What its curve starts with; for scores, the best so far as a height above the lowest."""
    trace, mode = summary.trace, modes_of(summary)[0]
    if mode is Mode.SCORE and summary.score:
        bests = [summary.score.best_before(position + 1) for position in positions]
        known = [best for best in bests if best is not None] or [0]
        foot = min(known) - (max(known) - min(known)) / 8
        return [None if best is None else best - foot for best in bests]
    column = costs(summary) if mode is Mode.COST else trace.input or trace.unsplit
    return [column[position] for position in positions]
