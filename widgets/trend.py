"""A trace's latest rows, for a sparkline."""

from itertools import compress

from ..core.analysis.fold import Summary
from ..core.analysis.series import costs
from ..core.model.trace import IS_MAIN
from .curve_modes import Mode, modes_of


def latest_values(summary: Summary, count: int) -> list[float | None]:
    """What its curve starts with; for scores, the best so far as a height above the lowest."""
    trace, mode = summary.trace, modes_of(summary)[0]
    start, stop = max(0, summary.rows - 4 * count), summary.rows
    columns = {Mode.COST: costs(summary), Mode.SCORE: summary.best_scores}
    column = columns.get(mode, trace.input or trace.unsplit)
    values = list(compress(column.values(start, stop), trace.flags[start:stop].translate(IS_MAIN)))[-count:]
    known = [value for value in values if value is not None]
    if mode is not Mode.SCORE or not known:
        return values
    foot = min(known) - (max(known) - min(known)) / 8
    return [None if value is None else value - foot for value in values]
