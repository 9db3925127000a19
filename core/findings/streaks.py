"""A rule's verdicts as one byte a row. Episodes are found by searching the bytes, so a storm of them takes no room.

A row's byte depends only on that row and those before it, so the first k bytes are the analysis of the first k rows.
"""

import re
from collections.abc import Iterable

from ..model.columns import one_where, put

# A row that is PASSED_OVER lies in an episode and says nothing: it neither adds to it nor ends it.
MISS, HIT, START, PASSED_OVER, _FIRES = range(5)
_LONGEST = 2**31  # that a regular expression can count to


_IS_HIT, _IS_FIRING = one_where(HIT, START), one_where(_FIRES)


class Streaks:
    def __init__(self, needed: int) -> None:
        """An episode fires at its `needed`th hit in a row."""
        self.needed = needed
        self.marks = bytearray()
        self.fires = bytearray()  # 1 at each row where an episode fires
        self._opening = re.compile(b"%c(?:%c*+%c){%d}" % (START, PASSED_OVER, HIT, min(needed, _LONGEST) - 1))

    def copy(self) -> "Streaks":
        copied = Streaks(self.needed)
        copied.marks, copied.fires = self.marks[:], self.fires[:]
        return copied

    def write(
        self, start: int, hits: bytes | bytearray, heard: bytes | bytearray = b"", fresh: Iterable[int] = ()
    ) -> None:
        """A row with a 0 in `heard` is passed over. A hit at a position in `fresh` starts an episode of its own."""
        previous = self.marks[start - 1] if start else MISS
        put(self.marks, start, _marks_row_by_row(previous, hits, heard) if 0 in heard else _marks(previous, hits))
        for position in fresh:
            self.marks[position] = START
        put(self.fires, start, self._fires(start, start + len(hits)))

    def _fires(self, start: int, stop: int) -> bytearray:
        marks = self.marks[start:stop]
        if PASSED_OVER in marks or self.needed > len(marks):
            fires = bytearray(len(marks))
            for found in self._opening.finditer(marks):
                fires[found.end() - 1] = 1
        else:
            # The same with no step in Python for each episode, of which a large trace has a hundred thousand.
            opening = bytes([START]) + bytes([HIT]) * (self.needed - 1)
            fires = marks.replace(opening, opening[:-1] + bytes([_FIRES])).translate(_IS_FIRING)
        earlier = self.marks.rfind(START, 0, start)
        carried = self._opening.match(self.marks, earlier, stop) if earlier >= 0 else None
        if carried and carried.end() > start:
            fires[carried.end() - 1 - start] = 1
        return fires

    def first_of(self, position: int) -> int:
        """The first row of the episode that holds `position`."""
        return self.marks.rfind(START, 0, position + 1)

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


def _marks(previous: int, hits: bytes | bytearray) -> bytes:
    """A hit after a miss is a start. Said with `replace`, that is many times quicker than the loop below."""
    return (bytes([previous]) + hits).replace(bytes([MISS, HIT]), bytes([MISS, START]))[1:]


def _marks_row_by_row(previous: int, hits: bytes | bytearray, heard: bytes | bytearray) -> bytearray:
    marks = bytearray()
    for is_hit, is_heard in zip(hits, heard, strict=True):
        if not is_heard:
            previous = MISS if previous == MISS else PASSED_OVER
        elif is_hit:
            previous = START if previous == MISS else HIT
        else:
            previous = MISS
        marks.append(previous)
    return marks
