"""A column of any length as the few points a curve has room for. Thinning keeps every spike and every dip."""

from collections.abc import Callable, Iterator
from itertools import accumulate, compress, pairwise
from typing import NamedTuple

from ..model.columns import Numbers, both
from ..model.trace import IS_MAIN, Trace

_BLOCK = 256


class Point(NamedTuple):
    position: int
    value: float


class _Stretch(NamedTuple):
    extremes: tuple[Point, ...]
    total: float


class Series:
    """Remembers the extremes of each full block of rows, so that a redraw costs the same at any length."""

    def __init__(self, trace: Trace, column: Numbers) -> None:
        self._trace, self._column = trace, column
        self._blocks: dict[int, _Stretch] = {}
        self._revisions = trace.version

    def points(self, rows: range, room: int) -> list[Point | None]:
        """At most two points for each of `room` columns, in order. None is a gap: a count that is missing."""
        found: list[Point | None] = []
        for part, stretches in self._columns(rows, room):
            extremes = [point for stretch in stretches for point in stretch.extremes]
            if extremes:
                found += sorted({pick(extremes, key=lambda point: point.value) for pick in (min, max)})
            elif 1 in self._trace.flags[part.start : part.stop].translate(IS_MAIN):
                found.append(None)
        return found

    def running_total(self, rows: range, room: int) -> list[Point | None]:
        columns = list(self._columns(rows, room))
        totals = accumulate(sum(stretch.total for stretch in stretches) for _, stretches in columns)
        return [Point(part[-1], total) for (part, _), total in zip(columns, totals, strict=True)]

    def _columns(self, rows: range, room: int) -> Iterator[tuple[range, list[_Stretch]]]:
        seen = self._trace.version
        if seen != self._revisions:
            stale = self._trace.revised_from(self._revisions, self._trace.rows) // _BLOCK
            self._blocks = {block: stretch for block, stretch in self._blocks.items() if block < stale}
            self._revisions = seen
        count = len(rows) if len(rows) <= 2 * room > 2 else min(max(1, room), len(rows))
        unit = _BLOCK if len(rows) >= 2 * _BLOCK * count else 1
        inner = ((rows.start + len(rows) * index // count) // unit * unit for index in range(1, count))
        for start, stop in pairwise((rows.start, *inner, rows.stop) if rows else ()):
            cuts = range(-(-start // _BLOCK) * _BLOCK, stop, _BLOCK) if unit > 1 else ()
            yield range(start, stop), [self._stretch(a, b) for a, b in pairwise((start, *cuts, stop)) if a < b]

    def _stretch(self, start: int, stop: int) -> _Stretch:
        is_block = stop - start == _BLOCK and start % _BLOCK == 0
        if is_block and (known := self._blocks.get(start // _BLOCK)):
            return known
        values = self._column.span(start, stop).tolist()
        positions, total = range(start, stop), sum(values)
        has_value, is_main = self._column.known(start, stop), self._trace.flags[start:stop].translate(IS_MAIN)
        if 0 in has_value or 0 in is_main:
            shown = both(has_value, is_main)
            values, positions = list(compress(values, shown)), list(compress(positions, shown))
        picks: tuple[Callable[[list[float]], float], ...] = (min, max) if values else ()
        extremes = (pick(values) for pick in picks)
        stretch = _Stretch(tuple(Point(positions[values.index(value)], value) for value in extremes), total)
        if is_block:
            self._blocks[start // _BLOCK] = stretch
        return stretch
