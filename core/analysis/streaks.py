"""A rule's verdicts as one byte a row. Episodes are found by searching the bytes, so a storm of them takes no room.

A row's byte depends only on that row and those before it, so the first k bytes are the analysis of the first k rows.
"""

from collections.abc import Iterator

from ..model.columns import put

MISS, HIT, START, SILENT = range(4)
_START, _HIT = bytes([START]), bytes([HIT])


class Streaks:
    def __init__(self, needed: int) -> None:
        """An episode is `needed` hits in a row, or more; 0 turns the rule off."""
        self.needed = needed
        self.marks = bytearray()

    def write(self, start: int, hits: bytes | bytearray, heard: bytes | bytearray = b"") -> None:
        """A row with a 0 in `heard` says nothing: it neither starts an episode nor ends one."""
        previous = self.marks[start - 1] if start else MISS
        if 0 in heard:
            marks = bytearray(len(hits))
            for index, (hit, speaks) in enumerate(zip(hits, heard, strict=True)):
                previous = marks[index] = (hit and (HIT if previous else START)) if speaks else previous and SILENT
        else:
            marks = (bytes([previous]) + hits).replace(b"\0\1", b"\0\2")[1:]
        put(self.marks, start, marks)

    def count(self, start: int, stop: int) -> int:
        """How many episodes fire in these rows."""
        return self.marks.count(self._opening(stop), self._earliest(start), stop)

    def latest(self, stop: int, fired_from: int = 0) -> int | None:
        """The first row of the last episode that fires before `stop`."""
        first = self.marks.rfind(self._opening(stop), self._earliest(fired_from), stop)
        return None if first < 0 else first

    def firsts(self, fired_from: int, stop: int) -> Iterator[int]:
        opening, first = self._opening(stop), self._earliest(fired_from) - 1
        while (first := self.marks.find(opening, first + 1, stop)) >= 0:
            yield first

    def end(self, position: int, stop: int) -> int:
        """The first row after `position` that is not in its episode."""
        for mark in (START, MISS):
            found = self.marks.find(mark, position + 1, stop)
            stop = stop if found < 0 else found
        return stop

    def last_hit(self, first: int, end: int) -> int:
        return max(first, self.marks.rfind(HIT, first, end))

    def hits(self, start: int, stop: int) -> bytearray:
        return self.marks[start:stop].translate(_IS_HIT)

    def _earliest(self, fired_from: int) -> int:
        return max(0, fired_from - self.needed + 1)

    def _opening(self, stop: int) -> bytes:
        return _START + _HIT * (self.needed - 1) if 0 < self.needed <= stop else b"\xff"


def one_where(*codes: int) -> bytes:
    """A table for `bytes.translate` that turns these codes into 1 and all others into 0."""
    return bytes(code in codes for code in range(256))


_IS_HIT = one_where(HIT, START)
