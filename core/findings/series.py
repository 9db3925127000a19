"""A column of any length as the few points a curve has room for. Thinning keeps every spike and every dip."""

from array import array
from collections.abc import Callable, Hashable, Iterator
from itertools import accumulate, compress, pairwise
from math import ceil
from typing import Any, NamedTuple

from ..model.columns import Column, Numbers, both
from ..model.trace import IS_KEEP, IS_MAIN, Trace
from .summary import Summary

_BLOCK = 256
_MOST_KEPT = 16


class Point(NamedTuple):
    position: int
    value: float


class _Stretch(NamedTuple):
    extremes: tuple[Point, ...]
    total: float  # of every row, in the subset or not
    has_rows: bool


class Subset(NamedTuple):
    """The rows that a curve goes through. A subagent's are never among them."""

    conversation: str | None = None
    keeps_only: bool = False

    def mask(self, trace: Trace, start: int, stop: int) -> bytes:
        """A 1 for each row that is in it."""
        mask = bytes(trace.flags[start:stop].translate(IS_MAIN))
        if self.conversation is not None:
            mask = both(mask, bytes(each == self.conversation for each in trace.conversation.values(start, stop)))
        if self.keeps_only:
            mask = both(mask, trace.status[start:stop].translate(IS_KEEP))
        return mask


EVERY_ROW = Subset()


class Series:
    """Remembers the extremes of each full block of rows, so that a redraw costs the same at any length."""

    def __init__(self, trace: Trace, column: Numbers, subset: Subset = EVERY_ROW) -> None:
        self._trace, self._column, self._subset = trace, column, subset
        self._blocks: dict[int, _Stretch] = {}
        self._version = trace.version

    def follow(self, trace: Trace, column: Numbers) -> None:
        """Takes another copy of the same trace, and forgets the blocks that differ in it."""
        if trace.version != self._version:
            changed = trace.revised_from(self._version, trace.rows) if trace.version > self._version else 0
            self._blocks = {block: stretch for block, stretch in self._blocks.items() if block < changed // _BLOCK}
        self._trace, self._column, self._version = trace, column, trace.version

    def points(self, rows: range, room: int) -> list[Point | None]:
        """At most two points for each of `room` columns, in order. None is a gap: a count that is missing."""
        found: list[Point | None] = []
        for _, stretches in self._columns(rows, room):
            extremes = [point for stretch in stretches for point in stretch.extremes]
            if extremes:
                found += sorted({pick(extremes, key=lambda point: point.value) for pick in (min, max)})
            elif any(stretch.has_rows for stretch in stretches):
                found.append(None)
        return found

    def running_total(self, rows: range, room: int) -> list[Point]:
        columns = list(self._columns(rows, room))
        totals = accumulate(sum(stretch.total for stretch in stretches) for _, stretches in columns)
        return [Point(part[-1], total) for (part, _), total in zip(columns, totals, strict=True)]

    def _columns(self, rows: range, room: int) -> Iterator[tuple[range, list[_Stretch]]]:
        has_room_for_all = room > 1 and len(rows) <= 2 * room
        count = len(rows) if has_room_for_all else min(max(1, room), len(rows))
        unit = _BLOCK if len(rows) >= 2 * _BLOCK * count else 1
        inner = ((rows.start + len(rows) * index // count) // unit * unit for index in range(1, count))
        for start, stop in pairwise((rows.start, *inner, rows.stop) if rows else ()):
            cuts = range(ceil(start / _BLOCK) * _BLOCK, stop, _BLOCK) if unit > 1 else ()
            yield range(start, stop), [self._stretch(a, b) for a, b in pairwise((start, *cuts, stop)) if a < b]

    def _stretch(self, start: int, stop: int) -> _Stretch:
        is_block = stop - start == _BLOCK and start % _BLOCK == 0
        if is_block and (known := self._blocks.get(start // _BLOCK)):
            return known
        values = self._column.span(start, stop).tolist()
        positions, total = range(start, stop), sum(values)
        has_value, is_wanted = self._column.known(start, stop), self._subset.mask(self._trace, start, stop)
        if 0 in has_value or 0 in is_wanted:
            shown = both(has_value, is_wanted)
            values, positions = list(compress(values, shown)), list(compress(positions, shown))
        picks: tuple[Callable[[list[float]], float], ...] = (min, max) if values else ()
        extremes = tuple(Point(positions[values.index(value)], value) for value in (pick(values) for pick in picks))
        stretch = _Stretch(extremes, total, 1 in is_wanted)
        if is_block:
            self._blocks[start // _BLOCK] = stretch
        return stretch


class SeriesCache:
    """Keeps a series from one frozen copy of a trace to the next."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Series] = {}

    def of(self, trace: Trace, column: Numbers, name: Hashable, subset: Subset = EVERY_ROW) -> Series:
        """`name` stands for the column, and for all that its values depend on besides the trace."""
        key = trace.identity, trace.kind, name, subset
        series = self._kept.pop(key, None) or Series(trace, column, subset)
        series.follow(trace, column)
        self._kept[key] = series
        if len(self._kept) > _MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        return series


def conversation_around(trace: Trace, position: int, rows: int) -> range:
    """From the first to the last row of a row's conversation, which others may interleave with; or else its run."""
    if trace.conversation[position] is None:
        return trace.run_around(position, rows)
    codes = trace.conversation.codes(0, rows)
    code = codes[position]
    first = codes.index(code)
    codes.reverse()
    return range(first, rows - codes.index(code))


class _Dollars(Numbers):
    """Each row's cost: what the ledger has for it, or else its share of a client's total, or nothing if it was free."""

    def __init__(self, summary: Summary) -> None:
        self._summary, self._priced = summary, summary.annotations.ledger.usd
        self.is_used = summary.totals.usd is not None

    def __getitem__(self, position: int) -> float | None:
        return self.values(position, position + 1)[0]

    def values(self, start: int, stop: int) -> list[float | None]:
        return self._summary.dollars(start, stop)

    def span(self, start: int, stop: int) -> "array[Any]":
        if 0 not in self._priced.known(start, stop):
            return self._priced.span(start, stop)
        return array("d", [usd or 0 for usd in self.values(start, stop)])

    def known(self, start: int, stop: int) -> bytearray:
        known = self._priced.known(start, stop)
        return bytearray(usd is not None for usd in self.values(start, stop)) if 0 in known else known


def costs(summary: Summary) -> Numbers:
    return _Dollars(summary)


def costs_depend_on(summary: Summary) -> Hashable:
    """Besides the rows: the prices, and a client's totals, which reach back over earlier rows."""
    entries = summary.annotations.ledger.entries
    return summary.settings, len(entries), entries[-1].adjustment if entries else None


def column_of(summary: Summary, field: str) -> Column:
    """A field's values as they are shown: dollars include those that were estimated."""
    return costs(summary) if field == "usd" else summary.trace.columns[field]
