"""A trace of only some of another's rows, such as one run's."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import compress

from ..model.trace import Trace


def part_of(whole: Trace, rows: Sequence[int]) -> Trace:
    """Some rows, in rising order, as one run in a trace of their own. It has no sessions, and no steps."""
    part, here = Trace(), {position: index for index, position in enumerate(rows)}
    part.kind, part.windows = whole.kind, whole.windows
    if not rows:
        return part
    cells = whole.cells(rows[0], rows[-1] + 1)
    turns = {whole.turn[position] for position in rows} if whole.turn else set[int | None]()
    is_taken = [position in here for position in range(rows[0], rows[-1] + 1)]
    wanted = cells.keys() - {"starts_run", "turn", "last_step"}
    part.extend(len(rows), **{name: list(compress(cells[name], is_taken)) for name in wanted})
    part.shares = {here[position]: shares for position, shares in whole.shares.items() if position in here}
    part.adjustments = [
        each.moved(max(0, bisect_right(rows, each.position) - 1), [here[p] for p in each.settles if p in here])
        for each in whole.adjustments
        if (each.turn in turns if turns and each.turn is not None else max(0, each.position) in here)
    ]
    return part
