"""Any number of rows as the few points that a curve has room for. Thinning keeps every spike and every dip."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..model.loop import Loop, once_per_loop, run_starts
from ..model.records import KEEP
from .totals import dollars, row_tokens

Values = Sequence[float | None]

_COLUMNS: dict[str, Callable[[Loop], Values]] = {
    "usd": dollars,
    "tokens": row_tokens,
    "input": once_per_loop(lambda loop: [row.usage.input for row in loop.rows]),
    "output": once_per_loop(lambda loop: [row.usage.output for row in loop.rows]),
    "unsplit": once_per_loop(lambda loop: [row.usage.unsplit for row in loop.rows]),
    "score": once_per_loop(lambda loop: [row.score for row in loop.rows]),
}


class Point(NamedTuple):
    position: int
    value: float


def column(loop: Loop, name: str) -> Values:
    """Each row's figure."""
    return _COLUMNS[name](loop)


def points(
    loop: Loop, name: str, rows: range, room: int, *, conversation: str | None = None, keeps_only: bool = False
) -> list[Point | None]:
    """At most two points for each of `room` columns, in order. None is a gap: a figure that is missing.

    A subagent's steps are never on a curve.
    """
    values = column(loop, name)
    wanted = _on_the_curve(loop, rows, conversation, keeps_only)
    found: list[Point | None] = []
    for part in _parts(rows, room):
        positions = wanted[bisect_left(wanted, part.start) : bisect_left(wanted, part.stop)]
        if positions:
            found += _extremes(values, positions) or [None]
    return found


def running_total(loop: Loop, name: str, rows: range, room: int) -> list[Point]:
    """Of every row, a subagent's too."""
    values = column(loop, name)
    found: list[Point] = []
    total = 0
    for part in _parts(rows, room):
        total += sum(filter(None, values[part.start : part.stop]))
        found.append(Point(part[-1], total))
    return found


def _on_the_curve(loop: Loop, rows: range, conversation: str | None, keeps_only: bool) -> Sequence[int]:
    all_rows = loop.rows
    positions: Sequence[int] = rows
    if loop.unit == "step":
        positions = [position for position in positions if not loop.steps[position].is_aside]
    if conversation is not None:
        positions = [position for position in positions if all_rows[position].conversation == conversation]
    if keeps_only:
        positions = [position for position in positions if all_rows[position].status == KEEP]
    return positions


def _parts(rows: range, room: int) -> list[range]:
    """A part for each column, or for each row while all can be shown."""
    has_room_for_all = room > 1 and len(rows) <= 2 * room
    count = len(rows) if has_room_for_all else min(max(1, room), len(rows))
    starts = [rows.start + len(rows) * index // count for index in range(count)]
    return [range(start, stop) for start, stop in pairwise([*starts, rows.stop])]


def _extremes(values: Values, positions: Sequence[int]) -> list[Point]:
    part = [values[position] for position in positions]
    known = [value for value in part if value is not None]
    if not known:
        return []
    return sorted(Point(positions[part.index(value)], value) for value in {min(known), max(known)})


def run_around(loop: Loop, position: int) -> range:
    edges = [0, *run_starts(loop), len(loop.rows)]
    index = bisect_right(edges, position)
    return range(edges[index - 1], edges[index])


def conversation_around(loop: Loop, position: int) -> range:
    """From the first to the last row of a row's conversation, which others may interleave with; or else its run."""
    conversation = loop.rows[position].conversation
    if conversation is None:
        return run_around(loop, position)
    return _conversations(loop)[conversation]


@once_per_loop
def _conversations(loop: Loop) -> dict[str | None, range]:
    names = [row.conversation for row in loop.rows]
    last = {name: position for position, name in enumerate(names)}
    first = {names[position]: position for position in reversed(range(len(names)))}
    return {name: range(first[name], last[name] + 1) for name in last}
